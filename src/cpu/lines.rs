//! Picking, adding and searching along an axis, where each line has positions of its own.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::drift::LONGEST_SUM;
use super::threads::{for_each, parts_for, share_of};
use super::{Buffer, Element, Pointers, first_error, with_element};
use crate::error::{Error, Result};
use crate::ir::task::IndexTask;
use crate::ir::{Among, DType, Func, failure};
use crate::shape::{Shape, Strides, merged, offset_of, row_major};

/// An offset, or a stride, in the table, the positions and the selection.
type Offsets = [isize; 3];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errand {
    Take,
    Put,
    Search { counts_equals: bool },
}

pub(super) struct Lines {
    pub task: IndexTask,
    errand: Errand,
    /// The other axes, but for the innermost. Along that one, so many lines lie abreast.
    outer: (Shape, [Strides; 3]),
    abreast: usize,
    /// From one line to the next, and from one of its entries to the next.
    across: Offsets,
    along: Offsets,
    /// How many lines are walked together, and whether each step goes through all of them.
    block: usize,
    is_side_by_side: bool,
}

/// Some entries of some neighbouring lines.
struct Block {
    start: Offsets,
    lines: usize,
    entries: Range<usize>,
}

impl Lines {
    pub fn new(task: IndexTask, errand: Errand) -> Lines {
        let (space, len) = (task.selected(), task.shape[task.axis]);
        let selection = row_major(&space);
        let strides = |axis: usize| [task.table.strides[axis], task.positions.strides[axis], selection[axis]];
        let others = (0..space.len()).filter(|&axis| axis != task.axis && space[axis] > 1);
        let mut others = merged(others.map(|axis| (space[axis], strides(axis))));
        let ((abreast, across), along) = (others.pop().unwrap_or((1, [0; 3])), strides(task.axis));
        let outer_strides = [0, 1, 2].map(|k| others.iter().map(|(_, strides)| strides[k]).collect());
        let is_side_by_side = abreast >= 8 && (across[2] < along[2] || task.count < 8);
        // The lines of a block stay in the cache while they are picked from.
        let block = if is_side_by_side { (32_768 / len).clamp(16, 256) } else { 2048 / len.max(task.count) };
        Lines {
            outer: (others.iter().map(|(len, _)| *len).collect(), outer_strides),
            block: block.clamp(1, abreast),
            task,
            errand,
            abreast,
            across,
            along,
            is_side_by_side,
        }
    }

    /// # Safety
    /// Each slot must hold all that the task accesses.
    pub unsafe fn run(&self, slots: Pointers<'_>) -> Result<()> {
        let (count, len, dtype) = (self.task.count, self.task.shape[self.task.axis], self.task.table.dtype);
        let (in_a_row, (outer, strides)) = (self.abreast.div_ceil(self.block), &self.outer);
        let cost = if let Errand::Search { .. } = self.errand { 8 * len.bit_width() as usize } else { 8 };
        let (blocks, worth) = (outer.size() * in_a_row, parts_for([outer.size(), self.abreast, count, cost]));
        // The terms of a sum must come in one order, so no two threads add into a line.
        let pieces = if self.errand == Errand::Put { 1 } else { worth.div_ceil(blocks).min(count) };
        let parts = worth.min(blocks * pieces);
        let block_of = |job: usize| {
            let (row, first) = (job / pieces / in_a_row, job / pieces % in_a_row * self.block);
            Block {
                start: [0, 1, 2]
                    .map(|k| offset_of(row, outer, &strides[k]) + first as isize * self.across[k]),
                lines: self.block.min(self.abreast - first),
                entries: share_of(count, job % pieces, pieces),
            }
        };
        let run_part = |part: usize| {
            // SAFETY: the caller's promise; and each block has results of its own.
            share_of(blocks * pieces, part, parts).map(block_of).try_for_each(|block| unsafe {
                match (self.errand, dtype) {
                    (Errand::Take, DType::F32) => self.take::<f32>(slots, &block),
                    (Errand::Take, _) => self.take::<i64>(slots, &block),
                    (Errand::Put, DType::F32) if count > LONGEST_SUM => self.put_in_doubles(slots, &block),
                    (Errand::Put, DType::F32) => self.put(slots, &block, |a: f32, b| Some(a + b)),
                    (Errand::Put, DType::F64) => self.put(slots, &block, |a: f64, b| Some(a + b)),
                    (Errand::Put, _) => self.put(slots, &block, i64::checked_add),
                    (Errand::Search { counts_equals }, _) => with_element!(
                        dtype,
                        T => self.search::<T>(slots, &block, counts_equals),
                        _half => unreachable!("half floats are widened first")
                    ),
                }
            })
        };
        first_error(|report| for_each(parts, |part| report(run_part(part))))
    }

