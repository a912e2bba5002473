//! The steps that need whole rows or matrices in memory, and so fuse with nothing.

use super::lazy::Lazy;
use super::lower::{Lowering, flat};
use crate::ir::task::{MatrixTask, RecurrenceTask, SortTask, Task};
use crate::ir::{MatrixOp, Sorting, Type};
use crate::shape::{column_major, row_major};

impl Lowering {
    pub fn recurrence(&mut self, start: u8, from: Lazy, factors: Lazy) -> Lazy {
        let space = from.shape.clone();
        let to = self.fresh(from.dtype, &space, row_major(&space));
        let (from, factors, result) =
            (self.access(from), self.access(factors), Lazy::load(space.clone(), to.clone()));
        self.work.tasks.push(Task::Recurrence(RecurrenceTask { space, start, from, factors, to }));
        result
    }

    pub fn sort(&mut self, how: Sorting, value: Lazy, Type { kind, shape }: &Type) -> Lazy {
        if !how.positions && !value.varies_along(shape.len() - 1) {
            return value;
        }
        let (rows, len) = (shape.size() / how.count, value.shape[shape.len() - 1]);
        let (from, to) = (flat(&self.row_major(value)), self.fresh(kind.stored(), shape, row_major(shape)));
        self.work.tasks.push(Task::Sort(SortTask { how, rows, len, from, to: flat(&to) }));
        Lazy::load(shape.clone(), to)
    }

    pub fn matrix(&mut self, op: MatrixOp, mut args: Vec<Lazy>, Type { kind, shape }: &Type) -> Lazy {
        if let MatrixOp::Solve { .. } = op {
            // The factors take the place of `a`.
            args.swap_remove(0);
        }
        let stored = |arg: Lazy| {
            let shape = arg.shape.clone();
            (self.access(arg), shape)
        };
        let args = args.into_iter().map(stored).collect();
        let to = self.fresh(kind.stored(), shape, column_major(shape));
        self.work.tasks.push(Task::Matrix(MatrixTask { op, args, to: (to.clone(), shape.clone()) }));
        Lazy::load(shape.clone(), to)
    }
}
