//! Gathers the results of descent into one tensor, packing them as they come.

use std::mem::ManuallyDrop;

use itertools::Itertools;

use crate::api::{nest, room_for};
use crate::cpu::{Buffer, Element, with_element};
use crate::error::{Error, OrPanic, Result};
use crate::ir::Kind;
use crate::shape::{Shape, checked_size};
use crate::tensor::Tensor;

pub(crate) struct Cells {
    op: &'static str,
    frame: Shape,
    count: usize,
    /// That of the first result.
    shape: Shape,
    /// That of its layout, if no other layout has it.
    digest: Option<u64>,
    /// Has room for all results, and holds those of the first element type that came.
    packed: Option<Buffer>,
    /// That type, if the results are scalars.
    scalars: Option<Kind>,
    /// The other results, by index: traced ones, plain numbers, and those of another type.
    others: Vec<(usize, Tensor)>,
    are_symbolic: bool,
}

impl Cells {
    pub fn new(op: &'static str, frame: Shape) -> Cells {
        let shape = Shape::default();
        Cells {
            op,
            frame,
            count: 0,
            shape,
            digest: None,
            packed: None,
            scalars: None,
            others: Vec::new(),
            are_symbolic: false,
        }
    }

    pub fn expects_none(&self) -> bool {
        self.frame.size() == 0
    }

    /// The empty tensor whose cells would be like `sample`.
    pub fn none_like(self, sample: &Tensor) -> Result<Tensor> {
        let shape = Shape::joined(&self.frame, &sample.shape());
        with_element!(sample.dtype(), T => Tensor::filled(self.op, &shape, |_: &mut [T]| {}))
    }

    /// Whether the first result is being recorded by `compile`. No more are gathered then.
    #[inline(always)]
    pub fn are_symbolic(&self) -> bool {
        self.are_symbolic
    }

    #[inline(always)]
    pub fn gather(&mut self, cell: impl FnOnce() -> Tensor) {
        if self.are_symbolic {
            return;
        }
        // Moving a tensor that has just been made stalls the processor, so the usual one is read where it lies.
        let cell = cell();
        match (&cell, &mut self.packed) {
            (Tensor::Flat(flat), Some(packed))
                if flat.buffer.dtype() == packed.dtype() && self.digest == Some(flat.layout.digest()) =>
            {
                copy_into(packed, self.count, &cell);
                self.count += 1;
            }
            _ => self.push(cell),
        }
    }

    #[inline(always)]
    fn push(&mut self, cell: Tensor) {
        // A scalar owns nothing, and saying so spares each one a call to `drop`.
        let cell = ManuallyDrop::new(cell);
        match (&*cell, &mut self.packed) {
            (Tensor::Scalar(number), Some(packed))
                if number.kind == Kind::F64 && self.scalars == Some(Kind::F64) =>
            {
                packed.values_mut()[self.count] = number.to_f64();
            }
            (Tensor::Scalar(number), Some(packed))
                if number.kind == Kind::F32 && self.scalars == Some(Kind::F32) =>
            {
                packed.values_mut()[self.count] = number.to_f64() as f32;
            }
            _ => self.push_any(ManuallyDrop::into_inner(cell)),
        }
        self.count += 1;
    }

    /// Gathers `cell(index)` for each index below `len`. While they are scalars of type `T`, this is a plain loop.
    #[inline(always)]
    pub fn gather_all<T: Element>(&mut self, len: usize, cell: impl Fn(usize) -> Tensor) {
        let kind = Kind::from(T::DTYPE);
        while self.count < len && !self.are_symbolic {
            let room = match &mut self.packed {
                Some(packed) if self.scalars == Some(kind) => packed.values_mut::<T>(),
                _ => &mut [],
            };
            let mut index = self.count;
            let other = loop {
                let result = ManuallyDrop::new(cell(index));
                match (&*result, room.get_mut(index)) {
                    (Tensor::Scalar(number), Some(place)) if number.kind == kind => {
                        *place = T::from_scalar(*number)
                    }
                    _ => break Some(ManuallyDrop::into_inner(result)),
                }
                index += 1;
                if index == len {
                    break None;
                }
            };
            self.count = index;
            other.into_iter().for_each(|cell| self.push(cell));
        }
    }

    /// It panics at once, since the cells that are left may be billions.
    #[inline(never)]
    fn push_any(&mut self, cell: Tensor) {
        self.try_push(cell.settled()).map_err(|error| error.named(self.op)).or_panic();
    }

    #[inline]
    fn try_push(&mut self, cell: &Tensor) -> Result<()> {
        if self.count == 0 && cell.is_symbolic() {
            self.are_symbolic = true;
            return Ok(());
        } else if self.count == 0 {
            self.shape = cell.shape();
            if let Tensor::Flat(flat) = cell {
                self.digest = flat.layout.has_own_digest().then(|| flat.layout.digest());
            }
        } else if !cell.has_shape(&self.shape) {
            return Err(self.uneven(cell));
        }
        let is_typed = cell.is_at_hand() && !cell.is_plain_number();
        if is_typed && self.packed.is_none() {
            let size = checked_size(self.op, &Shape::joined(&self.frame, &self.shape))?;
            (self.packed, self.scalars) =
                (Some(Buffer::new(cell.dtype(), size)?), cell.is_scalar().then(|| cell.kind()));
        }
        if !is_typed && self.count == 0 {
            self.others = room_for(self.op, self.frame.size())?;
        }
        match &mut self.packed {
            Some(packed) if is_typed && packed.dtype() == cell.dtype() => copy_into(packed, self.count, cell),
            _ => self.others.push((self.count, cell.clone())),
        }
        Ok(())
    }

    #[cold]
    fn uneven(&self, cell: &Tensor) -> Error {
        let Cells { frame, shape, count, .. } = self;
        let cause = format!(
            "of the {frame} cells, the first gave shape {shape}, but cell {count} gave {}",
            cell.shape()
        );
        Error::new(
            self.op,
            cause,
            "a tensor is rectangular, so make the function give one shape for all cells",
        )
    }

    pub fn finish(self) -> Result<Tensor> {
        let Cells { op, frame, count, shape, packed, others, .. } = self;
        let whole = Shape::joined(&frame, &shape);
        let Some(mut packed) = packed else {
            return nest(op, &others.into_iter().map(|(_, cell)| cell).collect_vec())?.with_shape(whole);
        };
        let kind = Kind::from(packed.dtype());
        if others.iter().all(|(_, cell)| cell.is_at_hand() && kind.join(cell.kind()) == kind) {
            for (index, cell) in &others {
                copy_into(&mut packed, *index, &*cell.to_kind(kind)?);
            }
            return Ok(Tensor::packed(packed, whole));
        }
        let mut cells = Tensor::packed(packed, Shape::joined(&[count], &shape)).iter().collect_vec();
        others.into_iter().for_each(|(index, cell)| cells[index] = cell);
        nest(op, &cells)?.with_shape(whole)
    }
}

#[inline]
fn copy_into(packed: &mut Buffer, index: usize, cell: &Tensor) {
    let size = cell.size();
    with_element!(packed.dtype(), T => cell.copy_to(&mut packed.values_mut::<T>()[index * size..][..size]));
}
