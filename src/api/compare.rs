//! `==` for whole tensors, and `<` and its kin for scalars.

use std::cmp::Ordering;

use super::{Number, Operand};
use crate::cpu::with_element;
use crate::error::{Error, OrPanic, Result};
use crate::ir::Scalar;
use crate::tensor::Tensor;

fn are_equal(a: &Tensor, b: &Tensor) -> Result<bool> {
    let (a, b) = (a.visible("==")?, b.visible("==")?);
    match (a, b) {
        (Tensor::Scalar(a), Tensor::Scalar(b)) => Ok(a.compare(*b) == Some(Ordering::Equal)),
        _ if a.shape() != b.shape() => Ok(false),
        _ if a.dtype() == b.dtype() => {
            with_element!(a.dtype(), T => a.with_values("==", |a: &[T]| b.with_values("==", |b: &[T]| a == b))?)
        }
        _ => a.with_numbers(|a| {
            b.with_numbers(|b| a.zip(b).all(|(a, b)| a.compare(b) == Some(Ordering::Equal)))
        })?,
    }
}

/// Shapes and exact values are compared, across element types. As for Rust's floats, NaN equals nothing.
impl PartialEq for Tensor {
    #[track_caller]
    fn eq(&self, other: &Tensor) -> bool {
        are_equal(self, other).or_panic()
    }
}

impl<N: Number> PartialEq<N> for Tensor {
    #[inline]
    #[track_caller]
    fn eq(&self, other: &N) -> bool {
        match self {
            Tensor::Scalar(number) => number.compare(other.plain()) == Some(Ordering::Equal),
            _ => are_equal(self, &other.as_tensor()).or_panic(),
        }
    }
}

#[inline]
#[track_caller]
fn scalar(t: &Tensor) -> Scalar {
    #[cold]
    fn otherwise(t: &Tensor) -> Result<Scalar> {
        if let Tensor::Scalar(number) = &*t.at_hand("compare")? {
            return Ok(*number);
        }
        let cause = format!("`<`, `<=`, `>` and `>=` are for scalars, but got shape {}", t.shape());
        Err(Error::new("compare", cause, "compare number by number with `less`, `greater` and their kin"))
    }
    if let Tensor::Scalar(number) = t { *number } else { otherwise(t).or_panic() }
}

// The provided methods would not track their caller.
macro_rules! orders {
    ($right:ty) => {
        orders!($right: lt is_lt, le is_le, gt is_gt, ge is_ge);
    };
    ($right:ty: $($name:ident $test:ident),*) => {$(
        #[inline]
        #[track_caller]
        fn $name(&self, other: &$right) -> bool {
            self.partial_cmp(other).is_some_and(Ordering::$test)
        }
    )*};
}

/// For scalars only: anything else panics.
impl PartialOrd for Tensor {
    #[inline]
    #[track_caller]
    fn partial_cmp(&self, other: &Tensor) -> Option<Ordering> {
        scalar(self).compare(scalar(other))
    }

    orders!(Tensor);
}

impl<N: Number> PartialOrd<N> for Tensor {
    #[inline]
    #[track_caller]
    fn partial_cmp(&self, other: &N) -> Option<Ordering> {
        scalar(self).compare(other.plain())
    }

    orders!(N);
}

/// The other ways round: `x < 0.0` for a borrowed `x`, and `0.0 < x`.
macro_rules! mixed {
    ($($left:ty, $right:ty;)*) => {$(
        impl PartialEq<$right> for $left {
            #[inline]
            #[track_caller]
            fn eq(&self, other: &$right) -> bool {
                Tensor::eq(&self.as_tensor(), &*other.as_tensor())
            }
        }

        impl PartialOrd<$right> for $left {
            #[inline]
            #[track_caller]
            fn partial_cmp(&self, other: &$right) -> Option<Ordering> {
                scalar(&self.as_tensor()).compare(scalar(&other.as_tensor()))
            }

            orders!($right);
        }
    )*};
}

mixed! {
    &Tensor, f64;
    &Tensor, i64;
    f64, Tensor;
    f64, &Tensor;
    i64, Tensor;
    i64, &Tensor;
}
