//! Pick `size` rows of `xs` at random, with the `ys` that belong to them.
//! Let `samples(len, size, key)` choose the rows, with the key as it is given.

use little_tensor::prelude::*;

fn batch(xs: &Tensor, ys: &Tensor, size: usize, key: &Key) -> (Tensor, Tensor) {
    let rows = samples(xs.tlen(), size, key);
    (xs.trefs(&rows), ys.trefs(&rows))
}

pub fn main() -> checks::Verdict {
    checks::batch(batch)
}
