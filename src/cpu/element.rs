//! The three Rust types that buffers hold.

use crate::ir::{DType, Kind, Scalar};

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
    impl Sealed for i64 {}
}

/// A Rust type that a tensor can hold: `f32`, `f64` or `i64`.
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

/// Evaluates `$body` with `$T` as the Rust type of `$dtype`.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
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
        }
    };
}
pub(crate) use with_element;
