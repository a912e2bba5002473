//! One task, ready to run.

use std::sync::Arc;

use smallvec::SmallVec;

use super::banded::Bands;
use super::turns::Turns;
use crate::cpu::index::Indexer;
use crate::cpu::lines::{Errand, Lines};
use crate::cpu::product::{self, Dots, Multiplier, Packing, Winograd};
use crate::cpu::sweep::{self, Sweep};
use crate::cpu::unrolled::{Interpreter, Program};
use crate::cpu::widen::widen;
use crate::cpu::{Pointers, put, random, recurrence, running, sort};
use crate::error::Result;
use crate::ir::task::{
    Access, IndexTask, LoopTask, MatrixTask, RecurrenceTask, RunningTask, Slots, SortTask, Task,
};
use crate::ir::{DType, Draw};

pub(super) enum Kernel {
    Sweep(Sweep),
    Product(Arc<Multiplier>),
    Pack(Packing),
    Dots(Box<Dots>),
    Winograd(Box<Winograd>),
    Running(RunningTask),
    Recurrence(RecurrenceTask),
    Sort(SortTask),
    Matrix(MatrixTask),
    Take(Indexer),
    Put(IndexTask),
    Lines(Box<Lines>),
    Draw(Arc<Draw>, [Access; 2], Access),
    Loop(Box<Turns>),
    Unrolled(Box<Interpreter>),
    Bands(Box<Bands>),
    #[cfg(feature = "native")]
    Native(Box<crate::cpu::native::Native>),
}

/// The kernels will run many times while a slot that `is_fixed` stays as it is.
pub(super) fn push_kernels(
    task: Task,
    slots: &mut Slots,
    is_fixed: &dyn Fn(usize) -> bool,
    kernels: &mut Vec<Kernel>,
) {
    match task {
        Task::Sweep(task) => kernels.extend(sweep::plan(task, slots).into_iter().map(Kernel::Sweep)),
        Task::Product(mut task) => {
            // A product widens one operand as it goes.
            if task.operands.iter().all(|operand| operand.dtype.is_half()) {
                let smaller = task.operands.iter_mut().min_by_key(|operand| operand.met_in(&task.space));
                let copy = widen(smaller.expect("there are two"), &task.space, DType::F32, slots);
                push_kernels(copy, slots, is_fixed, kernels);
            }
            if let Some(dots) = Dots::suiting(&task) {
                return kernels.push(Kernel::Dots(Box::new(dots)));
            }
            if let Some((before, winograd, after)) = Winograd::suiting(&task, slots) {
                before.into_iter().for_each(|copy| push_kernels(Task::Sweep(copy), slots, is_fixed, kernels));
                kernels.push(Kernel::Winograd(Box::new(winograd)));
                return after
                    .into_iter()
                    .for_each(|total| push_kernels(Task::Sweep(total), slots, is_fixed, kernels));
            }
            let (product, finish) = product::plan(&task, slots, is_fixed);
            let (packing, product) = Packing::before(product, slots);
            kernels.extend(packing.map(Kernel::Pack).into_iter().chain([Kernel::Product(product)]));
            kernels.extend(finish.into_iter().map(Kernel::Sweep));
        }
        Task::Running(task) => kernels.push(Kernel::Running(task)),
        Task::Recurrence(task) => kernels.push(Kernel::Recurrence(task)),
        Task::Sort(task) => kernels.push(Kernel::Sort(task)),
        Task::Matrix(task) => kernels.push(Kernel::Matrix(task)),
        Task::Take(task) if task.shares_positions() => kernels.push(Kernel::Take(Indexer::new(task))),
        Task::Put(task) if task.shares_positions() => kernels.push(Kernel::Put(task)),
        Task::Take(task) => kernels.push(Kernel::Lines(Lines::new(task, Errand::Take).into())),
        Task::Put(task) => kernels.push(Kernel::Lines(Lines::new(task, Errand::Put).into())),
        Task::Search { task, counts_equals } => {
            kernels.push(Kernel::Lines(Lines::new(task, Errand::Search { counts_equals }).into()))
        }
        Task::Draw { draw, key, to } => kernels.push(Kernel::Draw(draw, key, to)),
        Task::Loop(task) if let Some(kernel) = number_by_number(&task) => kernels.push(kernel),
        Task::Loop(task) => {
            let (ahead, turns) = Turns::new(*task, slots);
            kernels.extend(ahead.into_iter().map(Kernel::Pack).chain([Kernel::Loop(Box::new(turns))]));
        }
    }
}

fn number_by_number(task: &LoopTask) -> Option<Kernel> {
    Program::suits(task).then_some(())?;
    #[cfg(feature = "native")]
    if let Some(native) = crate::cpu::native::Native::of(&Program::of(task)) {
        return Some(Kernel::Native(Box::new(native)));
    }
    Interpreter::suits(&task.body).then_some(())?;
    Some(Kernel::Unrolled(Box::new(Interpreter::new(Program::of(task))?)))
}

impl Kernel {
    pub fn as_packing(&self) -> Option<&Packing> {
        if let Kernel::Pack(packing) = self { Some(packing) } else { None }
    }

