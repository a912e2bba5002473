//! A loop on a few numbers, written out number by number. Calling an inner loop for each step would cost more than the step.
//!
//! `interpreter` runs what `writer` gives. With the feature `native`, machine code is made of it instead.

mod interpreter;
mod orders;
mod writer;

pub(super) use interpreter::Interpreter;

use crate::ir::task::{LoopTask, Mode, SweepTask, Task, Term, Work};
use crate::ir::{DType, Func, Scalar};

/// With more numbers in a sweep, vector instructions win.
const WIDEST_SWEEP: usize = 24;
/// More would take longer to prepare than most loops to run.
const MOST_STEPS: usize = 4000;
/// The most bytes of an inner loop's stacks.
const LARGEST_STACK: usize = 4096;

/// It holds a number or an address. Only a loop's states and moving addresses are set in more than one place.
pub(super) type Register = usize;

/// So many bytes after the address in a register.
pub(super) type Address = (Register, isize);

/// What a register holds when the program starts.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Unset(DType),
    UnsetAddress,
    Number(Scalar),
    /// The address of a slot.
    Slot(usize),
    /// That of scratch memory.
    Scratch,
}

pub(super) enum Step {
    Apply {
        to: Register,
        func: Func,
        args: [Register; 3],
    },
    Copy {
        to: Register,
        from: Register,
    },
    Load {
        to: Register,
        from: Address,
    },
    Store {
        to: Address,
        from: Register,
    },
    Point {
        to: Register,
        at: Address,
    },
    /// It ends early once `goes_on` is 0.
    Loop {
        turns: usize,
        goes_on: Option<Register>,
        body: Vec<Step>,
    },
}

pub(super) struct Program {
    pub registers: Vec<Start>,
    pub steps: Vec<Step>,
    pub scratch_bytes: usize,
    pub slots: Vec<usize>,
}

impl Program {
    /// Whether a loop is small enough to be written out, and is made of floats.
    pub fn suits(task: &LoopTask) -> bool {
        steps_in(&task.body).is_some()
    }

    /// A loop that it `suits`.
    pub fn of(task: &LoopTask) -> Program {
        writer::written_out(task)
    }

    /// The type of a register that holds a number.
    pub fn dtype(registers: &[Start], register: Register) -> DType {
        match registers[register] {
            Start::Unset(dtype) => dtype,
            Start::Number(number) => number.kind.stored(),
            Start::UnsetAddress | Start::Slot(_) | Start::Scratch => unreachable!("it holds an address"),
        }
    }
}

/// Whether it can be applied to this type here, where nothing can fail.
fn is_known(func: &Func, dtype: DType) -> bool {
    match func {
        Func::Cast(kind) => matches!(kind.stored(), DType::F32 | DType::F64),
        _ => dtype != DType::I64 && func.on_floats([Scalar::ZERO; 3]).is_some(),
    }
}

fn can_be_written_out(sweep: &SweepTask) -> bool {
    let types = sweep.types();
    let is_known = |term: &Term| match term {
        Term::Apply(func, args) => is_known(func, types[args[0]]),
        Term::Across(how, arg) => is_known(&how.func(), types[*arg]),
        Term::Load(_) | Term::Number(_) => true,
    };
    let are_plain = sweep.writes.iter().all(|write| {
        types[write.term] == write.to.dtype && (write.mode == Mode::Store || write.to.dtype != DType::I64)
    });
    sweep.space.size() <= WIDEST_SWEEP && are_plain && sweep.terms.iter().all(is_known)
}

/// How many steps on single numbers some work is, if it can be written out.
fn steps_in(work: &Work) -> Option<usize> {
    let of_task = |task: &Task| match task {
        _ if task.is_idle()
            || task.reads().iter().chain(&task.writes()).any(|access| access.dtype.is_half()) =>
        {
            None
        }
        Task::Sweep(sweep) => can_be_written_out(sweep).then(|| sweep.space.size() * sweep.terms.len()),
        Task::Loop(inner) => steps_in(&inner.body),
        _ => None,
    };
    let steps = work.tasks.iter().map(of_task).sum::<Option<usize>>()?;
    let are_small = (work.inputs..work.slots.count()).all(|slot| work.slots.bytes(slot) <= LARGEST_STACK);
    let is_written = |slot: &usize| work.slots.len(*slot) > 0;
    (steps <= MOST_STEPS && are_small && work.results.iter().all(is_written)).then_some(steps)
}
