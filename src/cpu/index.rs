//! Picking the entries of a table by position, and adding into them.

use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::drift::LONGEST_SUM;
use super::memory::LINE;
use super::threads::{for_each, parts_for, share_of};
use super::vector::prefetch;
use super::widen::Widens;
use super::{Element, Pointers};
use crate::ir::DType;
use crate::ir::task::IndexTask;
use crate::shape::{merged, offsets};

/// How many entries of a large table are asked for before they are needed.
const FETCHED_AHEAD: usize = 8;

/// A table as: the axes before the indexed one, that axis, and runs of evenly spaced numbers after it.
pub(super) struct Indexer {
    task: IndexTask,
    before: Vec<isize>,
    runs: Vec<isize>,
    run_len: usize,
    run_step: isize,
    /// The entries are spread over more memory than a cache holds.
    is_far: bool,
}

impl Indexer {
    pub fn new(task: IndexTask) -> Indexer {
        let (shape, strides) = (&task.shape, &task.table.strides);
        let after = (task.axis + 1..shape.len()).filter(|&axis| shape[axis] > 1);
        let mut after = merged(after.map(|axis| (shape[axis], [strides[axis]])));
        let (run_len, [run_step]) = after.pop().unwrap_or((1, [1]));
        let (lens, steps): (Vec<_>, Vec<_>) = after.into_iter().map(|(len, [step])| (len, step)).unzip();
        let (before, runs) =
            (offsets(&shape[..task.axis], strides).collect(), offsets(&lens, &steps).collect());
        let is_far = shape[task.axis] * strides[task.axis].unsigned_abs() > 1 << 17;
        Indexer { task, before, runs, run_len, run_step, is_far }
    }

    pub fn task(&self) -> &IndexTask {
        &self.task
    }

    pub fn table_bytes(&self) -> usize {
        size_of_val(&self.before[..]) + size_of_val(&self.runs[..])
    }

    /// Calls `visit` with the start of each run of `entries`, in the table and in the selection, and its length.
    ///
    /// # Safety
    /// Each slot must hold all that the task accesses.
    #[inline(always)]
    unsafe fn each_run<T, Selected>(
        &self,
        slots: Pointers<'_>,
        entries: Range<usize>,
        visit: impl Fn(*mut T, *mut Selected, usize),
    ) {
        let IndexTask { shape, axis, table, positions: (positions, count), selection } = &self.task;
        let (count, length, spacing, runs, run_len) =
            (*count, shape[*axis], table.strides[*axis], &self.runs[..], self.run_len);
        let (first, apart) = (slots.start::<i64>(positions), positions.strides[0]);
        // SAFETY: the caller's promise, for an index below `count`.
        let position = |index: usize| unsafe { *first.offset(index as isize * apart) } as isize;
        let (mut outer, mut start) =
            if entries.start == 0 { (0, 0) } else { (entries.start / count, entries.start % count) };
        let mut selected =
            slots.start::<Selected>(selection).wrapping_add(entries.start * runs.len() * run_len);
        let mut left = entries.len();
        while left > 0 {
            let (origin, end) =
                (slots.start::<T>(table).wrapping_offset(self.before[outer]), count.min(start + left));
            let entry = |index: usize| {
                assert!((position(index) as usize) < length, "positions are checked before they are used");
                origin.wrapping_offset(position(index) * spacing)
            };
            if runs.len() == 1 && run_len == 1 && !self.is_far {
                (start..end).for_each(|index| visit(entry(index), selected.wrapping_add(index - start), 1));
                selected = selected.wrapping_add(end - start);
            } else {
                let mut fetched = if self.is_far { start } else { end };
                for index in start..end {
                    while fetched < end.min(index + FETCHED_AHEAD) {
                        let lines = (0..(run_len * size_of::<T>()).min(4 * LINE)).step_by(LINE);
                        lines.for_each(|line| prefetch(entry(fetched).wrapping_byte_add(line)));
                        fetched += 1;
                    }
                    for &run in runs {
                        visit(entry(index).wrapping_offset(run), selected, run_len);
                        selected = selected.wrapping_add(run_len);
                    }
                }
            }
            (left, outer, start) = (left - (end - start), outer + 1, 0);
        }
    }

    /// # Safety
    /// Each slot must hold all that the task accesses.
    pub unsafe fn take<T: Element>(&self, slots: Pointers<'_>) {
        let step = self.run_step;
        // SAFETY: the caller's promise, and a run lies within its slot.
        unsafe {
            self.take_with::<T, T>(slots, |from, to, len| match (len, step) {
                (1, _) => *to = *from,
                // A call to `memcpy` costs more than this.
                (4..=8, 1) => {
                    to.copy_from_nonoverlapping(from, 4);
                    to.add(len - 4).copy_from_nonoverlapping(from.add(len - 4), 4);
                }
                (9.., 1) => to.copy_from_nonoverlapping(from, len),
                _ => (0..len).for_each(|i| *to.add(i) = *from.offset(i as isize * step)),
            });
        }
    }

