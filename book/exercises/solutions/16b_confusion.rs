//! `scores` and the one-hot `ys` both have the shape `[examples, classes]`. Make the confusion
//! matrix: at row `i` and column `j`, the number of examples of class `i` that were taken for class
//! `j`.
//!
//! No loop is needed.

use little_tensor::prelude::*;

fn confusion(scores: &Tensor, ys: &Tensor) -> Tensor {
    let guesses = Tensor::one_hot(argmax(scores), ys.shape()[1]);
    ys.t().matmul(&guesses)
}

pub fn main() -> checks::Verdict {
    checks::confusion(confusion)
}
