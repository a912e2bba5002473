//! The ways to fold many numbers into one.

use super::{DType, Func, Scalar};

/// How a reduction combines two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fold {
    Sum,
    Max,
    Min,
}

impl Fold {
    pub fn name(self) -> &'static str {
        match self {
            Fold::Sum => "sum",
            Fold::Max => "max",
            Fold::Min => "min",
        }
    }

    pub fn func(self) -> Func {
        match self {
            Fold::Sum => Func::Add,
            Fold::Max => Func::Max,
            Fold::Min => Func::Min,
        }
    }

    /// The number that changes nothing when folded in.
    pub fn identity(self, dtype: DType) -> Scalar {
        let value = match self {
            Fold::Sum => 0.0,
            Fold::Max => f64::NEG_INFINITY,
            Fold::Min => f64::INFINITY,
        };
        Scalar::of(dtype, value)
    }
}
