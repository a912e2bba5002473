//! Build a classifier for images of shape `[1, side, side]`, where `side` is even:
//!
//!    1. a 3 by 3 convolution to `filters` channels, padded so that the size stays, and `rectify`;
//!    2. max pooling of 2 by 2 squares that do not overlap;
//!    3. a linear layer, from all the numbers that are left to 2 scores.

use little_tensor::prelude::*;

fn classifier(side: usize, filters: usize) -> Block {
    stack_blocks([
        conv2d_block(1, filters, [3, 3], [1, 1], [1, 1]),
        activation_block(rectify),
        max_pool2d_block([2, 2], [2, 2]),
        flatten_block(3),
        linear_block(filters * (side / 2) * (side / 2), 2),
    ])
}

pub fn main() -> checks::Verdict {
    checks::classifier(classifier)
}
