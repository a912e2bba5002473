//! Copies numbers to a GPU, and back.

use std::ops::Range;
use std::sync::{Arc, PoisonError};

use crate::cpu::{Buffer, with_element};
use crate::engine::bind;
use crate::error::{Error, Result};
use crate::gpu::{Check, Memory, Operand};
use crate::ir::{Op, Placement};
use crate::shape::{AxisMap, Layout, Shape};
use crate::tensor::{Dual, Flat, Gpu, Resident, Slope, Tensor, Trace};

/// The elements of a buffer from the first to the last that a view shows.
fn span_of(layout: &Layout, offset: usize) -> Range<usize> {
    let reaches = layout.shape.iter().zip(&layout.strides).map(|(&len, &stride)| (len as isize - 1) * stride);
    let [before, after] =
        [isize::min, isize::max].map(|side| reaches.clone().map(|reach| side(reach, 0)).sum::<isize>());
    if layout.size == 0 {
        0..0
    } else {
        offset.wrapping_add_signed(before)..offset.wrapping_add_signed(after) + 1
    }
}

/// Whether most of the span of a view would be copied for nothing.
fn is_sparse(layout: &Layout, offset: usize) -> bool {
    span_of(layout, offset).len() > 2 * layout.size + 1024
}

fn packed(tensor: &Tensor) -> Result<Tensor> {
    let (shape, maps) = (tensor.shape(), vec![AxisMap::identity(&tensor.shape()).into()]);
    bind(Op::Place(Placement { shape, maps, disjoint: true }.into()), &[tensor])
}

impl Gpu {
    fn uploaded(&self, buffer: &Buffer, span: Range<usize>) -> Result<Arc<Memory>> {
        with_element!(buffer.dtype(), T => self.0.device.upload(bytemuck::cast_slice(&buffer.values::<T>()[span]))).map(Arc::new)
    }

    /// The memory that shows a view, and where the view begins in it.
    fn uploaded_view(&self, flat: &Flat) -> Result<(Arc<Memory>, usize)> {
        let span = span_of(&flat.layout, flat.offset);
        Ok((
            self.uploaded(&flat.buffer, span.clone())?,
            if span.is_empty() { 0 } else { flat.offset - span.start },
        ))
    }

    /// An operand from the processor. Its whole buffer is copied once, and serves all its views for as long as it lives.
    pub(super) fn copy_of(&self, flat: &Flat) -> Result<Operand> {
        let Flat { buffer, offset, .. } = flat;
        if self.0.device.admit(buffer.len() * buffer.dtype().bytes()).is_err() {
            return self.uploaded_view(flat).map(|(memory, start)| Operand::Stored(memory, start));
        }
        let mut copies = self.0.copies.lock().unwrap_or_else(PoisonError::into_inner);
        if !copies.contains_key(&buffer.address()) {
            copies.retain(|_, (buffer, _)| buffer.owners() > 1);
            copies.insert(buffer.address(), (buffer.clone(), self.uploaded(buffer, 0..buffer.len())?));
        }
        Ok(Operand::Stored(copies[&buffer.address()].1.clone(), *offset))
    }
}

impl Resident {
    fn downloaded(&self) -> Result<Tensor> {
        let (dtype, span) = (self.kind.stored(), span_of(&self.layout, self.offset));
        let (mut buffer, bytes) =
            (Buffer::new(dtype, span.len())?, span.start * dtype.bytes()..span.end * dtype.bytes());
        // A device copies whole words.
        let run = (&*self.memory, bytes.start & !3..bytes.end.next_multiple_of(4));
        self.gpu.0.device.download(&[run], &self.check, |words| {
            let numbers = &words[bytes.start & 3..][..bytes.len()];
            with_element!(dtype, T => bytemuck::cast_slice_mut(buffer.values_mut::<T>()).copy_from_slice(numbers))
        })?;
        Ok(
            match Tensor::in_buffer(
                &buffer,
                if span.is_empty() { 0 } else { self.offset - span.start },
                self.layout.clone(),
            ) {
                Tensor::Scalar(number) => {
                    Tensor::Scalar(number.cast(self.kind).expect("it is stored in its own type"))
                }
                flat => flat,
            },
        )
    }
}

impl Tensor {
    /// The same value on a GPU, or with none on the processor. It keeps its place on every gradient's tape.
    pub(crate) fn moved(&self, op: &'static str, home: Option<&Gpu>) -> Result<Tensor> {
        match self.settled().as_trace() {
            None => self.settled().numbers_moved(home).map_err(|error| error.named(op)),
            Some(Trace::Dual(Dual { tape, value, slope })) => {
                let slope = match slope {
                    Slope::Tangent(tangent, rule) => Slope::Tangent(tangent.moved(op, home)?, *rule),
                    place @ Slope::Place(_) => place.clone(),
                };
                Ok(tape.dual(value.moved(op, home)?, slope))
            }
            Some(Trace::Symbol(_)) => Err(Error::new(
                op,
                "cannot move a value while `compile` is recording, because a compiled function runs in one place",
                "move its arguments before the call, and its results after it",
            )),
        }
    }

    fn numbers_moved(&self, home: Option<&Gpu>) -> Result<Tensor> {
        match (self.resident(), home) {
            (None, None) => Ok(self.clone()),
            (Some(resident), _) if Some(&resident.gpu) == home => Ok(self.clone()),
            (Some(Resident { layout, offset, .. }), _) if is_sparse(layout, *offset) => {
                packed(self)?.numbers_moved(home)
            }
            (Some(resident), _) => resident.downloaded()?.numbers_moved(home),
            (None, Some(gpu)) => {
                let ((memory, offset), layout) = match (self, self.flat()?) {
                    (_, Some(flat)) if is_sparse(&flat.layout, flat.offset) => {
                        return packed(self)?.numbers_moved(home);
                    }
                    (_, Some(flat)) => (gpu.uploaded_view(flat)?, flat.layout.clone()),
                    _ => {
                        let mut buffer = Buffer::new(self.kind().stored(), 1)?;
                        with_element!(buffer.dtype(), T => self.copy_to(buffer.values_mut::<T>()));
                        ((gpu.uploaded(&buffer, 0..1)?, 0), Arc::new(Layout::row_major(Shape::default())))
                    }
                };
                Ok(Resident {
                    gpu: gpu.clone(),
                    memory,
                    offset,
                    layout,
                    kind: self.kind(),
                    check: Check::default(),
                }
                .into_tensor())
            }
        }
    }
}
