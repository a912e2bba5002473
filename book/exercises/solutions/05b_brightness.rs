//! `photos` has the shape `[photos, colours, height, width]`. Find the mean brightness of each
//! colour over all photos and pixels: a vector with one number for each colour.

use little_tensor::prelude::*;

fn brightness(photos: &Tensor) -> Tensor {
    photos.mean([0, 2, 3])
}

pub fn main() -> checks::Verdict {
    checks::brightness(brightness)
}
