//! What can stand where a tensor is expected: tensors, references and Rust numbers.

use std::borrow::Cow;

use crate::cpu::Element;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Kind, Scalar};
use crate::tensor::Tensor;

/// A Rust number. On its own it adopts the element type of whatever it meets.
///
/// In a vector or an array it has a type: `f32` stays `F32`; `i64`, `usize`, `u32` and `u8` become `I64`;
/// `f64` is `F64`, and so is `i32`, which is the type of a bare integer literal.
pub trait Number: Copy + Operand {
    /// The type that a list of these is held in.
    type Stored: Element;

    #[doc(hidden)]
    fn plain(self) -> Scalar;

    /// Refuses a number for which `plain` would panic.
    #[doc(hidden)]
    #[inline]
    fn check(self) -> Result<()> {
        Ok(())
    }

    #[doc(hidden)]
    #[inline]
    fn stored(self) -> Self::Stored {
        Self::Stored::from_scalar(self.plain())
    }
}

fn signed(number: usize) -> Result<i64> {
    let help = "look for a subtraction that wrapped round, or convert it to `f64`";
    number.try_into().map_err(|_| Error::new("tensor", format!("{number} is too large for i64"), help))
}

macro_rules! numbers {
    ($($number:ty => $stored:ty, |$x:ident| $plain:expr $(, $check:expr)?;)*) => {$(
        impl Number for $number {
            type Stored = $stored;

            #[inline]
            #[track_caller]
            fn plain(self) -> Scalar {
                let $x = self;
                $plain
            }

            $(fn check(self) -> Result<()> {
                $check(self).map(drop)
            })?
        }

        impl Operand for $number {
            #[inline]
            #[track_caller]
            fn as_tensor(&self) -> Cow<'_, Tensor> {
                Cow::Owned(Tensor::Scalar(self.plain()))
            }

            #[inline(always)]
            fn beside_a_float(&self) -> Option<Scalar> {
                Some(Scalar::float(Kind::PlainFloat, self.plain().to_f64()))
            }
        }
    )*};
}

numbers! {
    f64 => f64, |x| Scalar::float(Kind::PlainFloat, x);
    f32 => f32, |x| Scalar::float(Kind::PlainFloat, x.into());
    i32 => f64, |x| Scalar::integer(Kind::PlainInteger, x.into());
    i64 => i64, |x| Scalar::integer(Kind::PlainInteger, x);
    u32 => i64, |x| Scalar::integer(Kind::PlainInteger, x.into());
    u8 => i64, |x| Scalar::integer(Kind::PlainInteger, x.into());
    usize => i64, |x| Scalar::integer(Kind::PlainInteger, signed(x).or_panic()), signed;
}

/// A tensor, a Rust number, or a reference to either.
pub trait Operand {
    #[doc(hidden)]
    fn as_tensor(&self) -> Cow<'_, Tensor>;

    /// Its one number, with a Rust integer as the float that it would become.
    #[doc(hidden)]
    fn beside_a_float(&self) -> Option<Scalar>;
}

impl Operand for Tensor {
    #[inline]
    fn as_tensor(&self) -> Cow<'_, Tensor> {
        Cow::Borrowed(self)
    }

    #[inline(always)]
    fn beside_a_float(&self) -> Option<Scalar> {
        if let Tensor::Scalar(number) = self { Some(*number) } else { None }
    }
}

impl<T: Operand> Operand for &T {
    #[inline]
    fn as_tensor(&self) -> Cow<'_, Tensor> {
        (**self).as_tensor()
    }

    #[inline(always)]
    fn beside_a_float(&self) -> Option<Scalar> {
        (**self).beside_a_float()
    }
}

impl<N: Number> From<N> for Tensor {
    #[inline]
    #[track_caller]
    fn from(number: N) -> Tensor {
        Tensor::Scalar(number.plain())
    }
}

impl From<&Tensor> for Tensor {
    #[inline]
    fn from(tensor: &Tensor) -> Tensor {
        tensor.clone()
    }
}
