//! Build a classifier for images of shape `[1, side, side]`, where `side` is even:
//!
//!    1. a 3 by 3 convolution to `filters` channels, padded so that the size stays, and `rectify`;
//!    2. max pooling of 2 by 2 squares that do not overlap;
//!    3. a linear layer, from all the numbers that are left to 2 scores.

use little_tensor::prelude::*;

fn classifier(side: usize, filters: usize) -> Block {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::classifier(classifier)
}
