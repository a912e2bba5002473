//! The Rust types that buffers hold.

use half::{bf16, f16};

use crate::ir::{DType, Kind, Scalar};

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
    impl Sealed for i64 {}
    impl Sealed for half::bf16 {}
    impl Sealed for half::f16 {}
}

/// A Rust type that a tensor can hold: `f32`, `f64`, `i64`, or the `half` crate's `bf16` or `f16`.
pub trait Element: sealed::Sealed + bytemuck::Pod + Default + PartialOrd + Send + Sync {
    /// The matching element type.
    const DTYPE: DType;

    #[doc(hidden)]
    fn to_scalar(self) -> Scalar;

    /// `number` must be stored as an integer if `Self` is one.
    #[doc(hidden)]
    fn from_scalar(number: Scalar) -> Self;
}

macro_rules! floats {
    ($($float:ty: $dtype:ident),*) => {$(
        impl Element for $float {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn to_scalar(self) -> Scalar {
                Scalar::float(Kind::$dtype, self as f64)
            }

            #[inline]
            fn from_scalar(number: Scalar) -> Self {
                number.as_integer().map_or(number.to_f64() as $float, |whole| whole as $float)
            }
        }
    )*};
}
floats!(f32: F32, f64: F64);

macro_rules! halves {
    ($($half:ty: $dtype:ident),*) => {$(
        impl Element for $half {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn to_scalar(self) -> Scalar {
                Scalar::float(Kind::$dtype, self.to_f32().into())
            }

            #[inline]
            fn from_scalar(number: Scalar) -> Self {
                <$half>::from_f32(f32::from_scalar(number))
            }
        }
    )*};
}
halves!(bf16: BF16, f16: F16);

impl Element for i64 {
    const DTYPE: DType = DType::I64;

    #[inline]
    fn to_scalar(self) -> Scalar {
        Scalar::integer(Kind::I64, self)
    }

    #[inline]
    fn from_scalar(number: Scalar) -> Self {
        number.as_integer().expect("a float is cast before it is stored as an integer")
    }
}

/// Evaluates `$body` with `$T` as the Rust type of `$dtype`. Half floats may have a way of their own.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::cpu::with_element!($dtype, $T => $body, half => if half == $crate::ir::DType::BF16 {
            type $T = half::bf16;
            $body
        } else {
            type $T = half::f16;
            $body
        })
    };
    ($dtype:expr, $T:ident => $body:expr, $half:ident => $otherwise:expr) => {
        match $dtype {
            $crate::ir::DType::F32 => {
                type $T = f32;
                $body
            }
            $crate::ir::DType::F64 => {
                type $T = f64;
                $body
            }
            $crate::ir::DType::I64 => {
                type $T = i64;
                $body
            }
            $half @ ($crate::ir::DType::BF16 | $crate::ir::DType::F16) => $otherwise,
        }
    };
}
pub(crate) use with_element;
