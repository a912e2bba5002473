//! RMS keeps an `r` for every number, which doubles the memory. This descent keeps one scalar `r`
//! for each parameter, which starts at 0. An update is:
//!
//!    new r = smooth(beta, r, the mean of all the numbers of g²)
//!    new p = p - alpha * g / (sqrt(new r) + 1e-8)

use little_tensor::prelude::*;

fn shared_rate(alpha: f64, beta: f64) -> Descent<'static> {
    gradient_descent(
        |p| [p.clone(), Tensor::from(0)],
        |[p, _]| p.clone(),
        move |[p, r], g| {
            let r = smooth(beta, r, &sqr(g).mean(..));
            [p - alpha * g / (sqrt(&r) + 1e-8), r]
        },
    )
}

pub fn main() -> checks::Verdict {
    checks::shared_rate(shared_rate)
}
