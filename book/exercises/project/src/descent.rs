//! Stage 6: gradient descent with momentum, on one batch after another.

use super::dual::Dual;
use super::gradient::gradient_of;
use super::operations::{add, pairwise};
use super::tensor::Tensor;

/// From theta and the number of the revision to a loss.
pub type BatchObjective<'a> = &'a dyn for<'t> Fn(&[Tensor<Dual<'t>>], usize) -> Tensor<Dual<'t>>;

/// The `size` rows for this revision. Revision 0 gets the first rows, and each goes on where the
/// last stopped. After the last row comes the first again.
pub fn batch(rows: &Tensor<f64>, size: usize, revision: usize) -> Tensor<f64> {
    todo!()
}

/// Theta after `revs` revisions, counted from 0. Each velocity starts as zeros, and an update is:
///
/// ```text
/// new v = mu * v - alpha * g
/// new p = p + new v
/// ```
pub fn fit(obj: BatchObjective, theta: &[Tensor<f64>], alpha: f64, mu: f64, revs: usize) -> Vec<Tensor<f64>> {
    todo!()
}
