//! AdaGrad is the ancestor of RMS, and never forgets. Each parameter is accompanied by `r`, the
//! total of its squared gradients, which starts as zeroes. An update is:
//!
//!    new r = r + g²
//!    new p = p - alpha * g / (sqrt(new r) + 1e-8)

use little_tensor::prelude::*;

fn adagrad(alpha: f64) -> Descent<'static> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::adagrad(adagrad)
}
