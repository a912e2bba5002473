//! AdaGrad is the ancestor of RMS, and never forgets. Each parameter is accompanied by `r`, the
//! total of its squared gradients, which starts as zeroes. An update is:
//!
//!    new r = r + g²
//!    new p = p - alpha * g / (sqrt(new r) + 1e-8)

use little_tensor::prelude::*;

fn adagrad(alpha: f64) -> Descent<'static> {
    gradient_descent(
        |p| [p.clone(), zeroes(p)],
        |[p, _]| p.clone(),
        move |[p, r], g| {
            let r = r + sqr(g);
            [p - alpha * g / (sqrt(&r) + 1e-8), r]
        },
    )
}

pub fn main() -> checks::Verdict {
    checks::adagrad(adagrad)
}
