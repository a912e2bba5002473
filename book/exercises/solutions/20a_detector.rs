//! `pattern` is a vector of odd length, and like the signals it holds only 0s and 1s. Give the
//! theta with which `recu` is 1 where the pattern is centred, and 0 everywhere else.
//!
//! Theta is a bank of shape `[1, width, 1]`, and a bias of shape `[1]`.

use little_tensor::prelude::*;

fn detector(pattern: &Tensor) -> Vec<Tensor> {
    let filter = 2 * pattern - 1;
    vec![filter.reshape([1, -1, 1]), tensor![1 - sum(pattern)]]
}

pub fn main() -> checks::Verdict {
    checks::detector(detector)
}
