//! The steps that find numbers by their positions.

use super::lazy::Lazy;
use super::lower::{Lowering, flat};
use crate::ir::task::{Access, IndexTask, Task, Term};
use crate::ir::{Among, DType, Func};
use crate::shape::{AxisMap, MappedAxis, Shape, reshaped_strides, row_major};

fn are_shared(positions: &Lazy, axis: usize) -> bool {
    (0..positions.shape.len()).all(|other| other == axis || !positions.varies_along(other))
}

impl Lowering {
    /// Positions that name whole entries of a `table`, as each of its lines along `axis` sees them.
    pub fn for_each_line(&mut self, positions: Lazy, table: &Shape, axis: usize) -> Lazy {
        let (shape, count) = (positions.shape.clone(), positions.shape.size());
        let access = self.access(positions);
        let run = match reshaped_strides(&shape, &access.strides, &[count]) {
            Some(strides) => Access { strides, ..access },
            None => flat(&self.row_major(Lazy::load(shape, access))),
        };
        let mapped = |own: usize| {
            if own == axis { MappedAxis::along(0, count, 1) } else { MappedAxis::repeat(table[own]) }
        };
        Lazy::load(Shape::of(&[count]), run).viewed(&AxisMap::new(1, (0..table.len()).map(mapped)))
    }

    /// The numbers at `positions`, in row-major order, as `shape`.
    pub fn take(&mut self, table: Lazy, axis: usize, positions: Lazy, shape: &Shape) -> Lazy {
        let (selection, whole) = (self.fresh(table.dtype, shape, row_major(shape)), table.shape.clone());
        let table = if are_shared(&positions, axis) { self.operand(table) } else { self.access(table) };
        let task = self.index_task(whole, axis, table, positions, &selection);
        self.work.tasks.push(Task::Take(task));
        Lazy::load(shape.clone(), selection)
    }

    /// Zeros of `shape`, with the `selection` added at `positions`.
    pub fn put(&mut self, mut selection: Lazy, axis: usize, positions: Lazy, shape: &Shape) -> Lazy {
        // The gradient of a sum of rows, such as a bag of words, is the same for each of them.
        let has_rows = are_shared(&positions, axis) && shape[axis + 1..].iter().product::<usize>() > 1;
        let innermost = (axis + selection.shape.len()).checked_sub(shape.len()).filter(|&last| {
            has_rows
                && last >= axis
                && self.limits.repeats_entries
                && selection.dtype != DType::I64
                && selection.shape[last] > 1
                && !selection.varies_along(last)
        });
        let repeats = innermost.map_or(1, |last| std::mem::replace(&mut selection.shape.0[last], 1));
        let selection = self.row_major(selection);
        let table = self.zeros(selection.dtype, shape, row_major(shape));
        let task = self.index_task(shape.clone(), axis, table.clone(), positions, &selection);
        self.work.tasks.push(Task::Put(IndexTask { repeats, ..task }));
        Lazy::load(shape.clone(), table)
    }

    pub fn search(&mut self, sorted: Lazy, values: Lazy, counts_equals: bool) -> Lazy {
        let (shape, whole) = (values.shape.clone(), sorted.shape.clone());
        let (table, found) = (self.access(sorted), self.fresh(DType::I64, &shape, row_major(&shape)));
        let (axis, positions) = (shape.len() - 1, self.access(values));
        let task = IndexTask {
            shape: whole,
            axis,
            count: shape[axis],
            table,
            positions,
            selection: flat(&found),
            repeats: 1,
        };
        self.work.tasks.push(Task::Search { task, counts_equals });
        Lazy::load(shape, found)
    }

    fn index_task(
        &mut self,
        shape: Shape,
        axis: usize,
        table: Access,
        mut positions: Lazy,
        selection: &Access,
    ) -> IndexTask {
        // Where each line has its own, the task checks them as it goes.
        if let Term::Apply(Func::Position(Among::Elements(len @ 1..)), args) = positions.root()
            && *len == shape[axis]
            && !are_shared(&positions, axis)
        {
            positions = positions.part(args[0]);
        }
        let count = positions.shape[axis];
        IndexTask {
            shape,
            axis,
            count,
            table,
            positions: self.access(positions),
            selection: flat(selection),
            repeats: 1,
        }
    }
}
