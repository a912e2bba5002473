//! Nesterov's momentum steps as if it had already rolled on a little. `v` starts as zeroes, and an
//! update is:
//!
//!    new v = mu * v - alpha * g
//!    new p = p + mu * new v - alpha * g

use little_tensor::prelude::*;

fn nesterov(alpha: f64, mu: f64) -> Descent<'static> {
    gradient_descent(
        |p| [p.clone(), zeroes(p)],
        |[p, _]| p.clone(),
        move |[p, v], g| {
            let v = mu * v - alpha * g;
            [p + mu * &v - alpha * g, v]
        },
    )
}

pub fn main() -> checks::Verdict {
    checks::nesterov(nesterov)
}
