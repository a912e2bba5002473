//! Stage 9: laws that hold a fast path to the nested meaning.
//!
//! A law makes its own inputs from `key`, and says whether `fast` agrees with the nested operation
//! on them. The check calls it with 300 keys. It must always hold of a true fast path, and fail at
//! least once for each impostor.

use super::flat::{Flat, pack};
use super::key::Key;
use super::operations::{add, dot_2_1};
use super::tensor::Tensor;

/// A tensor of this shape, with random whole numbers from -5 to 5, so that no sum is rounded.
pub fn random(shape: &[usize], key: Key) -> Tensor<f64> {
    todo!()
}

/// A random shape that ends in `last`. Before that come up to two more lengths, each from 1 to 6.
pub fn shape_ending(last: usize, key: Key) -> Vec<usize> {
    todo!()
}

/// `fast(w, t)` claims to be the flat `dot_2_1`.
pub fn dot_law(fast: fn(&Flat, &Flat) -> Flat, key: Key) -> bool {
    todo!()
}

/// `fast(t, bias)` claims to be the flat `add_bias`.
pub fn bias_law(fast: fn(&Flat, &Flat) -> Flat, key: Key) -> bool {
    todo!()
}
