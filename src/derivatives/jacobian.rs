//! Whole matrices of derivatives, a column or a row at a time.

use super::{jvp, vjp};
use crate::ext::ext1;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// The slope of each number of `f`'s result by each number of `at`. Its shape is the result's, followed by that of `at`.
///
/// It makes a pass forwards for each number of `at`, or one backwards for each of the result, whichever are fewer.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let f = |x: &Tensor| tensor![x.tref(0) * x.tref(1), x.tref(0), 7];
/// assert_eq!(jacobian_of(f, &tensor![2, 3]), tensor![[3, 2], [1, 0], [0, 0]]);
/// ```
///
/// # Panics
/// Where [`gradient_of`](crate::gradient_of) would, or if the result is past the [limits](crate::limits).
#[doc(alias("jacfwd", "jacrev", "jacobian"))]
#[track_caller]
pub fn jacobian_of(f: impl Fn(&Tensor) -> Tensor, at: &Tensor) -> Tensor {
    let (count, shape) = (at.size(), at.shape());
    if count == 0 {
        return by_rows(&f, at);
    }
    // The size of the result is not known until the first pass has been made.
    let (value, first) = jvp(&f, at, &Tensor::zeros([count]).updated(0, 1).reshape(&shape));
    if value.size() < count {
        return by_rows(&f, at);
    }
    let column = ext1(|direction| jvp(&f, at, direction).1, shape.len());
    let columns = match count {
        1 => first.unsqueeze(0),
        _ if first.is_symbolic() => column(&units(&shape)),
        _ => Tensor::concat(&[first.unsqueeze(0), column(&units(&shape).slice(1..))], 0),
    };
    columns.reshape([count, value.size()]).t().reshape(Shape::joined(&value.shape(), &shape))
}

/// The second derivatives of `f` at `at`. Its shape is the result's, followed twice by that of `at`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let f = |x: &Tensor| sqr(&x.tref(0)) * x.tref(1);
/// assert_eq!(hessian_of(f, &tensor![2, 3]), tensor![[6, 4], [4, 0]]);
/// ```
///
/// # Panics
/// Where [`jacobian_of`] would, or if `f` uses a [`prim1`](crate::prim1), which has no second derivative.
#[doc(alias = "hessian")]
#[track_caller]
pub fn hessian_of(f: impl Fn(&Tensor) -> Tensor, at: &Tensor) -> Tensor {
    jacobian_of(|x| by_rows(&f, x), at)
}

#[track_caller]
fn by_rows(f: &impl Fn(&Tensor) -> Tensor, at: &Tensor) -> Tensor {
    let (value, back) = vjp(f, at);
    if value.is_scalar() {
        return back(&1.into());
    }
    ext1(back, value.rank())(&units(&value.shape())).reshape(Shape::joined(&value.shape(), &at.shape()))
}

/// Each tensor of this shape that has one 1 among zeros.
#[track_caller]
fn units(shape: &Shape) -> Tensor {
    Tensor::eye(shape.size()).reshape(Shape::joined(&[shape.size()], shape))
}
