//! Stage 10: your library classifies the irises.

use super::descent::{batch, fit};
use super::flat::{self, pack};
use super::gradient::constants;
use super::key::Key;
use super::layers::{cross_entropy, init_theta, network};
use super::tensor::Tensor;

/// A theta for `network`. `xs` has 120 rows of four standardised measurements, and `ys` their
/// species as one-hot rows of three. The rows are shuffled already.
pub fn train(xs: &Tensor<f64>, ys: &Tensor<f64>, key: Key) -> Vec<Tensor<f64>> {
    fit(
        &|theta, revision| {
            let [xs, ys] = [xs, ys].map(|rows| constants(&batch(rows, 8, revision)));
            cross_entropy(&network(&xs, theta), &ys)
        },
        &init_theta(&[4, 8, 3], key),
        0.003,
        0.9,
        200,
    )
}

/// The species of each row of `xs`, from 0 to 2, by the flat fast path.
pub fn classify(xs: &Tensor<f64>, theta: &[Tensor<f64>]) -> Vec<usize> {
    let scores = flat::network(&pack(xs), &theta.iter().map(pack).collect::<Vec<_>>());
    let argmax = |row: &[f64]| (0..row.len()).fold(0, |best, k| if row[k] > row[best] { k } else { best });
    scores.numbers.chunks(3).map(argmax).collect()
}
