//! Finishes each large result as soon as it can be.
//!
//! A step of a descent is recorded as all of its gradients, and then all of its updates. Updating each parameter at once
//! frees its gradient for the next one, and finds it still in a cache.

use itertools::Itertools;

use crate::ir::task::{Access, Slots, Task};

/// The fewest numbers in a result that is worth moving.
const LARGE: usize = 1 << 14;

pub(super) fn with_results_early(tasks: Vec<Task>, slots: &Slots, results: &[usize]) -> Vec<Task> {
    if tasks.len() < 3 || results.iter().all(|&slot| slots.len(slot) < LARGE) {
        return tasks;
    }
    let mut is_large_result = vec![false; slots.count()];
    results.iter().for_each(|&slot| is_large_result[slot] = slots.len(slot) >= LARGE);
    // For each slot, the latest turn of a task that has written it, and of one that has touched it.
    let (mut written, mut touched) = (vec![0; slots.count()], vec![0; slots.count()]);
    let turn_of = |(index, task): (usize, &Task)| {
        let (reads, writes) = (task.reads(), task.writes());
        let turn = match task {
            // Single numbers, such as a learning rate, go first so that nothing waits for them.
            Task::Sweep(sweep)
                if sweep.space.size() == 1
                    || sweep.space.size() >= LARGE
                        && writes.iter().all(|write| is_large_result[write.slot]) =>
            {
                // What it may overwrite must have been read by all others.
                let is_whole = |read: &Access| read.met_in(&sweep.space) >= LARGE;
                let waits = reads
                    .iter()
                    .map(|read| if is_whole(read) { touched[read.slot] } else { written[read.slot] });
                waits.chain(writes.iter().map(|write| touched[write.slot])).fold(0, usize::max)
            }
            _ => index,
        };
        writes.iter().for_each(|write| written[write.slot] = turn.max(written[write.slot]));
        reads.iter().chain(&writes).for_each(|access| touched[access.slot] = turn.max(touched[access.slot]));
        turn
    };
    let turns = tasks.iter().enumerate().map(turn_of).collect_vec();
    if turns.is_sorted() {
        return tasks;
    }
    // The sort is stable, so a task stays behind those whose turn it shares.
    turns.into_iter().zip(tasks).sorted_by_key(|(turn, _)| *turn).map(|(_, task)| task).collect()
}
