//! What can be drawn from a key.

use super::{DType, Scalar};
use crate::shape::Shape;

/// A tensor of random numbers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Draw {
    pub from: Distribution,
    pub dtype: DType,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Distribution {
    Uniform,
    Normal,
    /// The normal numbers that lie between two `F64` bounds.
    TruncatedNormal {
        low: Scalar,
        high: Scalar,
    },
    Integers {
        low: i64,
        high: i64,
    },
    /// 0 with a chance of so many in 2³², else 1.
    Mask {
        dropped: u32,
    },
    Permutation,
    /// The next batch of an endless run of shuffles of so many rows.
    Epochs {
        rows: usize,
    },
}
