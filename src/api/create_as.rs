//! Tensors from a shape and a rule, in a chosen element type, so that `F64` does not creep into `F32` work.

use super::Number;
use crate::error::{OrPanic, Result};
use crate::ir::DType;
use crate::tensor::Tensor;

fn filled_as(op: &'static str, shape: &[usize], number: Tensor, dtype: DType) -> Result<Tensor> {
    let filled = || number.to_kind(dtype.into())?.stretched(op, shape)?.try_contiguous();
    filled().map_err(|error| error.named(op))
}

impl Tensor {
    /// [`zeros`](Tensor::zeros) in another element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::zeros_as([2], DType::F32).to_vec::<f32>(), [0.0, 0.0]);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    #[track_caller]
    pub fn zeros_as(shape: impl AsRef<[usize]>, dtype: DType) -> Tensor {
        filled_as("zeros_as", shape.as_ref(), 0.into(), dtype).or_panic()
    }

    /// [`ones`](Tensor::ones) in another element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::ones_as([2], DType::I64).dtype(), DType::I64);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    #[track_caller]
    pub fn ones_as(shape: impl AsRef<[usize]>, dtype: DType) -> Tensor {
        filled_as("ones_as", shape.as_ref(), 1.into(), dtype).or_panic()
    }

    /// [`full`](Tensor::full), with its number [`cast`](Tensor::cast) to an element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::full_as([2], 0.1, DType::F32).to_vec::<f32>(), [0.1, 0.1]);
    /// ```
    ///
    /// # Panics
    /// Where `full` or `cast` would.
    #[track_caller]
    pub fn full_as(shape: impl AsRef<[usize]>, number: impl Number, dtype: DType) -> Tensor {
        filled_as("full_as", shape.as_ref(), number.into(), dtype).or_panic()
    }

    /// [`eye`](Tensor::eye) in another element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::eye_as(2, DType::F32).to_vec::<f32>(), [1.0, 0.0, 0.0, 1.0]);
    /// ```
    ///
    /// # Panics
    /// If it is past the [limits](crate::limits), or memory cannot hold it.
    #[track_caller]
    pub fn eye_as(len: usize, dtype: DType) -> Tensor {
        Tensor::from(1).cast(dtype).stretched("eye_as", &[len]).or_panic().diag()
    }

    /// [`arange`](Tensor::arange), [`cast`](Tensor::cast) to an element type. Each number is rounded once, so none drifts.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::arange_as(0, 3, 1, DType::I64).to_vec::<i64>(), [0, 1, 2]);
    /// ```
    ///
    /// # Panics
    /// Where `arange` or `cast` would.
    #[track_caller]
    pub fn arange_as<N: Number>(start: N, stop: N, step: N, dtype: DType) -> Tensor {
        Tensor::arange(start, stop, step).cast(dtype)
    }

    /// [`linspace`](Tensor::linspace), [`cast`](Tensor::cast) to an element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::linspace_as(0, 1, 3, DType::F32).to_vec::<f32>(), [0.0, 0.5, 1.0]);
    /// ```
    ///
    /// # Panics
    /// Where `linspace` or `cast` would.
    #[track_caller]
    pub fn linspace_as(start: impl Number, stop: impl Number, count: usize, dtype: DType) -> Tensor {
        Tensor::linspace(start, stop, count).cast(dtype)
    }
}
