//! Cut a matrix into square tiles of `side` by `side`. Both its lengths are multiples of `side`.
//! The result has the shape `[tiles down, tiles across, side, side]`.
//!
//! One `reshape` and one `permute` are enough.

use little_tensor::prelude::*;

fn tiles(picture: &Tensor, side: usize) -> Tensor {
    let (down, across) = (picture.shape()[0] / side, picture.shape()[1] / side);
    picture.reshape([down, side, across, side]).permute([0, 2, 1, 3])
}

pub fn main() -> checks::Verdict {
    checks::tiles(tiles)
}
