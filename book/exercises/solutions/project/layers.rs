//! Stage 7: a network, where it starts, and how wrong it is.

use super::ext::ext2;
use super::key::Key;
use super::number::Number;
use super::operations::{add, dot, dot_2_1, pairwise, rectify, sum};
use super::tensor::Tensor;

/// Theta has weights and a bias for each layer. Every layer but the last is rectified.
pub fn network<N: Number>(t: &Tensor<N>, theta: &[Tensor<N>]) -> Tensor<N> {
    let result = add(&dot_2_1(&theta[0], t), &theta[1]);
    if theta.len() == 2 { result } else { network(&rectify(&result), &theta[2..]) }
}

/// A theta for layers of these widths: `[4, 8, 3]` gives the shapes `[8, 4]`, `[8]`, `[3, 8]` and
/// `[3]`. Biases are 0. Weights are random, with a mean of 0 and a variance of `2 / inputs`.
pub fn init_theta(widths: &[usize], key: Key) -> Vec<Tensor<f64>> {
    let layer = |k: usize| {
        let (inputs, outputs) = (widths[k], widths[k + 1]);
        let scale = (6.0 / inputs as f64).sqrt();
        let weights: Vec<f64> = (0..outputs * inputs).map(|n| scale * key.at(k).at(n).signed()).collect();
        [
            Tensor::from_numbers(&[outputs, inputs], &weights),
            Tensor::from_numbers(&[outputs], &vec![0.0; outputs]),
        ]
    };
    (0..widths.len() - 1).flat_map(layer).collect()
}

/// For each row of scores and its one-hot row, minus the logarithm of the true class's probability.
/// It must be finite even for scores in the thousands.
pub fn cross_entropy<N: Number>(scores: &Tensor<N>, ys: &Tensor<N>) -> Tensor<N> {
    let of_row = |scores: &Tensor<N>, ys: &Tensor<N>| {
        let largest = scores.numbers().into_iter().map(N::real).fold(f64::NEG_INFINITY, f64::max);
        let shifted = scores.map(|score| score - N::constant(largest));
        pairwise(|total, true_score| total.log() - true_score, &sum(&shifted.map(N::exp)), &dot(ys, &shifted))
    };
    ext2(&of_row, 1, 1, scores, ys)
}
