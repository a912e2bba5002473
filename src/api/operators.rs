//! `+`, `-`, `*`, `/` and `%`, on owned tensors, borrowed tensors and numbers.

use std::mem::ManuallyDrop;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::{Operand, elementwise};
use crate::ir::{Func, Op};
use crate::tensor::Tensor;

#[inline(never)]
#[track_caller]
fn on_tensors(op: &Op, a: impl Operand, b: impl Operand) -> Tensor {
    elementwise::on_tensors(op, &[&a.as_tensor(), &b.as_tensor()])
}

macro_rules! operator {
    ($Op:ident $method:ident, [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> $Op<$right> for $left {
            type Output = Tensor;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: $right) -> Tensor {
                // Two scalars, of which one is a float, are plain arithmetic. Forgetting them spares a call.
                if let (Some(a), Some(b)) = (self.beside_a_float(), other.beside_a_float())
                    && let Some(number) = Func::$Op.on_floats([a, b])
                {
                    let _ = ManuallyDrop::new((self, other));
                    return Tensor::Scalar(number);
                }
                on_tensors(&const { Op::Map(Func::$Op) }, self, other)
            }
        }
    };
    ($($Op:ident $method:ident),*) => {$(
        operator!($Op $method, [R: Operand] Tensor, R);
        operator!($Op $method, [R: Operand] &Tensor, R);
        // One float and one integer type on the left: with more, `(2.0 * &t).shape()` would not infer.
        operator!($Op $method, [] f64, Tensor);
        operator!($Op $method, [] f64, &Tensor);
        operator!($Op $method, [] i64, Tensor);
        operator!($Op $method, [] i64, &Tensor);
    )*};
}
operator!(Add add, Sub sub, Mul mul, Div div, Rem rem);

impl Neg for &Tensor {
    type Output = Tensor;

    #[inline]
    #[track_caller]
    fn neg(self) -> Tensor {
        Tensor::neg(self)
    }
}

impl Neg for Tensor {
    type Output = Tensor;

    #[inline]
    #[track_caller]
    fn neg(self) -> Tensor {
        -&self
    }
}

/// The sum of no tensors is the scalar 0.
impl<T: Operand> std::iter::Sum<T> for Tensor {
    #[track_caller]
    fn sum<I: Iterator<Item = T>>(mut terms: I) -> Tensor {
        let mut total = terms.next().map_or(0.into(), |first| first.as_tensor().into_owned());
        for term in terms {
            total = total + term;
        }
        total
    }
}
