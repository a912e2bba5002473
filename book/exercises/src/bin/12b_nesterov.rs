//! Nesterov's momentum steps as if it had already rolled on a little. `v` starts as zeroes, and an
//! update is:
//!
//!    new v = mu * v - alpha * g
//!    new p = p + mu * new v - alpha * g

use little_tensor::prelude::*;

fn nesterov(alpha: f64, mu: f64) -> Descent<'static> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::nesterov(nesterov)
}
