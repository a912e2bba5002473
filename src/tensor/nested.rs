//! A list of tensors, and its packing into a buffer.

use std::sync::{Arc, OnceLock};

use super::{Flat, Tensor};
use crate::cpu::{Buffer, Element, with_element};
use crate::error::Result;
use crate::ir::DType;
use crate::shape::{Layout, Shape};

/// One or more tensors of one shape and element type, none of them traced.
pub struct Nested {
    pub(crate) elements: Vec<Tensor>,
    pub(crate) dtype: DType,
    packed: OnceLock<Flat>,
}

impl Nested {
    pub(crate) fn new(elements: Vec<Tensor>) -> Nested {
        Nested { dtype: elements[0].dtype(), elements, packed: OnceLock::new() }
    }

    pub(crate) fn first(&self) -> &Tensor {
        &self.elements[0]
    }

    /// The same numbers in one buffer, which is filled when a kernel first needs it.
    #[inline]
    pub(crate) fn flat(&self) -> Result<&Flat> {
        self.packed.get().map_or_else(|| self.pack(), Ok)
    }

    #[cold]
    fn pack_if_possible(&self) -> Option<&Flat> {
        self.pack().ok()
    }

    fn pack(&self) -> Result<&Flat> {
        let layout = Layout::row_major(Shape::joined(&[self.elements.len()], &self.first().shape()));
        let mut buffer = Buffer::new(self.dtype, layout.size)?;
        with_element!(self.dtype, T => self.copy_to::<T>(buffer.values_mut()));
        Ok(self.packed.get_or_init(|| Flat { buffer, layout: Arc::new(layout), offset: 0 }))
    }

    fn copy_to<T: Element>(&self, out: &mut [T]) {
        let each = (out.len() / self.elements.len()).max(1);
        for (element, out) in self.elements.iter().zip(out.chunks_mut(each)) {
            element.copy_to(out);
        }
    }
}

impl Tensor {
    /// Copies out the numbers of a tensor that is not traced, and is stored as `T`.
    #[inline]
    pub(crate) fn copy_to<T: Element>(&self, out: &mut [T]) {
        match self {
            Tensor::Scalar(number) => out[0] = T::from_scalar(*number),
            Tensor::Nested(nested) => nested.copy_to(out),
            Tensor::Flat(flat) => flat.copy_to(out),
            Tensor::Traced(_) => unreachable!("a traced tensor has no numbers to copy"),
        }
    }

    /// The buffer behind a tensor that is neither a scalar nor traced.
    #[inline]
    pub(crate) fn flat(&self) -> Result<Option<&Flat>> {
        match self {
            Tensor::Flat(flat) => Ok(Some(flat)),
            Tensor::Nested(nested) => nested.flat().map(Some),
            Tensor::Scalar(_) | Tensor::Traced(_) => Ok(None),
        }
    }

    /// `flat`, for a short way that leaves errors to the long one.
    #[inline(always)]
    pub(crate) fn packed_if_possible(&self) -> Option<&Flat> {
        match (self.already_flat(), self) {
            (None, Tensor::Nested(nested)) => nested.pack_if_possible(),
            (flat, _) => flat,
        }
    }

    /// `flat`, where it takes no packing.
    #[inline(always)]
    pub(crate) fn already_flat(&self) -> Option<&Flat> {
        if let Tensor::Flat(flat) = self {
            return Some(flat);
        }
        // Without this hint the compiler makes the two tests one indirect jump, which slows every small operation.
        std::hint::cold_path();
        if let Tensor::Nested(nested) = self { nested.packed.get() } else { None }
    }
}
