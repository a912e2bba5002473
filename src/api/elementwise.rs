//! Functions of single numbers, applied to every number. Operands broadcast.

use std::borrow::Cow;
use std::mem::ManuallyDrop;

use super::Operand;
use crate::engine::{bind, bind_or_panic};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Func, Kind, Op, Scalar};
use crate::shape::broadcast;
use crate::tensor::Tensor;

/// A function of numbers, over operands that broadcast.
#[inline(never)]
pub(crate) fn apply<const N: usize>(func: Func, args: [&Tensor; N]) -> Result<Tensor> {
    bind(Op::Map(func), &args)
}

/// `apply`, where single floats are plain arithmetic in the caller's own code, as a function under `ext` needs.
#[inline(always)]
#[track_caller]
pub(super) fn apply_or_panic<const N: usize>(func: Func, args: [&Tensor; N]) -> Tensor {
    // A function of the table owns nothing, and saying so spares it a call to `drop`.
    let op = ManuallyDrop::new(Op::Map(func));
    let mut numbers = [Scalar::ZERO; N];
    for k in 0..N {
        let Tensor::Scalar(scalar) = args[k] else { return on_tensors(&op, &args) };
        numbers[k] = *scalar;
    }
    if let Op::Map(func) = &*op
        && let Some(number) = func.on_floats(numbers)
    {
        return Tensor::Scalar(number);
    }
    on_tensors(&op, &args)
}

/// The caller makes the `Op`: moving a function into one here would stall on the bytes that were just stored.
#[inline(never)]
#[track_caller]
pub(super) fn on_tensors(op: &Op, args: &[&Tensor]) -> Tensor {
    bind_or_panic(op, args)
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident => $func:ident;)*) => {
        impl Tensor {$(
            $(#[$doc])*
            #[inline]
            #[track_caller]
            pub fn $name(&self) -> Tensor {
                apply_or_panic(Func::$func, [self])
            }
        )*}
    };
}
pub(super) use unary;

unary! {
    /// Each number with its sign turned.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, -2].neg(), tensor![-1, 2]);
    /// ```
    #[doc(alias = "negative")]
    neg => Neg;
    /// The size of each number. Its gradient at 0 is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-3, 4].abs(), tensor![3, 4]);
    /// ```
    abs => Abs;
    /// The square of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-3, 4].sqr(), tensor![9, 16]);
    /// ```
    #[doc(alias = "square")]
    sqr => Sqr;
    /// The square root of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![9, 16].sqrt(), tensor![3, 4]);
    /// ```
    sqrt => Sqrt;
    /// `e` to the power of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, 1].exp(), tensor![1, std::f64::consts::E]);
    /// ```
    exp => Exp;
    /// The natural logarithm of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1, 2].log(), tensor![0, std::f64::consts::LN_2]);
    /// ```
    #[doc(alias = "ln")]
    log => Log;
    /// The sine of each number, in radians.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, std::f64::consts::FRAC_PI_2].sin(), tensor![0, 1]);
    /// ```
    sin => Sin;
    /// The cosine of each number, in radians.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, std::f64::consts::PI].cos(), tensor![1, -1]);
    /// ```
    cos => Cos;
    /// The hyperbolic tangent of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1000, 0, 1000].tanh(), tensor![-1, 0, 1]);
    /// ```
    tanh => Tanh;
    /// `1 / (1 + exp(-x))` of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1000, 0, 1000].sigmoid(), tensor![0, 0.5, 1]);
    /// ```
    #[doc(alias("logistic", "expit"))]
    sigmoid => Sigmoid;
    /// `log(1 + exp(x))` of each number, without overflow.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1000, 0, 1000].softplus(), tensor![0, std::f64::consts::LN_2, 1000]);
    /// ```
    softplus => Softplus;
    /// Zero in place of each negative number. Its gradient at 0 is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-3, 4].rectify(), tensor![0, 4]);
    /// ```
    #[doc(alias = "relu")]
    rectify => Rectify;
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident => $func:ident($first:literal, $second:literal);)*) => {
        impl Tensor {$(
            $(#[$doc])*
            ///
            /// # Panics
            /// If the shapes do not broadcast.
            #[inline]
            #[track_caller]
            pub fn $name(&self, other: impl Operand) -> Tensor {
                let other = other.as_tensor();
                let args = [self, &*other];
                apply(Func::$func, [args[$first], args[$second]]).map_err(|e| blame(e, stringify!($name), args)).or_panic()
            }
        )*}
    };
}
pub(super) use binary;

/// Names the shapes in the order in which the caller gave them.
#[cold]
pub(super) fn blame(error: Error, op: &'static str, args: [&Tensor; 2]) -> Error {
    broadcast(op, [&args[0].shape()[..], &args[1].shape()]).err().unwrap_or(error).named(op)
}

