//! For each of `points`, of shape `[n, d]`, give the squared distance to the nearest of `centres`,
//! of shape `[k, d]`.
//!
//! Write it for one point and one centre, and extend it. The check runs it under `compile2`, which
//! lifts your function over all pairs at once.

use little_tensor::prelude::*;

fn nearest(points: &Tensor, centres: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::nearest(nearest)
}
