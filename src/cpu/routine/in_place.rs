//! Where a result can be written over the numbers that it is made from.

use itertools::Itertools;

use super::Routine;
use super::kernel::Kernel;
use crate::ir::task::Slots;

/// A result of fewer numbers is not worth finding a place for.
pub(super) const FEWEST: usize = 4096;

/// For each of a routine's slots, the first and the last kernel that touch it.
pub(super) struct Uses<'a> {
    kernels: &'a [Kernel],
    spans: Vec<Option<(usize, usize)>>,
}

impl<'a> Uses<'a> {
    pub fn of(routine: &Routine) -> Uses<'_> {
        Uses::by(&routine.kernels, &routine.slots)
    }

    pub fn by(kernels: &'a [Kernel], slots: &Slots) -> Uses<'a> {
        let mut spans = vec![None; slots.count()];
        for (time, kernel) in kernels.iter().enumerate() {
            for slot in kernel.slots() {
                spans[slot] = Some((spans[slot].map_or(time, |(first, _)| first), time));
            }
        }
        Uses { kernels, spans }
    }

    pub fn is_last(&self, slot: usize, time: usize) -> bool {
        self.spans[slot].is_some_and(|(_, last)| last == time)
    }

    /// Whether each element of slot `read` is read for the last time before that of `written` is written.
    pub fn allow_overwriting(&self, read: usize, written: usize) -> bool {
        match self.spans[read].zip(self.spans[written]) {
            Some(((_, time), (same, _))) if time == same => self.kernels[time].may_overwrite(read, written),
            Some(((_, last_read), (first_write, _))) => last_read < first_write,
            None => true,
        }
    }
}

/// For each large result, the input that it could take the place of. No two have the same.
pub(super) fn predecessors(routine: &Routine) -> Vec<Option<usize>> {
    let (uses, mut is_free) = (Uses::of(routine), vec![false; routine.slots.count()]);
    routine.inputs.iter().for_each(|input| is_free[input.slot] = true);
    let candidates = |written: usize| {
        let Some((time, _)) = uses.spans[written].filter(|_| routine.slots.len(written) >= FEWEST) else {
            return Vec::new();
        };
        let fits = |&read: &usize| {
            is_free[read]
                && routine.slots.dtype(read) == routine.slots.dtype(written)
                && uses.is_last(read, time)
                && uses.allow_overwriting(read, written)
        };
        match &routine.kernels[time] {
            Kernel::Loop(turns) => turns.start_of(written).into_iter().filter(fits).collect(),
            kernel => kernel.slots().into_iter().filter(fits).collect(),
        }
    };
    let all = routine.results.iter().map(|result| candidates(result.slot)).collect_vec();
    let mut chosen = vec![None; all.len()];
    // What a sweep writes last could replace any of its inputs, so it chooses last.
    for (index, own) in all.iter().enumerate().sorted_by_key(|(_, own)| own.len()) {
        chosen[index] = own.iter().copied().find(|&read| std::mem::take(&mut is_free[read]));
    }
    chosen
}
