//! Adding entries into a row-major table, by position. Each number gets its terms in an order that threads cannot change.

use std::ops::{AddAssign, Range};
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::drift::LONGEST_SUM;
use super::index::FETCHED_AHEAD;
use super::memory::LINE;
use super::threads::{self, for_each, parts_for, share_of};
use super::vector::{prefetch, vectorised};
use super::{Buffer, Element, Pointers};
use crate::error::Result;
use crate::ir::failure;
use crate::ir::task::IndexTask;
use crate::ir::{DType, Scalar};

/// For each of `tables` tables of `rows` entries, `count` entries to add. An entry has `len` numbers.
#[derive(Clone, Copy)]
struct Put<'a> {
    task: &'a IndexTask,
    slots: Pointers<'a>,
    tables: usize,
    rows: usize,
    count: usize,
    len: usize,
}

/// # Safety
/// Each slot must hold all that the task accesses, and the table be row-major.
pub(super) unsafe fn run(task: &IndexTask, slots: Pointers<'_>) -> Result<()> {
    let (before, after) = task.shape.split_at(task.axis);
    let (tables, len) = (before.iter().product(), after[1..].iter().product());
    let put = Put { task, slots, tables, rows: after[0], count: task.count, len };
    let is_tally = tables * len == 1 && put.count > LONGEST_SUM.max(put.rows / 4);
    match task.table.dtype {
        DType::F32 if is_tally => put.tally::<f32>()?,
        DType::F64 if is_tally && put.tallies() > 1 => put.tally::<f64>()?,
        DType::F32 if put.count > LONGEST_SUM => {
            put.entries::<f32>(&Crowds::among(put.positions(0..put.count), put.rows))
        }
        DType::F32 => put.entries::<f32>(&Crowds::default()),
        DType::F64 => put.entries::<f64>(&Crowds::default()),
        DType::BF16 | DType::F16 => unreachable!("half floats are widened first"),
        DType::I64 => put.integers().ok_or_else(|| failure(None, 0))?,
    }
    Ok(())
}

/// Only `run` makes one, so its promise holds in all of these.
impl<'a> Put<'a> {
    #[inline(always)]
    fn positions(self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let access = &self.task.positions;
        let (first, apart) = (self.slots.start::<i64>(access), access.strides[self.task.axis]);
        // SAFETY: there is a position for each entry.
        (range.start..range.end.min(self.count))
            .map(move |index| unsafe { *first.offset(index as isize * apart) } as usize)
    }

