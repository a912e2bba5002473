//! Stage 5: the gradient of a function of tensors.

use super::dual::{Dual, Tape};
use super::number::Number;
use super::tensor::Tensor;

/// From theta to a loss. `for<'t>` says that it works with whichever tape it is given.
pub type Objective<'a> = &'a dyn for<'t> Fn(&[Tensor<Dual<'t>>]) -> Tensor<Dual<'t>>;

/// Data as constants, so that it can meet a theta of duals.
pub fn constants<N: Number>(t: &Tensor<f64>) -> Tensor<N> {
    t.map(N::constant)
}

/// For each parameter, a tensor of its shape with the slopes of the loss. If the loss has several
/// numbers, it is their sum that counts.
pub fn gradient_of(obj: Objective, theta: &[Tensor<f64>]) -> Vec<Tensor<f64>> {
    let tape = Tape::default();
    let duals: Vec<_> = theta.iter().map(|p| p.map(|real| tape.note(real, vec![]))).collect();
    let loss = obj(&duals).numbers().into_iter().fold(Dual::constant(0.0), |sum, x| sum + x);
    let sigma = tape.slopes(loss);
    duals.iter().map(|p| p.map(|dual| sigma[dual.origin.expect("it is a parameter").1])).collect()
}
