//! Picking the entries of a table by position.

use std::ops::Range;

use super::memory::LINE;
use super::threads::{for_each, parts_for, share_of};
use super::vector::prefetch;
use super::widen::Widens;
use super::{Element, Pointers};
use crate::ir::task::IndexTask;
use crate::shape::{merged, offsets};

/// How many entries of a large table are asked for before they are needed.
pub(super) const FETCHED_AHEAD: usize = 8;

/// A table as: the axes before the indexed one, that axis, and runs of evenly spaced numbers after it.
pub(super) struct Indexer {
    pub task: IndexTask,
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
        let IndexTask { shape, axis, table, count, positions, selection, .. } = &self.task;
        let (count, length, spacing, runs, run_len) =
            (*count, shape[*axis], table.strides[*axis], &self.runs[..], self.run_len);
        let (first, apart) = (slots.start::<i64>(positions), positions.strides[*axis]);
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
            // The processor fetches single numbers ahead by itself.
            if runs.len() == 1 && run_len == 1 {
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
        let entries = self.before.len() * self.task.count;
        let parts = parts_for([entries, self.runs.len(), self.run_len + 4, 8]).min(entries);
        // SAFETY: the caller's promise; positions are in range, and each entry has its own place in the selection.
        for_each(parts, |part| unsafe { self.each_run(slots, share_of(entries, part, parts), &copy) });
    }
}
