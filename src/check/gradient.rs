//! Gradients against finite differences.

use crate::api::{Key, closeness};
use crate::error::{Error, OrPanic, Result};
use crate::gradient::{gradient_of, nabla, parameters};
use crate::ir::DType;
use crate::tensor::Tensor;

/// Relative to the largest slope, if that is above 1. Central differences in `F64` are good to about 1e-9.
const TOLERANCE: f64 = 1e-6;

/// How far finite differences may be off, as a multiple of how far two sizes of nudge disagree.
const NOISE_MARGIN: f64 = 1e4;

fn largest(t: &Tensor) -> f64 {
    t.to_vec::<f64>().iter().fold(0.0, |largest, x| x.abs().max(largest))
}

/// The slopes by parameter `index`, found with another size of nudge than `nabla`'s own.
fn second_opinion(f: impl Fn(&[Tensor]) -> Tensor, theta: &[Tensor], index: usize) -> Tensor {
    const SHARE: f64 = std::f64::consts::FRAC_1_SQRT_2;
    let moved = |by: &[Tensor]| {
        let mut theta = theta.to_vec();
        theta[index] = &theta[index] + SHARE * &by[0];
        f(&theta)
    };
    nabla(moved, &[theta[index].zeros_like()]).remove(0) / SHARE
}

/// Asserts that [`gradient_of`] `f` at `theta` is what finite differences find, to six digits.
///
/// It works in `F64`. Each number of the result gets a weight of its own, so a rule that mixes them up fails too.
/// To check second derivatives, give an `f` that takes a gradient itself.
///
/// ```
/// use little_tensor::check::check_gradient;
/// use little_tensor::prelude::*;
///
/// let atan = prim1(f64::atan, |x, z| z / (1.0 + x * x));
/// check_gradient(|theta| atan(&theta[0]), &[tensor![-2, 0, 0.5]]);
/// ```
///
/// # Panics
/// If they differ, as they may on a kink such as that of `abs` at 0, or where `gradient_of` would.
#[doc(alias("gradcheck", "check_grads"))]
#[track_caller]
pub fn check_gradient(f: impl Fn(&[Tensor]) -> Tensor, theta: &[Tensor]) {
    try_check_gradient(f, theta).or_panic();
}

/// [`check_gradient`], with an error in place of a panic.
///
/// ```
/// use little_tensor::check::try_check_gradient;
/// use little_tensor::prelude::*;
///
/// let wrong = prim1(f64::sin, |x, z| -z * x.cos());
/// assert!(try_check_gradient(|theta| wrong(&theta[0]), &[tensor![1]]).is_err());
/// ```
///
/// # Errors
/// If the gradients differ or are not finite, or a parameter is `I64`.
#[track_caller]
pub fn try_check_gradient(f: impl Fn(&[Tensor]) -> Tensor, theta: &[Tensor]) -> Result<()> {
    const OP: &str = "check_gradient";
    let theta: Vec<Tensor> = parameters(OP, theta)?.iter().map(|t| t.cast(DType::F64)).collect();
    let weights = 0.5 + Key::new(0).uniform(f(&theta).shape());
    let weighted = |theta: &[Tensor]| f(theta) * &weights;
    for (index, (got, want)) in gradient_of(weighted, &theta).iter().zip(nabla(weighted, &theta)).enumerate()
    {
        let slopes = want.to_vec::<f64>();
        if !slopes.iter().all(|slope| slope.is_finite()) {
            let cause =
                format!("the function has no finite slope by parameter {index}, at\n{}", theta[index]);
            return Err(Error::new(
                OP,
                cause,
                "check it where it is finite, and clear of the edge of its domain",
            ));
        }
        let (steepest, error) = (largest(&want), largest(&(got - &want)));
        let scale = steepest.max(1.0);
        // Slopes far below 1 would all pass, so they are held to their own size unless they may be noise.
        let is_small_and_wrong = || {
            let noise = || largest(&(second_opinion(weighted, &theta, index) - &want));
            let excess = error - 2.0 * TOLERANCE * steepest;
            steepest > 0.0 && excess > 0.0 && excess > NOISE_MARGIN * noise()
        };
        if closeness(&(got / scale), &(&want / scale), Some(TOLERANCE)).is_err() || is_small_and_wrong() {
            let cause = format!(
                "the gradient by parameter {index} is not what finite differences find\n\
                 at:\n{}\ngradient_of gives:\n{got}\nnabla gives:\n{want}",
                theta[index]
            );
            return Err(Error::new(
                OP,
                cause,
                "look at the rule for the derivative, or move off a kink or a tie",
            ));
        }
    }
    Ok(())
}