binary! {
    /// The larger of each pair, or NaN if either is. A tie shares the gradient evenly.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 5].maximum(3), tensor![3, 5]);
    /// ```
    maximum => Max(0, 1);
    /// The smaller of each pair, or NaN if either is. A tie shares the gradient evenly.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 5].minimum(tensor![2, 4]), tensor![1, 4]);
    /// ```
    minimum => Min(0, 1);
    /// 1 where the numbers are equal, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].equal(2), tensor![0, 1, 0]);
    /// ```
    #[doc(alias = "eq")]
    equal => Equal(0, 1);
    /// 1 where the numbers differ or one is NaN, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].not_equal(2), tensor![1, 0, 1]);
    /// ```
    #[doc(alias = "ne")]
    not_equal => NotEqual(0, 1);
    /// 1 where its number is less than the other's, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].less(2), tensor![1, 0, 0]);
    /// ```
    #[doc(alias = "lt")]
    less => Less(0, 1);
    /// 1 where its number is at most the other's, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].less_equal(2), tensor![1, 1, 0]);
    /// ```
    #[doc(alias = "le")]
    less_equal => LessEqual(0, 1);
    /// 1 where its number is greater than the other's, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].greater(2), tensor![0, 0, 1]);
    /// ```
    #[doc(alias = "gt")]
    greater => Less(1, 0);
    /// 1 where its number is at least the other's, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].greater_equal(2), tensor![0, 1, 1]);
    /// ```
    #[doc(alias = "ge")]
    greater_equal => LessEqual(1, 0);
}

macro_rules! fallible {
    ($($(#[$doc:meta])* $name:ident => $func:ident;)*) => {
        impl Tensor {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// If the shapes do not broadcast, or an integer overflows or is divided by 0.
            #[inline]
            pub fn $name(&self, other: impl Operand) -> Result<Tensor> {
                apply(Func::$func, [self, &other.as_tensor()])
            }
        )*}
    };
}

fallible! {
    /// `self + other`, with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].try_add(10), Ok(tensor![11, 12]));
    /// ```
    try_add => Add;
    /// `self - other`, with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![1, 2].try_sub(tensor![1, 2, 3]).is_err());
    /// ```
    try_sub => Sub;
    /// `self * other`, with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::from([i64::MAX]).try_mul(2).is_err());
    /// ```
    try_mul => Mul;
    /// `self / other`, with an error in place of a panic. Integers give `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::from([1_i64, 4]).try_div(2), Ok(tensor![0.5, 2]));
    /// ```
    try_div => Div;
    /// `self % other`, with an error in place of a panic. As in Python, a remainder has the sign of its divisor.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![7, -7].try_rem(3), Ok(tensor![1, 2]));
    /// assert!(Tensor::from([7_i64]).try_rem(0).is_err());
    /// ```
    #[doc(alias("mod", "remainder"))]
    try_rem => Rem;
}

impl Tensor {
    /// Each number to the power of the other's, as C's `pow` has it. Integers give `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![2, -3].pow(3), tensor![8, -27]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not broadcast.
    #[doc(alias("expt", "power", "powf", "powi"))]
    #[inline]
    #[track_caller]
    pub fn pow(&self, exponent: impl Operand) -> Tensor {
        self.try_pow(exponent).or_panic()
    }

    /// [`pow`](Tensor::pow), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![1, 2].try_pow(tensor![1, 2, 3]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shapes do not broadcast.
    #[inline]
    pub fn try_pow(&self, exponent: impl Operand) -> Result<Tensor> {
        let exponent = exponent.as_tensor();
        if let Tensor::Scalar(power) = *exponent
            && [1.0, 2.0, 3.0].contains(&power.to_f64())
        {
            // Multiplying is many times faster.
            let base = self.to_kind(Kind::join_all([self.kind(), power.kind]).float())?;
            return match power.to_f64() as u8 {
                1 => Ok(base.into_owned()),
                2 => apply(Func::Sqr, [&base]),
                _ => apply(Func::Cube, [&base]),
            };
        }
        apply(Func::Pow, [self, &exponent])
    }
}

/// `a` where `condition` is not 0, else `b`. All three broadcast, and the branch not taken may be NaN.
///
/// The result has the type that `a` and `b` combine to. Two plain numbers adopt the condition's.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let x = tensor![-4, 9];
/// assert_eq!(select(x.greater(0), x.sqrt(), 0), tensor![0, 3]);
/// ```
///
/// # Panics
/// If the shapes do not broadcast.
#[doc(alias = "where")]
#[track_caller]
pub fn select(condition: impl Operand, a: impl Operand, b: impl Operand) -> Tensor {
    let (mut condition, a, b) = (condition.as_tensor(), a.as_tensor(), b.as_tensor());
    let kind = Kind::join_all([a.kind(), b.kind()]);
    if kind != Kind::PlainFloat && condition.kind().stored() != kind.stored() {
        // The test comes before the cast, which might round a small number to 0.
        condition = Cow::Owned(condition.not_equal(0).to_kind(kind).or_panic().into_owned());
    }
    apply(Func::Select, [&condition, &a, &b]).or_panic()
}
