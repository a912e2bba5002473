//! A list of kernels with their memory planned: the safe way in to everything else here.
//!
//! Building a routine checks each access against its slot, and running one checks the inputs,
//! so the kernels need no bounds checks of their own.

mod datum;
mod kernel;
mod run;
mod workspace;

pub(crate) use datum::Datum;
pub(crate) use run::{Clocks, Feedback};

use super::Slots;
use super::drift::without_drift;
use super::memory::LINE;
use super::sweep::{FIRST_STREAM, LaneCall};
use super::task::{Access, Task};
use crate::op::DType;
use kernel::{Kernel, push_kernels};
use workspace::share_workspace;

/// Its workspace holds a table of pointers, a line for each input that may come as a number, the slots that are
/// neither inputs nor results, and the kernels' scratch.
///
/// The table is laid out like a sweep's base pointers, with a stream for each slot. So a sweep of one tile has no
/// setting up to do, and becomes bare calls of its lanes.
pub(crate) struct Routine {
    steps: Vec<Step>,
    /// Those of the sweeps that became calls.
    constants: Vec<u64>,
    inputs: Vec<Input>,
    results: Vec<Outcome>,
    /// Each slot in the workspace, with its offset.
    placed: Vec<(usize, usize)>,
    scratch_at: usize,
    workspace_bytes: usize,
    kernels: Vec<Kernel>,
    slots: Slots,
}

#[expect(clippy::large_enum_variant, reason = "a box would cost each call one more load")]
enum Step {
    Lane(LaneCall),
    Kernel(usize),
}

/// What a routine needs of an input that it reads.
#[derive(Clone, Copy)]
struct Input {
    slot: usize,
    dtype: DType,
    /// The first and the last element that are read.
    reach: (isize, isize),
    /// Where in the workspace it goes, if it comes as a number.
    line: usize,
}

/// A result. One of a single element is computed in the workspace, and given as a number.
#[derive(Clone, Copy)]
struct Outcome {
    slot: usize,
    dtype: DType,
    len: usize,
}

impl Routine {
    /// The first `inputs` slots are inputs. `results` are others, each named once.
    pub fn new(tasks: Vec<Task>, mut slots: Slots, inputs: usize, results: Vec<usize>) -> Routine {
        let mut reaches = vec![None; inputs];
        let mut kernels = Vec::with_capacity(tasks.len());
        for task in without_drift(tasks, &mut slots) {
            if check(&task, &slots, &mut reaches) {
                push_kernels(task, &mut slots, &mut kernels);
            }
        }
        let mut end = size_of::<*mut u8>() * (FIRST_STREAM + slots.count()).next_multiple_of(32);
        let input = |(slot, reach): (usize, Option<(isize, isize)>)| {
            let input = Input { slot, dtype: slots.0[slot].0, reach: reach?, line: end };
            end += if input.reach == (0, 0) { LINE } else { 0 };
            Some(input)
        };
        let read = reaches.into_iter().enumerate().filter_map(input).collect();
        let mut is_outside: Vec<bool> = (0..slots.count()).map(|slot| slot < inputs).collect();
        results.iter().for_each(|&slot| is_outside[slot] = slots.len(slot) != 1);
        let (placed, scratch_at) = share_workspace(&kernels, &slots, &results, |slot| !is_outside[slot], end);
        let is_somewhere = |&slot: &usize| is_outside[slot] || placed.iter().any(|(known, _)| *known == slot);
        assert!(results.iter().all(is_somewhere), "a kernel computes each result that is a number");
        let workspace_bytes =
            scratch_at.saturating_add(kernels.iter().map(Kernel::scratch_bytes).max().unwrap_or(0));
        let outcome = |slot: usize| Outcome { slot, dtype: slots.0[slot].0, len: slots.len(slot) };
        let (results, (steps, constants)) = (results.into_iter().map(outcome).collect(), steps_of(&kernels));
        Routine {
            steps,
            constants,
            inputs: read,
            results,
            placed,
            scratch_at,
            workspace_bytes,
            kernels,
            slots,
        }
    }

    /// Roughly the memory that keeping this routine costs.
    pub fn bytes(&self) -> usize {
        let tables = |kernel: &Kernel| match kernel {
            Kernel::Product(product) => product.table_bytes(),
            Kernel::Take(indexer) | Kernel::Put(indexer) => indexer.table_bytes(),
            _ => 0,
        };
        size_of_val(&self.steps[..]) + self.kernels.iter().map(|kernel| 2048 + tables(kernel)).sum::<usize>()
    }

    /// The memory that holds what kernels hand to each other, if all of it were alive at once.
    pub fn temporary_bytes(&self) -> usize {
        let slots = self.placed.iter().map(|(slot, _)| *slot);
        let temporaries = slots.filter(|&slot| self.results.iter().all(|result| result.slot != slot));
        temporaries.map(|slot| self.slots.len(slot) * self.slots.0[slot].0.bytes()).sum()
    }

    /// Whether each element of slot `read` is read for the last time before that of `written` is written.
    fn may_overwrite(&self, read: usize, written: usize) -> bool {
        let last_read = self.kernels.iter().rposition(|kernel| kernel.slots().contains(&read));
        let first_write = self.kernels.iter().position(|kernel| kernel.slots().contains(&written));
        match last_read.zip(first_write) {
            Some((time, same)) if time == same => {
                matches!(&self.kernels[time], Kernel::Sweep(sweep) if sweep.may_overwrite(read, written))
            }
            _ => last_read < first_write,
        }
    }
}

fn steps_of(kernels: &[Kernel]) -> (Vec<Step>, Vec<u64>) {
    let (mut steps, mut constants) = (Vec::with_capacity(kernels.len()), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        match kernel {
            Kernel::Sweep(sweep) if sweep.is_one_tile() => {
                steps.extend(sweep.lane_calls(&mut constants).map(Step::Lane))
            }
            _ => steps.push(Step::Kernel(index)),
        }
    }
    (steps, constants)
}

/// Asserts that `task` stays within its slots, notes what it reads of inputs, and says whether it has work to do.
fn check(task: &Task, slots: &Slots, inputs: &mut [Option<(isize, isize)>]) -> bool {
    let footprint = task.footprint();
    if footprint.iter().any(|(_, space)| space.contains(&0)) {
        return false;
    }
    for (access, space) in footprint {
        let (first, last) = access.reach(&space);
        assert_eq!(access.dtype, slots.0[access.slot].0, "a slot is accessed in its own type");
        match inputs.get_mut(access.slot) {
            Some(reach) => *reach = Some(reach.map_or((first, last), |(a, b)| (a.min(first), b.max(last)))),
            None => assert!(
                first >= 0 && last < slots.len(access.slot) as isize,
                "an access stays within its slot"
            ),
        }
    }
    let reads = task.reads();
    let is_private = |to: &&Access| to.slot >= inputs.len() && reads.iter().all(|from| from.slot != to.slot);
    assert!(task.writes().iter().all(is_private), "a task writes to no input, and to nothing that it reads");
    true
}
