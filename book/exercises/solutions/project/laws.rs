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
    let numbers: Vec<f64> = (0..shape.iter().product()).map(|n| key.at(n).below(11) as f64 - 5.0).collect();
    Tensor::from_numbers(shape, &numbers)
}

/// A random shape that ends in `last`. Before that come up to two more lengths, each from 1 to 6.
pub fn shape_ending(last: usize, key: Key) -> Vec<usize> {
    (0..key.at(0).below(3)).map(|axis| 1 + key.at(1).at(axis).below(6)).chain([last]).collect()
}

/// `fast(w, t)` claims to be the flat `dot_2_1`.
pub fn dot_law(fast: fn(&Flat, &Flat) -> Flat, key: Key) -> bool {
    let [outputs, inputs] = [0, 1].map(|n| 1 + key.at(n).below(6));
    let w = random(&[outputs, inputs], key.at(2));
    let t = random(&shape_ending(inputs, key.at(3)), key.at(4));
    fast(&pack(&w), &pack(&t)) == pack(&dot_2_1(&w, &t))
}

/// `fast(t, bias)` claims to be the flat `add_bias`.
pub fn bias_law(fast: fn(&Flat, &Flat) -> Flat, key: Key) -> bool {
    let len = 1 + key.at(0).below(6);
    let (t, bias) = (random(&shape_ending(len, key.at(1)), key.at(2)), random(&[len], key.at(3)));
    fast(&pack(&t), &pack(&bias)) == pack(&add(&t, &bias))
}
