//! `suspect` should give the places of a random walk: from 0, it takes `steps` steps, each of a
//! fresh normal length, and notes where it is after each. The same key must give the same walk.
//!
//! Make `mended` call `suspect`, and see which case fails. Then write it correctly.

use little_tensor::prelude::*;

pub fn suspect(steps: usize, key: &Key) -> Tensor {
    let lengths: Tensor = (0..steps).map(|_| key.normal([])).collect();
    lengths.cumsum(0) // The running total.
}

fn mended(steps: usize, key: &Key) -> Tensor {
    let lengths: Tensor = (0..steps).map(|n| key.at(n).normal([])).collect();
    lengths.cumsum(0)
}

pub fn main() -> checks::Verdict {
    checks::key_bug(mended)
}
