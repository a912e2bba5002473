//! Gradients by finite differences.

use super::parameters;
use crate::error::OrPanic;
use crate::ir::DType;
use crate::tensor::Tensor;

/// The gradient of `f` at `theta`, found by nudging each number up and down and watching the result.
///
/// It calls `f` twice for each number, and is only approximate: use it to learn, and to check
/// [`gradient_of`](crate::gradient_of). It works in `F64`, and gives each gradient its parameter's type.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(nabla(|theta| sqr(&theta[0]), &[tensor![1, 3]])[0], tensor![2, 6], 1e-6);
/// ```
///
/// # Panics
/// If a parameter is `I64`, or is traced by `gradient_of` or `compile`.
#[doc(alias("finite_differences", "approx_fprime"))]
#[track_caller]
pub fn nabla(f: impl Fn(&[Tensor]) -> Tensor, theta: &[Tensor]) -> Vec<Tensor> {
    let theta = parameters("nabla", theta).or_panic();
    let wide: Vec<Tensor> = theta.iter().map(|parameter| parameter.cast(DType::F64)).collect();
    let mut gradients = Vec::with_capacity(theta.len());
    for (index, parameter) in theta.iter().enumerate() {
        let numbers = parameter.with_values("nabla", <[f64]>::to_vec).or_panic();
        let at = |position: usize, number: f64| {
            let (mut theta, mut numbers) = (wide.clone(), numbers.clone());
            numbers[position] = number;
            theta[index] = Tensor::from_vec(parameter.shape(), numbers);
            f(&theta).sum(..).item()
        };
        let slope = |(position, &x): (usize, &f64)| {
            // This size of nudge balances the error of the formula against that of rounding.
            let nudge = f64::EPSILON.cbrt() * x.abs().max(1.0);
            (at(position, x + nudge) - at(position, x - nudge)) / (2.0 * nudge)
        };
        let slopes = Tensor::from_vec(parameter.shape(), numbers.iter().enumerate().map(slope).collect());
        gradients.push(slopes.to_kind(parameter.kind()).or_panic().into_owned());
    }
    gradients
}
