//! `suspect` should give the mean squared error of `predictions`, of shape `[n, 1]`, against `ys`,
//! of shape `[n]`. It never panics, but even perfect predictions seldom score 0.
//!
//! Make `mended` call `suspect`, and see which case fails. Then write it correctly.

use little_tensor::prelude::*;

pub fn suspect(predictions: &Tensor, ys: &Tensor) -> Tensor {
    sqr(&(ys - predictions)).mean(..)
}

fn mended(predictions: &Tensor, ys: &Tensor) -> Tensor {
    sqr(&(ys - predictions.squeeze(1))).mean(..)
}

pub fn main() -> checks::Verdict {
    checks::loss_bug(mended)
}
