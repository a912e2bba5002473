//! Give the cross-entropy of each row of `scores` against the one-hot `ys`, without the library's
//! softmax or cross-entropy. Some probabilities are so small that a float rounds them to 0, and
//! the loss must still be finite.

use little_tensor::prelude::*;

fn surprise(scores: &Tensor, ys: &Tensor) -> Tensor {
    let shifted = scores - scores.max(keep(-1));
    log(&sum(&exp(&shifted))) - dot(ys, &shifted)
}

pub fn main() -> checks::Verdict {
    checks::surprise(surprise)
}
