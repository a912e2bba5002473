//! Revise theta once: from each parameter, take away `alpha` times its gradient.
//! `gradient_of(obj, theta)` gives a gradient for each parameter, in order.

use little_tensor::prelude::*;

fn revision(obj: &dyn Fn(&[Tensor]) -> Tensor, theta: &[Tensor], alpha: f64) -> Vec<Tensor> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::revision(revision)
}
