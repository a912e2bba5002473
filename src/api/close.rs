//! Equality up to rounding.

use super::Operand;
use crate::error::{Error, Result};
use crate::ir::{DType, Scalar};
use crate::tensor::Tensor;

/// Asserts that two tensors have one shape and nearly the same numbers. It never broadcasts.
///
/// A number passes when `|got - want| <= atol + rtol * |want|`. If either side is `F32`, `rtol` is 1e-4 and
/// `atol` 1e-5; otherwise they are 1e-9 and 1e-11. A third argument replaces both. NaN matches only NaN,
/// an infinity only itself, and two integers must be equal.
///
/// ```
/// use little_tensor::{assert_close, tensor};
///
/// assert_close!(tensor![0.1, 0.2] * 3, tensor![0.3, 0.6]);
/// assert_close!(tensor![2].sqrt(), tensor![1.414], 1e-3);
/// ```
#[doc(alias("allclose", "assert_allclose", "check-tensor-equal?"))]
#[macro_export]
macro_rules! assert_close {
    ($got:expr, $want:expr $(, $tolerance:expr)? $(,)?) => {
        if let Err(error) = $crate::closeness(&$got, &$want, None$(.or(Some($tolerance)))?) {
            ::std::panic!("{error}");
        }
    };
}

/// The test behind [`assert_close!`], as a value.
///
/// # Errors
/// If the shapes differ, or at the first number that is not close.
pub fn closeness(got: &impl Operand, want: &impl Operand, tolerance: Option<f64>) -> Result<()> {
    const OP: &str = "assert_close";
    let (got, want) = (got.as_tensor(), want.as_tensor());
    let (got, want) = (got.visible(OP)?, want.visible(OP)?);
    if got.shape() != want.shape() {
        let cause = format!("got shape {}, but wanted shape {}", got.shape(), want.shape());
        return Err(Error::new(OP, cause, "shapes are compared exactly, without broadcasting"));
    }
    let dtypes = [got.dtype().widened(), want.dtype().widened()];
    let (rtol, atol) = match tolerance {
        Some(tolerance) => (tolerance, tolerance),
        None if dtypes == [DType::I64; 2] => (0.0, 0.0),
        None if dtypes.contains(&DType::F32) => (1e-4, 1e-5),
        None => (1e-9, 1e-11),
    };
    let is_close = |got: Scalar, want: Scalar| {
        let (a, b) = (got.to_f64(), want.to_f64());
        let is_near = atol > 0.0 && b.is_finite() && (a - b).abs() <= atol + rtol * b.abs();
        is_near || got.compare(want).is_some_and(|order| order.is_eq()) || (a.is_nan() && b.is_nan())
    };
    let far = got.with_numbers(|a| {
        want.with_numbers(|b| a.zip(b).enumerate().find(|&(_, (a, b))| !is_close(a, b)))
    })??;
    let Some((mut index, (a, b))) = far else { return Ok(()) };
    let mut position = got.shape().to_vec();
    for len in position.iter_mut().rev() {
        (*len, index) = (index % *len, index / *len);
    }
    let (a, b) = (Tensor::Scalar(a), Tensor::Scalar(b));
    let cause = format!("at {position:?}, got {a} but wanted {b}\ngot:\n{got}\nwanted:\n{want}");
    Err(Error::new(OP, cause, format!("they may differ by {atol:e}, plus {rtol:e} of the wanted number")))
}
