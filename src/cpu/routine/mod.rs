//! A list of kernels with their memory planned: the safe way in to everything else here.
//!
//! Building a routine verifies its work, and running one checks the inputs,
//! so the kernels need no bounds checks of their own.

mod banded;
mod datum;
mod in_place;
mod kernel;
mod run;
mod turns;
mod workspace;

pub(crate) use datum::Datum;
pub(crate) use run::Finished;

use std::sync::OnceLock;

use super::bands::{Stage, in_bands};
use super::drift::without_drift;
use super::early::with_results_early;
use super::memory::LINE;
use super::product::{MOST_PACKED, Packing};
use super::sweep::{FIRST_STREAM, InnerCall};
use crate::ir::DType;
use crate::ir::task::{Slots, Work};
use banded::Bands;
use kernel::{Kernel, push_kernels};
use workspace::share_workspace;

/// Its workspace holds a table of pointers, a line for each input that may come as a number, the slots that are
/// neither inputs nor results, and the kernels' scratch.
///
/// The table is laid out like a sweep's base pointers, with a stream for each slot. So a sweep of one tile has no
/// setting up to do, and becomes bare calls of its inner loops.
pub(crate) struct Routine {
    calls: Vec<Call>,
    /// Those of the sweeps that became calls.
    constants: Vec<u64>,
    inputs: Vec<InputSlot>,
    results: Vec<ResultSlot>,
    /// Each slot in the workspace, with its offset.
    placed: Vec<(usize, usize)>,
    scratch_at: usize,
    workspace_bytes: usize,
    kernels: Vec<Kernel>,
    slots: Slots,
    /// For each result, the input that it may overwrite. Few routines are ever asked.
    predecessors: OnceLock<Vec<Option<usize>>>,
}

#[allow(clippy::large_enum_variant, reason = "a box would cost each call one more load")]
enum Call {
    Inner(InnerCall),
    Kernel(usize),
}

/// What a routine needs of an input that it reads.
#[derive(Clone, Copy)]
struct InputSlot {
    slot: usize,
    dtype: DType,
    /// The first and the last element that are read.
    reach: (isize, isize),
    /// Where in the workspace it goes, if it comes as a number.
    line: usize,
}

/// A result. One of a single element is computed in the workspace, and given as a number.
#[derive(Clone, Copy)]
struct ResultSlot {
    slot: usize,
    dtype: DType,
    len: usize,
}

impl Routine {
    pub fn new(work: Work) -> Routine {
        Routine::of_turn(work, &|_| false).1
    }

    /// For work that runs again and again. What it would pack each time of an input that `is_fixed`, it hands to its
    /// caller, who must pack that first, and point the slot at the copy.
    fn of_turn(mut work: Work, is_fixed: &dyn Fn(usize) -> bool) -> (Vec<Packing>, Routine) {
        work.tasks = without_drift(work.tasks, &mut work.slots);
        work.tasks = with_results_early(work.tasks, &work.slots, &work.results);
        Routine::planned(work, true, is_fixed)
    }

    /// Likewise for one band, which one thread runs.
    fn of_band(work: Work, is_fixed: &dyn Fn(usize) -> bool) -> (Vec<Packing>, Routine) {
        Routine::planned(work, false, is_fixed)
    }

    fn planned(work: Work, is_shared: bool, is_fixed: &dyn Fn(usize) -> bool) -> (Vec<Packing>, Routine) {
        let reaches = work.verify();
        let Work { mut tasks, mut slots, inputs, results } = work;
        let mut kernels = Vec::with_capacity(tasks.len());
        tasks.retain(|task| !task.is_idle());
        let mut packed = 0;
        for stage in in_bands(tasks, &mut slots, &results, is_shared) {
            let (before, may_pack) = (kernels.len(), |slot: usize| packed < MOST_PACKED && is_fixed(slot));
            match stage {
                Stage::Whole(task) => push_kernels(task, &mut slots, &may_pack, &mut kernels),
                Stage::Banded(banded) => {
                    let (ahead, bands) = Bands::new(banded, &mut slots);
                    kernels
                        .extend(ahead.into_iter().map(Kernel::Pack).chain([Kernel::Bands(Box::new(bands))]));
                }
            }
            packed += kernels[before..]
                .iter()
                .filter_map(Kernel::as_packing)
                .map(|packing| slots.len(packing.to))
                .sum::<usize>();
        }
        let ahead: Vec<Packing> = kernels
            .extract_if(.., |kernel| kernel.as_packing().is_some_and(|packing| is_fixed(packing.from)))
            .filter_map(|kernel| if let Kernel::Pack(packing) = kernel { Some(packing) } else { None })
            .collect();
        let mut end = size_of::<*mut u8>() * (FIRST_STREAM + slots.count()).next_multiple_of(32);
        let input = |(slot, reach): (usize, Option<(isize, isize)>)| {
            let input = InputSlot { slot, dtype: slots.dtype(slot), reach: reach?, line: end };
            end += if input.reach == (0, 0) { LINE } else { 0 };
            Some(input)
        };
        let read = reaches.into_iter().enumerate().filter_map(input).collect();
        let mut is_outside: Vec<bool> = (0..slots.count()).map(|slot| slot < inputs).collect();
        results.iter().for_each(|&slot| is_outside[slot] = slots.len(slot) != 1);
        ahead.iter().for_each(|packing| is_outside[packing.to] = true);
        let (placed, scratch_at) = share_workspace(&kernels, &slots, &results, |slot| !is_outside[slot], end);
        let workspace_bytes =
            scratch_at.saturating_add(kernels.iter().map(Kernel::scratch_bytes).max().unwrap_or(0));
        let result = |slot: usize| ResultSlot { slot, dtype: slots.dtype(slot), len: slots.len(slot) };
        let (results, (calls, constants)) = (results.into_iter().map(result).collect(), calls_of(&kernels));
        let routine = Routine {
            calls,
            constants,
            inputs: read,
            results,
            placed,
            scratch_at,
            workspace_bytes,
            kernels,
            slots,
            predecessors: OnceLock::new(),
        };
        (ahead, routine)
    }

    /// The outer slot for a copy that this routine needs. `packing` reads an outer slot by now, and joins `ahead` unless
    /// one there makes the same copy.
    fn outer_copy(&self, mut packing: Packing, ahead: &mut Vec<Packing>, outer: &mut Slots) -> usize {
        if let Some(known) = ahead.iter().find(|known| known.is_like(&packing)) {
            return known.to;
        }
        packing.to = outer.add(self.slots.dtype(packing.to), self.slots.len(packing.to));
        ahead.push_mut(packing).to
    }

    /// Roughly the memory that keeping this routine costs.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.calls[..]) + self.kernels.iter().map(Kernel::bytes).sum::<usize>()
    }
}

fn calls_of(kernels: &[Kernel]) -> (Vec<Call>, Vec<u64>) {
    let (mut calls, mut constants) = (Vec::with_capacity(kernels.len()), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        match kernel {
            Kernel::Sweep(sweep) if sweep.is_one_tile() => {
                calls.extend(sweep.inner_calls(&mut constants).map(Call::Inner))
            }
            _ => calls.push(Call::Kernel(index)),
        }
    }
    (calls, constants)
}
