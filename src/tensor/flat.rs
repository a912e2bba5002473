//! A view of a shared buffer.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::Tensor;
use crate::cpu::{Buffer, Element, with_element};
use crate::error::{Error, Result};
use crate::ir::Scalar;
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

    /// Where the element at each index begins.
    #[inline(always)]
    fn starts(&self) -> impl Fn(usize) -> usize + use<> {
        let (first, stride) = (self.offset, self.layout.strides[0]);
        move |index| first.wrapping_add_signed(index as isize * stride)
    }

    /// The number at each index of a vector. A scalar owns nothing, and saying so spares it a call to `drop`.
    #[inline(always)]
    fn numbers<T: Element>(&self) -> impl Fn(usize) -> ManuallyDrop<Tensor> {
        let (values, start) = (self.buffer.values::<T>(), self.starts());
        move |index| ManuallyDrop::new(Tensor::Scalar(values[start(index)].to_scalar()))
    }

    /// Its first element, which `move_to` turns into the others, so that none costs an allocation.
    fn first(&self) -> Tensor {
        let Layout { shape, strides, .. } = &*self.layout;
        self.with_layout(0, Arc::new(Layout::new(Shape::of(&shape[1..]), strides[1..].into())))
    }

    #[inline(always)]
    fn move_to<'a>(&self, element: &'a mut Tensor, start: usize) -> &'a Tensor {
        match element {
            Tensor::Flat(flat) => flat.offset = start,
            _ => *element = Tensor::Scalar(self.buffer.get(start)),
        }
        element
    }

    /// Calls `visit` on each element.
    #[inline(always)]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(&Tensor)) {
        let indices = 0..self.layout.shape[0];
        if self.layout.shape.len() == 1 {
            with_element!(self.buffer.dtype(), T => {
                let number = self.numbers::<T>();
                for index in indices {
                    visit(&number(index));
                }
                return;
            }, _half => {});
        }
        let (mut element, start) = (self.first(), self.starts());
        for index in indices {
            visit(self.move_to(&mut element, start(index)));
        }
    }

    /// Calls `visit` on each element, beside that of `other`. Both are equally long, and not empty.
    #[inline(always)]
    pub(crate) fn for_each_pair(&self, other: &Flat, mut visit: impl FnMut(&Tensor, &Tensor)) {
        let indices = 0..self.layout.shape[0];
        if [self, other].iter().all(|flat| flat.layout.shape.len() == 1)
            && self.buffer.dtype() == other.buffer.dtype()
        {
            with_element!(self.buffer.dtype(), T => {
                let (left, right) = (self.numbers::<T>(), other.numbers::<T>());
                for index in indices {
                    visit(&left(index), &right(index));
                }
                return;
            }, _half => {});
        }
        let ([mut left, mut right], starts) =
            ([self.first(), other.first()], [self.starts(), other.starts()]);
        for index in indices {
            visit(self.move_to(&mut left, starts[0](index)), other.move_to(&mut right, starts[1](index)));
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
