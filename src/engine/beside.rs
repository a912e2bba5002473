//! Brings a tensor to where another lives.

use std::borrow::Cow;

use super::note::note;
use crate::error::Result;
use crate::ir::Op;
use crate::tensor::Tensor;

impl Tensor {
    /// The same value, on the GPU that `other` is on, or on the processor if that is. A recording has no place yet.
    #[inline]
    pub(crate) fn beside(&self, other: &Tensor) -> Result<Cow<'_, Tensor>> {
        #[cfg(feature = "gpu")]
        if self.is_on_a_gpu() != other.is_on_a_gpu() && !self.is_symbolic() && !other.is_symbolic() {
            return self.moved("to", other.primal().resident().map(|resident| &resident.gpu)).map(Cow::Owned);
        }
        let _ = other;
        Ok(Cow::Borrowed(self))
    }

    /// A constant, as a step of the recording that `other` is in, if any. What is made of it is then planned with the
    /// rest, and not computed now and kept.
    pub(crate) fn recorded_beside(&self, other: &Tensor) -> Result<Tensor> {
        match (self.as_trace(), other.recording()) {
            (None, Some(tape)) => note(tape, &Op::Detach, &[self]),
            _ => Ok(self.clone()),
        }
    }
}
