//! Halve the height and the width of each image, by keeping the largest number of each 2 by 2
//! square. They are the last two axes, and both are even. Do without `max_pool2d`.

use little_tensor::prelude::*;

fn pool(images: &Tensor) -> Tensor {
    ext1(|image| image.reshape([image.tlen() / 2, 2, image.shape()[1] / 2, 2]).max([1, 3]), 2)(images)
}

pub fn main() -> checks::Verdict {
    checks::pool(pool)
}
