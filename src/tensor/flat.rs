//! A view of a shared buffer.

use std::sync::Arc;

use super::Tensor;
use crate::error::{Error, Result};
use crate::kernel::{Buffer, Element, with_element};
use crate::op::Scalar;
use crate::shape::{AxisMap, Layout, Shape, checked_size, offsets};

/// Numbers in a buffer, with the strides that lead to them. Its rank is 1 or more.
#[derive(Clone)]
pub struct Flat {
    pub(crate) buffer: Buffer,
    pub(crate) layout: Arc<Layout>,
    pub(crate) offset: usize,
}

impl Flat {
    /// Its numbers in row-major order, if they lie so.
    #[inline]
    pub(crate) fn as_slice<T: Element>(&self) -> Option<&[T]> {
        match self.layout.size {
            0 => Some(&[]),
            size => self.layout.is_row_major.then(|| &self.buffer.values()[self.offset..][..size]),
        }
    }

    /// Copies its numbers out, in row-major order.
    #[inline]
    pub(crate) fn copy_to<T: Element>(&self, out: &mut [T]) {
        if let Some(values) = self.as_slice() {
            return out.copy_from_slice(values);
        }
        let values = self.buffer.values::<T>();
        for (out, offset) in out.iter_mut().zip(offsets(&self.layout.shape, &self.layout.strides)) {
            *out = values[self.offset.wrapping_add_signed(offset)];
        }
    }

    /// The tensor with this layout, `offset` elements further into the same buffer.
    #[inline]
    pub(crate) fn with_layout(&self, offset: isize, layout: Arc<Layout>) -> Tensor {
        Tensor::in_buffer(&self.buffer, self.offset.wrapping_add_signed(offset), layout)
    }

    pub(crate) fn viewed(&self, map: &AxisMap) -> Tensor {
        let (offset, strides) = map.apply(&self.layout.strides);
        if map.axes.is_empty() {
            return Tensor::Scalar(self.buffer.get(self.offset.wrapping_add_signed(offset)));
        }
        self.with_layout(offset, Arc::new(Layout::new(map.shape(), strides)))
    }

    /// Calls `visit` on each element. One view serves them all, so that no element costs an allocation.
    #[inline(always)]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(&Tensor)) {
        let Layout { shape, strides, .. } = &*self.layout;
        let (len, stride, first) = (shape[0], strides[0], self.offset);
        let start = |index: usize| first.wrapping_add_signed(index as isize * stride);
        if shape.len() == 1 {
            return with_element!(self.buffer.dtype(), T => {
                let values = self.buffer.values::<T>();
                for index in 0..len {
                    // A scalar owns nothing, and saying so spares each turn a call to `drop`.
                    visit(&std::mem::ManuallyDrop::new(Tensor::Scalar(values[start(index)].to_scalar())));
                }
            });
        }
        let mut element =
            self.with_layout(0, Arc::new(Layout::new(Shape::of(&shape[1..]), strides[1..].into())));
        for index in 0..len {
            if let Tensor::Flat(flat) = &mut element {
                flat.offset = start(index);
            }
            visit(&element);
        }
    }
}

impl Tensor {
    #[inline]
    pub(crate) fn in_buffer(buffer: &Buffer, offset: usize, layout: Arc<Layout>) -> Tensor {
        match layout.shape.len() {
            0 => Tensor::Scalar(buffer.get(offset)),
            _ => Tensor::Flat(Flat { buffer: buffer.clone(), layout, offset }),
        }
    }

    /// A row-major tensor of all the numbers in `buffer`.
    pub(crate) fn packed(buffer: Buffer, shape: Shape) -> Tensor {
        match shape.len() {
            0 => Tensor::Scalar(buffer.get(0)),
            _ => Tensor::Flat(Flat { buffer, layout: Arc::new(Layout::row_major(shape)), offset: 0 }),
        }
    }

    /// One number at every position of a layout whose strides are all 0.
    pub(crate) fn repeating(number: Scalar, layout: Arc<Layout>) -> Result<Tensor> {
        let mut buffer = Buffer::new(number.kind.dtype(), 1)?;
        with_element!(buffer.dtype(), T => buffer.values_mut::<T>()[0] = T::from_scalar(number));
        Ok(Tensor::Flat(Flat { buffer, layout, offset: 0 }))
    }

    /// A new row-major tensor, all of whose numbers `fill` must write.
    pub(crate) fn try_filled<T: Element, E: From<Error>>(
        shape: &[usize],
        fill: impl FnOnce(&mut [T]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Tensor, E> {
        let mut buffer = Buffer::new(T::DTYPE, checked_size("tensor", shape)?)?;
        fill(buffer.values_mut())?;
        Ok(Tensor::packed(buffer, Shape::of(shape)))
    }

    /// `try_filled`, for a `fill` that cannot fail.
    pub(crate) fn filled<T: Element>(
        op: &'static str,
        shape: &[usize],
        fill: impl FnOnce(&mut [T]),
    ) -> Result<Tensor> {
        let fill = |out: &mut [T]| {
            fill(out);
            Ok(())
        };
        Tensor::try_filled(shape, fill).map_err(|error: Error| error.named(op))
    }
}
