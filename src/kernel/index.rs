//! Picking the entries of a table by position, and adding into them.

use super::memory::LINE;
use super::task::IndexTask;
use super::threads::{for_each, parts_for, share_of};
use super::vector::prefetch;
use super::{Element, Pointers};
use crate::shape::offsets;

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
        let (shape, strides, after) = (&task.shape, &task.table.strides, task.axis + 1);
        let (mut end, mut run_len, mut run_step) = (shape.len(), 1, 1);
        while end > after
            && (run_len == 1 || shape[end - 1] == 1 || strides[end - 1] == run_step * run_len as isize)
        {
            end -= 1;
            if run_len == 1 && shape[end] > 1 {
                run_step = strides[end];
            }
            run_len *= shape[end];
        }
        let before = offsets(&shape[..task.axis], strides).collect();
        let runs = offsets(&shape[after..end], &strides[after..end]).collect();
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
    unsafe fn each_run<T>(
        &self,
        slots: Pointers<'_>,
        entries: std::ops::Range<usize>,
        visit: impl Fn(*mut T, *mut T, usize),
    ) {
        let IndexTask { shape, axis, table, positions: (positions, count), selection } = &self.task;
        let (count, length, spacing, runs, run_len) =
            (*count, shape[*axis], table.strides[*axis], &self.runs[..], self.run_len);
        let (first, apart) = (slots.start::<i64>(positions), positions.strides[0]);
        // SAFETY: the caller's promise, for an index below `count`.
        let position = |index: usize| unsafe { *first.offset(index as isize * apart) } as isize;
        let (mut outer, mut start) =
            if entries.start == 0 { (0, 0) } else { (entries.start / count, entries.start % count) };
        let mut selected = slots.start::<T>(selection).wrapping_add(entries.start * runs.len() * run_len);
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
        let (entries, len, step) = (self.before.len() * self.task.positions.1, self.run_len, self.run_step);
        let parts = parts_for(entries * self.runs.len() * (len * 8 + 32)).min(entries);
        // SAFETY: the caller's promise; positions are in range, and each entry has its own place in the selection.
        for_each(parts, |part| unsafe {
            self.each_run::<T>(slots, share_of(entries, part, parts), |from, to, len| match (len, step) {
                (1, _) => *to = *from,
                // A call to `memcpy` costs more than this.
                (4..=8, 1) => {
                    to.copy_from_nonoverlapping(from, 4);
                    to.add(len - 4).copy_from_nonoverlapping(from.add(len - 4), 4);
                }
                (9.., 1) => to.copy_from_nonoverlapping(from, len),
                _ => (0..len).for_each(|i| *to.add(i) = *from.offset(i as isize * step)),
            });
        });
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and the table be row-major.
    pub unsafe fn put<T: Element + std::ops::AddAssign>(&self, slots: Pointers<'_>) {
        let (count, len) = (self.task.positions.1, self.run_len);
        // Positions may repeat, so only the axes before the indexed one can be shared.
        let parts = parts_for(self.before.len() * count * (len * 4 + 32)).min(self.before.len());
        // SAFETY: the caller's promise; positions are in range, and no two parts meet one entry.
        for_each(parts, |part| unsafe {
            let outer = share_of(self.before.len(), part, parts);
            self.each_run::<T>(slots, outer.start * count..outer.end * count, |to, from, len| {
                let (to, from) =
                    (std::slice::from_raw_parts_mut(to, len), std::slice::from_raw_parts(from, len));
                to.iter_mut().zip(from).for_each(|(sum, x)| *sum += *x);
            });
        });
    }
}