    pub fn slots(&self) -> SmallVec<usize, 8> {
        match self {
            Kernel::Sweep(sweep) => sweep.slots().collect(),
            Kernel::Product(product) => product.slots().collect(),
            Kernel::Pack(packing) => [packing.from, packing.to].into(),
            Kernel::Dots(dots) => dots.slots().collect(),
            Kernel::Winograd(winograd) => winograd.slots().collect(),
            Kernel::Running(task) => [task.from.slot, task.to.slot].into(),
            Kernel::Recurrence(task) => [task.from.slot, task.factors.slot, task.to.slot].into(),
            Kernel::Sort(task) => [task.from.slot, task.to.slot].into(),
            Kernel::Matrix(task) => {
                task.args.iter().chain([&task.to]).map(|(access, _)| access.slot).collect()
            }
            Kernel::Take(Indexer { task, .. }) | Kernel::Put(task) => task.slots().into(),
            Kernel::Lines(lines) => lines.task.slots().into(),
            Kernel::Draw(_, key, to) => [key[0].slot, key[1].slot, to.slot].into(),
            Kernel::Loop(turns) => turns.slots().collect(),
            Kernel::Unrolled(unrolled) => unrolled.slots.iter().copied().collect(),
            Kernel::Bands(bands) => bands.slots().collect(),
            #[cfg(feature = "native")]
            Kernel::Native(native) => native.slots.iter().copied().collect(),
        }
    }

    /// Whether slot `written` could lie in the very memory of slot `read`, as far as this kernel goes.
    pub fn may_overwrite(&self, read: usize, written: usize) -> bool {
        match self {
            Kernel::Sweep(sweep) => sweep.may_overwrite(read, written),
            Kernel::Loop(turns) => turns.start_of(written) == Some(read),
            Kernel::Bands(bands) => bands.may_overwrite(read, written),
            _ => false,
        }
    }

    pub fn scratch_bytes(&self) -> usize {
        match self {
            Kernel::Sweep(sweep) => sweep.scratch_bytes(),
            Kernel::Product(product) => product.scratch_bytes(),
            Kernel::Loop(turns) => turns.scratch_bytes,
            Kernel::Unrolled(unrolled) => unrolled.scratch_bytes,
            #[cfg(feature = "native")]
            Kernel::Native(native) => native.scratch_bytes,
            Kernel::Running(_) | Kernel::Take(_) | Kernel::Put(_) | Kernel::Draw(..) => 0,
            Kernel::Pack(_) | Kernel::Dots(_) | Kernel::Winograd(_) | Kernel::Bands(_) => 0,
            Kernel::Recurrence(_) | Kernel::Sort(_) | Kernel::Matrix(_) | Kernel::Lines(_) => 0,
        }
    }

    /// Roughly the memory that keeping it costs.
    pub fn bytes(&self) -> usize {
        2048 + match self {
            Kernel::Product(product) => product.table_bytes(),
            Kernel::Take(indexer) => indexer.table_bytes(),
            Kernel::Loop(turns) => turns.body.bytes(),
            // There is a step for each register.
            Kernel::Unrolled(unrolled) => 4 * unrolled.scratch_bytes,
            Kernel::Bands(bands) => bands.bytes(),
            #[cfg(feature = "native")]
            Kernel::Native(_) => 64 << 10,
            Kernel::Sweep(_) | Kernel::Running(_) | Kernel::Put(_) | Kernel::Draw(..) => 0,
            Kernel::Pack(_) | Kernel::Dots(_) | Kernel::Winograd(_) => 0,
            Kernel::Recurrence(_) | Kernel::Sort(_) | Kernel::Matrix(_) | Kernel::Lines(_) => 0,
        }
    }

    /// # Safety
    /// Each slot must hold all that the kernel accesses, and one more vector; `scratch`, its `scratch_bytes`.
    pub unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Kernel::Sweep(sweep) => return sweep.run(slots, scratch),
                Kernel::Product(product) => return product.run(slots, scratch),
                Kernel::Pack(packing) => packing.run(slots),
                Kernel::Dots(dots) => dots.run(slots),
                Kernel::Winograd(winograd) => return winograd.run(slots),
                Kernel::Running(task) => return running::run(task, slots),
                Kernel::Recurrence(task) => return recurrence::run(task, slots),
                Kernel::Sort(task) => return sort::run(task, slots),
                #[cfg(feature = "linalg")]
                Kernel::Matrix(task) => return crate::cpu::linalg::run(task, slots),
                #[cfg(not(feature = "linalg"))]
                Kernel::Matrix(_) => unreachable!("only the feature `linalg` binds one"),
                Kernel::Put(task) => return put::run(task, slots),
                Kernel::Lines(lines) => return lines.run(slots),
                Kernel::Loop(turns) => return turns.run(slots, scratch),
                Kernel::Bands(bands) => return bands.run(slots),
                #[cfg(feature = "native")]
                Kernel::Native(native) => native.run(slots, scratch),
                Kernel::Unrolled(unrolled) => unrolled.run(slots, scratch),
                Kernel::Take(indexer) => match indexer.task.table.dtype {
                    DType::F32 => indexer.take::<f32>(slots),
                    DType::F64 | DType::I64 => indexer.take::<i64>(slots),
                    DType::BF16 => indexer.take_widened::<half::bf16>(slots),
                    DType::F16 => indexer.take_widened::<half::f16>(slots),
                },
                Kernel::Draw(draw, key, to) => random::run(draw, key, to, slots),
            }
        }
        Ok(())
    }
}
