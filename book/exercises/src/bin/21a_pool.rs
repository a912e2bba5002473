//! Halve the height and the width of each image, by keeping the largest number of each 2 by 2
//! square. They are the last two axes, and both are even. Do without `max_pool2d`.

use little_tensor::prelude::*;

fn pool(images: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::pool(pool)
}