    /// # Safety
    /// As for `take`.
    pub unsafe fn take_widened<Half: Widens<f32>>(&self, slots: Pointers<'_>) {
        let step = self.run_step;
        // SAFETY: the caller's promise, and a run lies within its slot.
        unsafe {
            self.take_with::<Half, f32>(slots, |from, to, len| {
                (0..len).for_each(|i| *to.add(i) = from.offset(i as isize * step).read().widened())
            });
        }
    }

    /// # Safety
    /// As for `take`.
    #[inline(always)]
    unsafe fn take_with<T, Selected>(
        &self,
        slots: Pointers<'_>,
        copy: impl Fn(*mut T, *mut Selected, usize) + Sync,
    ) {
        let entries = self.before.len() * self.task.positions.1;
        let parts = parts_for([entries, self.runs.len(), self.run_len + 4, 8]).min(entries);
        // SAFETY: the caller's promise; positions are in range, and each entry has its own place in the selection.
        for_each(parts, |part| unsafe { self.each_run(slots, share_of(entries, part, parts), &copy) });
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and the table be row-major.
    pub unsafe fn put<T: Element + std::ops::AddAssign>(&self, slots: Pointers<'_>) {
        let ((positions, count), len) = (&self.task.positions, self.run_len);
        let (first, apart) = (slots.start::<i64>(positions), positions.strides[0]);
        // SAFETY: the caller's promise.
        let positions = (0..*count as isize).map(|index| unsafe { *first.offset(index * apart) } as usize);
        let may_drift = T::DTYPE == DType::F32 && *count > LONGEST_SUM;
        let crowds = may_drift.then(|| Crowds::among(positions, self.task.shape[self.task.axis]));
        // Positions may repeat, so only the axes before the indexed one can be shared.
        let parts = parts_for([self.before.len(), *count, len + 8, 4]).min(self.before.len());
        // SAFETY: the caller's promise; positions are in range, and no two parts meet one entry.
        for_each(parts, |part| unsafe {
            let outer = share_of(self.before.len(), part, parts);
            match &crowds {
                Some(crowds) if !crowds.positions.is_empty() => self.put_crowded(slots, outer, crowds),
                _ => self.each_run::<T, T>(slots, outer.start * count..outer.end * count, |to, from, len| {
                    add_into(from_raw_parts_mut(to, len), from_raw_parts(from, len));
                }),
            }
        });
    }

    /// `put` in `f32`, with the crowded entries summed in double precision.
    ///
    /// # Safety
    /// As for `put`, and no other thread may touch this range of the axes before the indexed one.
    unsafe fn put_crowded(&self, slots: Pointers<'_>, outer: Range<usize>, crowds: &Crowds) {
        let IndexTask { shape, axis, table, positions: (positions, count), selection } = &self.task;
        let (first, apart, len) = (slots.start::<i64>(positions), positions.strides[0], self.run_len);
        let mut sums = vec![0f64; crowds.positions.len() * len];
        for outer in outer {
            // SAFETY: the caller's promise.
            let (table, selection) = unsafe {
                (
                    from_raw_parts_mut(
                        slots.start::<f32>(table).offset(self.before[outer]),
                        shape[*axis] * len,
                    ),
                    from_raw_parts(slots.start::<f32>(selection).add(outer * count * len), count * len),
                )
            };
            for (index, entry) in (0..).zip(selection.chunks_exact(len)) {
                // SAFETY: the caller's promise; there is a position for each entry.
                let position = unsafe { *first.offset(index * apart) } as usize;
                match crowds.place_of(position) {
                    Some(place) => add_into(&mut sums[place * len..][..len], entry),
                    None => add_into(&mut table[position * len..][..len], entry),
                }
            }
            for (position, sums) in crowds.positions.iter().zip(sums.chunks_exact_mut(len)) {
                table[position * len..]
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(to, sum)| *to += std::mem::take(sum) as f32);
            }
        }
    }
}

#[inline(always)]
fn add_into<T: Copy, Sum: From<T> + std::ops::AddAssign>(sums: &mut [Sum], numbers: &[T]) {
    sums.iter_mut().zip(numbers).for_each(|(sum, &x)| *sum += x.into());
}

/// The entries of a table that are named too often to be summed in single precision.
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
        Crowds { positions, marks }
    }

    fn place_of(&self, position: usize) -> Option<usize> {
        self.marks[position].checked_sub(Crowds::CROWDED).map(|place| place as usize)
    }
}