    /// Calls `visit` on each entry, with the number of its line in the block, the start of that in the table, its
    /// position, and its place in the selection.
    ///
    /// # Safety
    /// As for `run`, and the types must be those of the three accesses.
    #[inline(always)]
    unsafe fn each_entry<T, Position: Copy, Selected>(
        &self,
        slots: Pointers<'_>,
        Block { start, lines, entries }: &Block,
        mut visit: impl FnMut(usize, *mut T, Position, *mut Selected) -> Result<()>,
    ) -> Result<()> {
        let table = slots.start::<T>(&self.task.table).wrapping_offset(start[0]);
        let positions = slots.start::<Position>(&self.task.positions).wrapping_offset(start[1]);
        let selection = slots.start::<Selected>(&self.task.selection).wrapping_offset(start[2]);
        let (across, along) = (self.across, self.along);
        let mut at = |line: usize, entry: usize| {
            let offset = |k: usize| line as isize * across[k] + entry as isize * along[k];
            // SAFETY: the caller's promise.
            let position = unsafe { *positions.offset(offset(1)) };
            visit(
                line,
                table.wrapping_offset(line as isize * across[0]),
                position,
                selection.wrapping_offset(offset(2)),
            )
        };
        if self.is_side_by_side {
            for entry in entries.clone() {
                (0..*lines).try_for_each(|line| at(line, entry))?;
            }
        } else {
            for line in 0..*lines {
                entries.clone().try_for_each(|entry| at(line, entry))?;
            }
        }
        Ok(())
    }

    /// The place that an index names. Checking it here spares a pass over the indices.
    #[inline(always)]
    fn places(&self) -> impl Fn(i64) -> Result<isize> + use<> {
        let len = self.task.shape[self.task.axis];
        move |index| {
            let place = index + (index >> 63 & len as i64);
            if (place as u64) < len as u64 { Ok(place as isize) } else { Err(out_of_range(index, len)) }
        }
    }

    /// # Safety
    /// As for `run`.
    unsafe fn take<T: Copy>(&self, slots: Pointers<'_>, block: &Block) -> Result<()> {
        let (place, apart) = (self.places(), self.along[0]);
        // SAFETY: the caller's promise, and a place lies within its line.
        unsafe {
            self.each_entry(slots, block, |_, line: *mut T, index, selected: *mut T| {
                place(index).map(|place| *selected = *line.offset(place * apart))
            })
        }
    }

    /// # Safety
    /// As for `run`.
    unsafe fn put<T: Copy>(
        &self,
        slots: Pointers<'_>,
        block: &Block,
        add: impl Fn(T, T) -> Option<T>,
    ) -> Result<()> {
        let (place, apart) = (self.places(), self.along[0]);
        // SAFETY: the caller's promise, and a place lies within its line.
        unsafe {
            self.each_entry(slots, block, |_, line: *mut T, index, selected: *mut T| {
                let sum = line.offset(place(index)? * apart);
                *sum = add(*sum, *selected).ok_or_else(|| failure(None, 0))?;
                Ok(())
            })
        }
    }

    /// For lines with so many entries that a sum in single precision might drift.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn put_in_doubles(&self, slots: Pointers<'_>, block: &Block) -> Result<()> {
        let (len, place) = (self.task.shape[self.task.axis], self.places());
        let mut sums = Buffer::new(DType::F64, block.lines * len)?;
        let sums = sums.values_mut::<f64>();
        sums.fill(0.0);
        // The sums lie in the order of the table, in runs of this length.
        let (pitches, run, [between, within]) = match self.is_side_by_side {
            true => ([1, block.lines], block.lines, [self.along[0], self.across[0]]),
            false => ([len, 1], len, [self.across[0], self.along[0]]),
        };
        let table = slots.start::<f32>(&self.task.table).wrapping_offset(block.start[0]);
        // SAFETY: the caller's promise, and there is a sum for each number of the block's lines.
        unsafe {
            self.each_entry(slots, block, |line, _: *mut f32, index, selected: *mut f32| {
                let at = |place: isize| line * pitches[0] + place as usize * pitches[1];
                place(index).map(|place| *sums.get_unchecked_mut(at(place)) += f64::from(*selected))
            })?;
            for (sums, row) in sums.chunks_exact(run).zip(0..) {
                let first = table.offset(row * between);
                sums.iter().zip(0..).for_each(|(&sum, k)| *first.offset(k * within) += sum as f32);
            }
        }
        Ok(())
    }

    /// NaN comes after every number.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn search<T: Element + PartialOrd>(
        &self,
        slots: Pointers<'_>,
        block: &Block,
        counts_equals: bool,
    ) -> Result<()> {
        let (len, apart) = (self.task.shape[self.task.axis], self.along[0]);
        let is_number = |x: T| x.partial_cmp(&x).is_some();
        // SAFETY: the caller's promise.
        unsafe {
            self.each_entry(slots, block, |_, line: *mut T, value: T, found: *mut i64| {
                let met = |place: usize| *line.offset(place as isize * apart);
                *found = match (is_number(value), counts_equals) {
                    (true, true) => leading(len, |place| met(place) <= value),
                    (true, false) => leading(len, |place| met(place) < value),
                    (false, true) => len,
                    (false, false) => leading(len, |place| is_number(met(place))),
                } as i64;
                Ok(())
            })
        }
    }
}

/// How many of `len` places, 1 or more, come before the first that fails `test`. No branch depends on the answers, so
/// the processor overlaps one search with the next.
#[inline(always)]
fn leading(len: usize, test: impl Fn(usize) -> bool) -> usize {
    let (mut start, mut left) = (0, len);
    while left > 1 {
        let half = left / 2;
        (start, left) = (select_unpredictable(test(start + half), start + half, start), left - half);
    }
    start + usize::from(test(start))
}

#[cold]
fn out_of_range(index: i64, len: usize) -> Error {
    failure(Some(&Func::Position(Among::Elements(len))), index)
}
