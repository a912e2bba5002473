//! What goes into a routine, and what comes out.

use crate::cpu::Buffer;
use crate::ir::Scalar;

/// What a routine reads or gives: one number, or a buffer with the offset of a tensor's first element.
pub(crate) enum Datum<B> {
    Number(Scalar),
    Buffer(B, usize),
}

impl Datum<&Buffer> {
    #[inline]
    pub fn cloned(self) -> Datum<Buffer> {
        match self {
            Datum::Number(number) => Datum::Number(number),
            Datum::Buffer(buffer, offset) => Datum::Buffer(buffer.clone(), offset),
        }
    }
}
