//! Cut a matrix into square tiles of `side` by `side`. Both its lengths are multiples of `side`.
//! The result has the shape `[tiles down, tiles across, side, side]`.
//!
//! One `reshape` and one `permute` are enough.

use little_tensor::prelude::*;

fn tiles(picture: &Tensor, side: usize) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::tiles(tiles)
}
