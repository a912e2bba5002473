//! From tasks to the text of shaders.
//!
//! No kernel adds into a place that another thread may touch, and none cuts its work by the device that it runs on.
//! So a run repeats to the bit. No thread makes more than a few thousand turns of a loop, since drivers end those that do.

mod fold;
mod index;
mod overlap;
mod product;
mod random;
mod running;
mod shader;
mod sort;
mod sweep;
mod terms;

pub(super) use shader::{Kernel, words_of};

use super::device::Abilities;
use crate::error::{Error, Result};
use crate::ir::DType;
use crate::ir::task::{Access, Mode, Slots, SweepTask, Task, Term};
use crate::shape::{Shape, row_major};

/// The threads of a workgroup, which every device allows.
const THREADS: usize = 256;
/// About as many threads as a large device runs at once.
const BUSY: usize = 1 << 17;

/// The kernels of some tasks, in order.
pub(super) struct Kernels<'a> {
    pub abilities: Abilities,
    /// For each input, whether it is a number among a shader's words.
    pub is_number: &'a [bool],
    pub slots: &'a mut Slots,
    pub list: Vec<Kernel>,
}

impl Kernels<'_> {
    pub fn add(&mut self, task: Task) -> Result<()> {
        match task {
            Task::Sweep(sweep) => self.sweep(sweep),
            Task::Product(product) => self.product(&product),
            Task::Running(running) => self.running(&running),
            Task::Recurrence(recurrence) => self.recurrence(&recurrence),
            Task::Sort(sort) => self.sort(&sort),
            Task::Matrix(matrix) => Err(Error::new(
                matrix.op.name(),
                "factorisations and solvers do not run on a GPU",
                "bring the operands back with `to_cpu`",
            )),
            Task::Take(take) => self.take(&take),
            Task::Put(put) => self.put(&put),
            Task::Search { task, counts_equals } => self.search(&task, counts_equals),
            Task::Draw { draw, key, to } => self.draw(&draw, &key, &to),
            Task::Loop(_) => unreachable!("a loop is no kernel"),
        }
    }

    pub fn is_number(&self, slot: usize) -> bool {
        self.is_number.get(slot) == Some(&true)
    }

    /// A new slot.
    pub fn row_major(&mut self, dtype: DType, shape: &[usize]) -> Access {
        Access {
            slot: self.slots.add(dtype, shape.iter().product()),
            dtype,
            offset: 0,
            strides: row_major(shape),
        }
    }

    pub fn copy(&mut self, shape: &Shape, from: &Access, to: &Access) -> Result<()> {
        if shape.size() == 0 {
            return Ok(());
        }
        self.sweep(SweepTask::new(shape.clone(), vec![Term::Load(from.clone())], to.clone(), Mode::Store))
    }

    /// Refuses arithmetic in a type that the device can only store.
    fn computes(&self, op: &'static str, dtype: DType) -> Result<()> {
        if dtype != DType::F64 || self.abilities.has_f64 {
            return Ok(());
        }
        let help = "`cast` the operands to F32 first, or bring them back with `to_cpu`";
        Err(Error::new(op, "this GPU cannot compute in f64", help))
    }
}