    #[inline(always)]
    fn selection<T>(self, table: usize) -> &'a [T] {
        let size = self.count / self.task.repeats * self.len;
        // SAFETY: the selection is row-major, and nothing writes to it.
        let all = unsafe { from_raw_parts(self.slots.start::<T>(&self.task.selection), self.tables * size) };
        &all[table * size..][..size]
    }

    /// # Safety
    /// `rows` must be some of the table's, and nothing else may touch them meanwhile.
    #[inline(always)]
    unsafe fn table<T>(self, table: usize, rows: &Range<usize>) -> &'a mut [T] {
        let first = (table * self.rows + rows.start) * self.len;
        // SAFETY: the caller's promise.
        unsafe {
            from_raw_parts_mut(self.slots.start::<T>(&self.task.table).add(first), rows.len() * self.len)
        }
    }

    fn tallies(self) -> usize {
        parts_for([self.count, 2]).min(self.count / (16 * self.rows)).clamp(1, 4)
    }

    /// Many single numbers. Each part of them is summed in a table of its own, in double precision.
    fn tally<T: Element + Into<f64>>(self) -> Result<()> {
        let (parts, rows) = (self.tallies(), self.rows);
        let mut tallies = Buffer::new(DType::F64, parts * rows)?;
        let tallies = tallies.values_mut::<f64>();
        threads::for_each_of(tallies.chunks_mut(rows).enumerate(), |(part, sums)| {
            let share = share_of(self.count, part, parts);
            sums.fill(0.0);
            for (position, &x) in self.positions(share.clone()).zip(&self.selection::<T>(0)[share]) {
                sums[position] += x.into();
            }
        });
        let (sums, others) = tallies.split_at_mut(rows);
        others.chunks(rows).for_each(|other| add_into(sums, other));
        // SAFETY: the threads have finished.
        add_rounded(unsafe { self.table::<T>(0, &(0..rows)) }, sums);
        Ok(())
    }

    /// Threads take whole tables, or else each a band of rows, and pass over the entries of the others.
    fn entries<T: Element + AddAssign + Into<f64>>(self, crowds: &Crowds) {
        let worth = parts_for([self.tables, self.count, self.len + 8, 4]);
        let bands = if self.len < 16 { 1 } else { worth.min(threads::count()).div_ceil(self.tables) };
        let parts = worth.min(self.tables);
        for_each(parts * bands, |part| {
            let rows = share_of(self.rows, part % bands, bands);
            let mut sums = vec![0.0; crowds.positions.len() * self.len];
            for table in share_of(self.tables, part / bands, parts) {
                // SAFETY: each part has its own tables or its own band.
                let (band, selection) =
                    (unsafe { self.table::<T>(table, &rows) }, self.selection::<T>(table));
                if self.len == 1 && sums.is_empty() {
                    self.positions(0..self.count)
                        .zip(selection)
                        .for_each(|(position, &x)| band[position] += x);
                } else {
                    vectorised(
                        #[inline(always)]
                        || self.add_to_band(band, &rows, selection, crowds, &mut sums),
                    );
                }
            }
        });
    }

    #[inline(always)]
    fn add_to_band<T: Element + AddAssign + Into<f64>>(
        self,
        band: &mut [T],
        rows: &Range<usize>,
        selection: &[T],
        crowds: &Crowds,
        sums: &mut [f64],
    ) {
        const RUN: usize = 512;
        let (len, is_far) = (self.len, size_of_val(band) > 1 << 19);
        // The position of each entry, and which of the selection it is.
        let (mut own, repeats) = ([(0, 0); RUN], self.task.repeats);
        for first in (0..self.count).step_by(RUN) {
            // Which band an entry falls in is a toss of a coin, so they are picked without a branch.
            let mut count = 0;
            for (position, index) in self.positions(first..first + RUN).zip(first..) {
                assert!(position < self.rows, "positions are checked before they are used");
                own[count] = (position, if repeats == 1 { index } else { index / repeats });
                count += usize::from(position.wrapping_sub(rows.start) < rows.len());
            }
            for (turn, &(position, index)) in own[..count].iter().enumerate() {
                if let Some((position, index)) = own[..count].get(turn + FETCHED_AHEAD).filter(|_| is_far) {
                    let starts = [&band[(position - rows.start) * len], &selection[index * len]];
                    for line in (0..(len * size_of::<T>()).min(8 * LINE)).step_by(LINE) {
                        starts
                            .iter()
                            .for_each(|&start| prefetch(std::ptr::from_ref(start).wrapping_byte_add(line)));
                    }
                }
                let entry = &selection[index * len..][..len];
                match crowds.place_of(position) {
                    Some(place) => add_into(&mut sums[place * len..][..len], entry),
                    None => add_into(&mut band[(position - rows.start) * len..][..len], entry),
                }
            }
        }
        for (position, sums) in crowds.positions.iter().zip(sums.chunks_exact_mut(len)) {
            if rows.contains(position) {
                add_rounded(&mut band[(position - rows.start) * len..][..len], sums);
                sums.fill(0.0);
            }
        }
    }

    /// `None` if a sum overflows.
    fn integers(self) -> Option<()> {
        for table in 0..self.tables {
            // SAFETY: this thread works alone.
            let (entries, selection) =
                (unsafe { self.table::<i64>(table, &(0..self.rows)) }, self.selection(table));
            for (position, entry) in self.positions(0..self.count).zip(selection.chunks_exact(self.len)) {
                for (sum, &x) in entries[position * self.len..][..self.len].iter_mut().zip(entry) {
                    *sum = sum.checked_add(x)?;
                }
            }
        }
        Some(())
    }
}

#[inline(always)]
fn add_into<T: Copy + Into<Sum>, Sum: AddAssign>(sums: &mut [Sum], numbers: &[T]) {
    sums.iter_mut().zip(numbers).for_each(|(sum, &x)| *sum += x.into());
}

#[inline(always)]
fn add_rounded<T: Element + Into<f64>>(table: &mut [T], sums: &[f64]) {
    table
        .iter_mut()
        .zip(sums)
        .for_each(|(x, sum)| *x = T::from_scalar(Scalar::of(DType::F64, (*x).into() + sum)));
}

/// The entries of a table that are named too often to be summed in single precision.
#[derive(Default)]
struct Crowds {
    positions: Vec<usize>,
    /// For each entry, how often it is named; or from `CROWDED` up, its place in `positions`.
    marks: Vec<u32>,
}

impl Crowds {
    const CROWDED: u32 = LONGEST_SUM as u32 + 1;

    fn among(named: impl Iterator<Item = usize>, entries: usize) -> Crowds {
        let (mut positions, mut marks) = (Vec::new(), vec![0; entries]);
        for position in named {
            let mark = &mut marks[position];
            if *mark < Crowds::CROWDED - 1 {
                *mark += 1;
            } else if *mark < Crowds::CROWDED {
                *mark = Crowds::CROWDED + positions.len() as u32;
                positions.push(position);
            }
        }
        if positions.is_empty() { Crowds::default() } else { Crowds { positions, marks } }
    }

    #[inline(always)]
    fn place_of(&self, position: usize) -> Option<usize> {
        self.marks.get(position)?.checked_sub(Crowds::CROWDED).map(|place| place as usize)
    }
}
