//! Adam divides by a smoothed size of the gradient. This descent divides by the largest recent
//! size. Both accompaniments, `v` and `u`, start as zeroes. An update is:
//!
//!    new v = smooth(mu, v, g)
//!    new u = the larger of beta * u and abs(g), number by number
//!    new p = p - alpha * new v / (new u + 1e-8)

use little_tensor::prelude::*;

fn adamax(alpha: f64, mu: f64, beta: f64) -> Descent<'static> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::adamax(adamax)
}
