//! From one element type to another.

use std::borrow::Cow;

use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Scalar};
use crate::tensor::Tensor;

impl Tensor {
    /// The nearest numbers of another element type. Halves round to the even integer, and integers have no gradient.
    ///
    /// A half float is rounded from the nearest `F32`, and a gradient passes that rounding as if it were none.
    /// To truncate as NumPy's `astype` does, call `map(f64::trunc)` first.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![0.5, 1.5, 2.7].cast(DType::I64), tensor![0, 2, 3]);
    /// assert_eq!(tensor![0.1].cast(DType::F32).to_vec::<f32>(), [0.1]);
    /// assert_eq!(tensor![257, 0.5].cast(DType::BF16), tensor![256, 0.5]);
    /// ```
    ///
    /// # Panics
    /// If `dtype` is `I64` and a number is NaN, infinite or too large.
    #[doc(alias("astype", "to", "float", "double", "long", "half", "bfloat16"))]
    #[track_caller]
    pub fn cast(&self, dtype: DType) -> Tensor {
        self.to_kind(dtype.into()).or_panic().into_owned()
    }

    /// Like [`cast`](Tensor::cast), but only a float may round, and only to another float.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let odd = Tensor::from([16_777_217_i64]);
    /// assert!(odd.try_cast(DType::F64).is_ok());
    /// assert!(odd.try_cast(DType::F32).is_err());
    /// ```
    ///
    /// # Errors
    /// If an integer is one that the float type cannot hold, or a float is not an integer that `I64` can.
    pub fn try_cast(&self, dtype: DType) -> Result<Tensor> {
        let from = self.kind().stored();
        if (from == DType::I64) != (dtype == DType::I64) {
            let is_lost = |number: &Scalar| {
                number
                    .cast(dtype.into())
                    .and_then(|cast| cast.compare(*number))
                    .is_none_or(|order| order.is_ne())
            };
            if let Some(lost) =
                self.visible("try_cast")?.with_numbers(|mut numbers| (&mut numbers).find(is_lost))?
            {
                let cause = format!("{dtype} cannot hold {} exactly", Tensor::Scalar(lost));
                return Err(Error::new(
                    "try_cast",
                    cause,
                    format!("keep it as {from}, or let `cast` round it"),
                ));
            }
        }
        self.to_kind(dtype.into()).map(Cow::into_owned)
    }
}
