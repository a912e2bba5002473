//! Turn each innermost row of scores into probabilities, without the library's `softmax`. Some
//! scores are in the thousands, and some far below zero.

use little_tensor::prelude::*;

fn my_softmax(scores: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::softmax(my_softmax)
}
