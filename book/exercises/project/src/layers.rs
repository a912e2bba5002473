//! Stage 7: a network, where it starts, and how wrong it is.

use super::ext::ext2;
use super::key::Key;
use super::number::Number;
use super::operations::{add, dot, dot_2_1, pairwise, rectify, sum};
use super::tensor::Tensor;

/// Theta has weights and a bias for each layer. Every layer but the last is rectified.
pub fn network<N: Number>(t: &Tensor<N>, theta: &[Tensor<N>]) -> Tensor<N> {
    todo!()
}

/// A theta for layers of these widths: `[4, 8, 3]` gives the shapes `[8, 4]`, `[8]`, `[3, 8]` and
/// `[3]`. Biases are 0. Weights are random, with a mean of 0 and a variance of `2 / inputs`.
pub fn init_theta(widths: &[usize], key: Key) -> Vec<Tensor<f64>> {
    todo!()
}

/// For each row of scores and its one-hot row, minus the logarithm of the true class's probability.
/// It must be finite even for scores in the thousands.
pub fn cross_entropy<N: Number>(scores: &Tensor<N>, ys: &Tensor<N>) -> Tensor<N> {
    todo!()
}
