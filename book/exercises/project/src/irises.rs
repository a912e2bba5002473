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
    todo!()
}

/// The species of each row of `xs`, from 0 to 2, by the flat fast path.
pub fn classify(xs: &Tensor<f64>, theta: &[Tensor<f64>]) -> Vec<usize> {
    todo!()
}
