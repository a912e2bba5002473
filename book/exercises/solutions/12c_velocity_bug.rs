//! `suspect` should be momentum. But whatever `mu` is, it is no quicker than plain descent.
//!
//! Make `mended` call `suspect`, and see after how many revisions it goes wrong. Then mend it.

use little_tensor::prelude::*;

pub fn suspect(alpha: f64, mu: f64) -> Descent<'static> {
    gradient_descent(
        |p| [p.clone(), zeroes(p)],
        |[p, _]| p.clone(),
        move |[p, v], g| [p + mu * v - alpha * g, v.clone()],
    )
}

fn mended(alpha: f64, mu: f64) -> Descent<'static> {
    gradient_descent(
        |p| [p.clone(), zeroes(p)],
        |[p, _]| p.clone(),
        move |[p, v], g| {
            let v = mu * v - alpha * g;
            [p + &v, v]
        },
    )
}

pub fn main() -> checks::Verdict {
    checks::velocity_bug(mended)
}
