//! Turn each innermost row of scores into probabilities, without the library's `softmax`. Some
//! scores are in the thousands, and some far below zero.

use little_tensor::prelude::*;

fn my_softmax(scores: &Tensor) -> Tensor {
    let raised = exp(&(scores - scores.max(keep(-1))));
    &raised / raised.sum(keep(-1))
}

pub fn main() -> checks::Verdict {
    checks::softmax(my_softmax)
}
