//! Gradients: run a function while a tape notes each step, then read the tape backwards.

mod custom;
mod matrices;
mod nabla;
mod prim;
mod rows;
mod rules;
mod shares;
mod special;
mod tangents;
mod trail;
mod views;

pub(crate) use custom::{CustomRule, rebind};
pub use nabla::nabla;
pub use prim::{prim1, prim2};
pub(crate) use shares::Shares;
pub(crate) use tangents::{push_forward, with_tangent};
pub(crate) use trail::{Trail, noted_call};

use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Scalar};
use crate::tensor::{Tensor, once};

/// The gradient of `f` at `theta`: for each parameter, a tensor of its shape and element type.
///
/// A result that is not a scalar is summed. Gradients nest to any order, under and over `ext` and `compile`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let slopes = gradient_of(|theta| sqr(&theta[0]) * &theta[1], &[tensor![1, 2], 10.into()]);
/// assert_eq!(slopes, [tensor![20, 40], 5.into()]);
/// ```
///
/// # Panics
/// If a parameter is `I64` or a half float, or `f` takes numbers out of a tensor that depends on one.
#[doc(alias("gradient-of", "grad", "backward", "autograd", "∇"))]
#[track_caller]
pub fn gradient_of(f: impl FnOnce(&[Tensor]) -> Tensor, theta: &[Tensor]) -> Vec<Tensor> {
    value_and_gradient_of(f, theta).1
}

/// The result of `f` at `theta`, and its [gradient](gradient_of), from one call.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let (value, slopes) = value_and_gradient_of(|theta| sqr(&theta[0]), &[3.into()]);
/// assert_eq!((value.item(), slopes[0].item()), (9.0, 6.0));
/// ```
///
/// # Panics
/// Where [`gradient_of`] would.
#[doc(alias = "value_and_grad")]
#[track_caller]
pub fn value_and_gradient_of(f: impl FnOnce(&[Tensor]) -> Tensor, theta: &[Tensor]) -> (Tensor, Vec<Tensor>) {
    value_and_gradient(&mut once(f), theta)
}

#[track_caller]
fn value_and_gradient(f: &mut dyn FnMut(&[Tensor]) -> Tensor, theta: &[Tensor]) -> (Tensor, Vec<Tensor>) {
    let theta = parameters("gradient_of", theta).or_panic();
    let (mut results, gradients) = results_and_gradient(&mut |theta| vec![f(theta)], &theta).or_panic();
    let or_zeros = |(gradient, parameter): (Option<Tensor>, &Tensor)| {
        gradient.map_or_else(|| parameter.zero_gradient(), Ok)
    };
    (results.remove(0), gradients.into_iter().zip(&theta).map(or_zeros).collect::<Result<_>>().or_panic())
}

/// All the results of `f`, and the gradient of the first by each of the floats in `theta` that it reaches.
pub(crate) fn results_and_gradient(
    f: &mut dyn FnMut(&[Tensor]) -> Vec<Tensor>,
    theta: &[Tensor],
) -> Result<(Vec<Tensor>, Vec<Option<Tensor>>)> {
    let (results, trail) = Trail::follow(|theta| Ok(f(theta)), theta, |k| theta[k].dtype() != DType::I64)?;
    let one = Tensor::Scalar(Scalar::float(results[0].kind().float(), 1.0));
    let mut gradients = trail.pull_back(&[Some(one.broadcast_to(results[0].shape()))])?;
    for (gradient, parameter) in gradients.iter_mut().zip(theta) {
        if let Some(gradient) = gradient.as_mut().filter(|gradient| gradient.kind() != parameter.kind()) {
            *gradient = gradient.to_kind(parameter.kind())?.into_owned();
        }
    }
    Ok((results, gradients))
}

impl Tensor {
    /// Zeros of its shape, in its own kind of float. They take no memory.
    pub(crate) fn zero_gradient(&self) -> Result<Tensor> {
        Tensor::Scalar(Scalar::float(self.kind().float(), 0.0)).stretched("zeros", &self.lent_shape())
    }
}

/// The members of `theta` as floats.
pub(crate) fn parameters(op: &'static str, theta: &[Tensor]) -> Result<Vec<Tensor>> {
    theta.iter().enumerate().map(|(index, t)| parameter(op, index, t)).collect()
}

pub(crate) fn parameter(op: &'static str, index: usize, t: &Tensor) -> Result<Tensor> {
    learnable(op, t, || format!("parameter {index}, of shape {},", t.shape()))
}

/// `t` as floats that can take a small step. `name` is what a refusal calls it.
pub(crate) fn learnable(op: &'static str, t: &Tensor, name: impl Fn() -> String) -> Result<Tensor> {
    let fault = match t.dtype() {
        DType::F32 | DType::F64 => return Ok(t.settled().to_float()?.into_owned()),
        DType::I64 => "holds integers, which have no gradient".to_owned(),
        half @ (DType::BF16 | DType::F16) => format!("holds {half}, which is too coarse to learn in"),
    };
    let help = "`cast` it to F32 or F64, or capture it if it is not to be learned";
    Err(Error::new(op, format!("{} {fault}", name()), help))
}
