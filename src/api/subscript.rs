//! One position, as a Rust integer or as a scalar tensor.

use super::Indices;
use crate::error::{Error, Result};
use crate::shape::Index;
use crate::tensor::Tensor;

/// One position: an integer, or a scalar tensor that holds a whole number. Inside `compile`, only a tensor can vary.
pub trait Subscript {
    #[doc(hidden)]
    fn chosen(self, op: &'static str) -> Result<Chosen>;
}

#[doc(hidden)]
pub enum Chosen {
    Known(i64),
    /// An `I64` scalar that is being recorded.
    Recorded(Tensor),
}

impl<I: Index> Subscript for I {
    #[inline]
    fn chosen(self, _: &'static str) -> Result<Chosen> {
        Ok(Chosen::Known(self.signed()))
    }
}

impl Subscript for &Tensor {
    fn chosen(self, op: &'static str) -> Result<Chosen> {
        if !self.is_scalar() {
            let cause = format!("one position is a scalar, but this has shape {}", self.shape());
            return Err(Error::new(
                op,
                cause,
                "take several elements with `trefs`, or go through them with `tmap`",
            ));
        }
        Ok(match self.to_tensor().map_err(|error| error.named(op))? {
            Tensor::Scalar(number) => Chosen::Known(number.as_integer().expect("indices are integers")),
            recorded => Chosen::Recorded(recorded),
        })
    }
}

impl Subscript for Tensor {
    fn chosen(self, op: &'static str) -> Result<Chosen> {
        (&self).chosen(op)
    }
}
