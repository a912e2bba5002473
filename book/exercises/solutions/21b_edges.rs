//! `image` has the shape `[1, height, width]`. With one `conv2d`, a stride of 1 and no padding,
//! give two channels, each of `[height - 1, width - 1]`. Channel 0 is the pixel to the right minus
//! this pixel, and channel 1 is the pixel below minus this pixel.

use little_tensor::prelude::*;

fn edges(image: &Tensor) -> Tensor {
    let kernel = tensor![[[[-1, 1], [0, 0]]], [[[-1, 0], [1, 0]]]];
    image.conv2d(&kernel, [1, 1], [0, 0])
}

pub fn main() -> checks::Verdict {
    checks::edges(edges)
}
