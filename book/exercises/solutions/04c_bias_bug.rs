//! `suspect` should add the vector `bias` to each row of the matrix `batch`. It works on most
//! batches.
//!
//! Make `mended` call `suspect`, and see which case fails. Then write it correctly.

use little_tensor::prelude::*;

pub fn suspect(batch: &Tensor, bias: &Tensor) -> Tensor {
    if batch.tlen() == bias.tlen() { tmap2(add, batch, bias) } else { tmap(|row| row + bias, batch) }
}

fn mended(batch: &Tensor, bias: &Tensor) -> Tensor {
    ext2(add, 1, 1)(batch, bias)
}

pub fn main() -> checks::Verdict {
    checks::bias_bug(mended)
}
