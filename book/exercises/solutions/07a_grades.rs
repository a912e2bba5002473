//! `marks` has a row for each pupil, or is one such row, with a mark for each test. `weights` says
//! how much each test counts. Give each pupil's weighted mean: weights `[1, 3]` and marks `[4, 8]`
//! give 7.

use little_tensor::prelude::*;

fn grades(weights: &Tensor, marks: &Tensor) -> Tensor {
    dot(weights, marks) / sum(weights)
}

pub fn main() -> checks::Verdict {
    checks::grades(grades)
}
