//! Runs a stretch of tasks on one band of their rows at a time, so that what lies between them stays in a cache.
//!
//! A band may be some rows of a batch, some heads of an attention, or any other axis along which each place needs only
//! its own numbers. Nothing here knows what the tasks compute. Threads take whole bands, and meet once for a stretch.
//! What is summed over all rows, such as a weight's gradient, is summed by a fixed number of parts, and then over those.

mod body;
mod cut;
mod gain;
mod rows;
mod stretch;
mod turns;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::caches::CACHES;
use crate::ir::task::{Mode, Slots, Task, Work};
use body::Outside;
pub(super) use body::Window;
use cut::{Cut, space_of};
use stretch::{Role, Stretch, Turn, accesses_of};
use turns::loop_in_bands;

/// The fewest cycles that are worth a stretch.
const LEAST_GAIN: f64 = 30_000.0;
const MOST_PARTS: usize = 32;
/// For each task, how many may be looked at in vain. That keeps planning linear.
const EFFORT: usize = 64;

/// A stretch, ready to be made a kernel.
pub(super) struct Banded {
    pub count: usize,
    pub bands: usize,
    pub parts: usize,
    /// For the narrower bands, and for those with one place more if there are any.
    pub bodies: Vec<(Work, Vec<Window>)>,
}

#[allow(clippy::large_enum_variant, reason = "nearly all are whole")]
pub(super) enum Stage {
    Whole(Task),
    Banded(Banded),
}

/// The same work, with its loops and stretches of it in bands. It `is_shared` among threads, unless it is itself one
/// band's.
pub(super) fn in_bands(
    tasks: Vec<Task>,
    slots: &mut Slots,
    results: &[usize],
    is_shared: bool,
) -> Vec<Stage> {
    let mut stages = Vec::with_capacity(tasks.len());
    for stage in stretches_in_bands(tasks, slots, results, is_shared) {
        match &stage {
            Stage::Whole(Task::Loop(looped)) if is_shared && let Some(cut) = loop_in_bands(looped, slots) => {
                stages.extend(cut)
            }
            _ => stages.push(stage),
        }
    }
    stages
}

fn stretches_in_bands(tasks: Vec<Task>, slots: &mut Slots, results: &[usize], is_shared: bool) -> Vec<Stage> {
    if tasks.len() < 2 || !tasks.iter().any(is_large) {
        return tasks.into_iter().map(Stage::Whole).collect();
    }
    let mut users = vec![0; slots.count()];
    tasks
        .iter()
        .flat_map(accesses_of)
        .map(|access| access.slot)
        .chain(results.iter().copied())
        .for_each(|slot| users[slot] += 1);
    // Runs of tasks that are still to be looked through, with the stretches between them. The last comes first.
    let is_result: FxHashSet<usize> = results.iter().copied().collect();
    let mut effort = EFFORT * (tasks.len() + 500);
    let (mut stages, mut left) = (Vec::new(), vec![Err(tasks)]);
    while let Some(next) = left.pop() {
        let tasks = match next {
            Ok(stage) => {
                stages.push(stage);
                continue;
            }
            Err(tasks) => tasks,
        };
        let mut seeds =
            (0..tasks.len()).filter(|&seed| is_large(&tasks[seed]) && !tasks[seed].reads().is_empty());
        let Some((seed, (stretch, bands))) = seeds.find_map(|seed| {
            Some((
                seed,
                best_from(
                    &tasks,
                    seed,
                    is_shared,
                    &|slot| users[slot] == 2 && is_result.contains(&slot),
                    &mut effort,
                )?,
            ))
        }) else {
            stages.extend(tasks.into_iter().map(Stage::Whole));
            continue;
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        // What follows its last task stays behind it, together: that may be another stretch.
        let turns =
            &stretch.turns[..=stretch.turns.iter().rposition(|&turn| turn == Turn::Within).unwrap_or(0)];
        for (index, task) in tasks.into_iter().enumerate() {
            match index.checked_sub(stretch.first).map_or(Some(&Turn::Before), |own| turns.get(own)) {
                Some(Turn::Before) if index < seed => stages.push(Stage::Whole(task)),
                Some(Turn::Before) => before.push(task),
                Some(Turn::Within) => {}
                Some(Turn::After) | None => after.push(task),
            }
        }
        left.push(Err(after));
        left.extend(stretch.banded(bands, slots, &users, is_shared).into_iter().rev().map(Ok));
        left.push(Err(before));
    }
    stages
}

/// Whether a task writes enough to crowd a core's own cache, or reads enough to crowd the shared one.
fn is_large(task: &Task) -> bool {
    let Some((space, write)) = space_of(task).zip(task.writes().first().copied()) else { return false };
    write.met_in(space) * write.dtype.bytes() >= CACHES.own / 2
        || matches!(task, Task::Sweep(_)) && space.size() >= CACHES.shared / 2
}

/// The stretch from `seed` that gains the most, with its number of bands. The search uses up `effort`.
fn best_from(
    tasks: &[Task],
    seed: usize,
    is_shared: bool,
    is_last_use: &dyn Fn(usize) -> bool,
    effort: &mut usize,
) -> Option<(Stretch, usize)> {
    if *effort == 0 {
        return None;
    }
    let mut looked_at = 0;
    let slot = tasks[seed].writes()[0].slot;
    // Any axis of a task that touches the slot may be the one, and so may several together.
    let mut cuts = Vec::new();
    for (task, space) in tasks[seed..].iter().take(16).filter_map(|task| Some((task, space_of(task)?))) {
        for access in accesses_of(task).filter(|access| access.slot == slot) {
            let own = (0..space.len())
                .filter_map(|axis| Cut::made_by(access, space, axis))
                .filter(|cut| cut.count > 1)
                .collect_vec();
            let pairs =
                own.iter().cartesian_product(&own).filter(|(inner, outer)| inner.period() == outer.stride);
            cuts.extend(
                pairs
                    .map(|(inner, outer)| Cut { stride: inner.stride, count: inner.count * outer.count })
                    .chain(own.iter().copied()),
            );
        }
    }
    let stretches = cuts
        .into_iter()
        .unique()
        .cartesian_product([usize::MAX, CACHES.own / 4])
        .filter_map(|(cut, most)| Stretch::from(tasks, seed, cut, most, is_last_use))
        .inspect(|stretch| looked_at += stretch.first + stretch.turns.len() - seed);
    let gains = stretches.filter(|stretch| stretch.tasks.len() > 1).filter_map(|stretch| {
        let (bands, gain) = stretch.best_bands(if is_shared { 2 } else { 1 })?;
        (gain > LEAST_GAIN).then_some((stretch, bands, gain))
    });
    let best = gains.max_by(|a, b| a.2.total_cmp(&b.2)).map(|(stretch, bands, _)| (stretch, bands));
    let served = best.as_ref().map_or(0, |(stretch, _)| EFFORT / 2 * stretch.tasks.len());
    *effort = (*effort + served).saturating_sub(looked_at);
    best
}

impl Stretch {
    /// The stretch as a stage, and then the sweeps that finish its sums. `users` counts all accesses to each slot.
    fn banded(&self, bands: usize, slots: &mut Slots, users: &[usize], is_shared: bool) -> Vec<Stage> {
        let is_summed = |slot: &usize| self.roles[slot] == Role::Summed;
        let summed = self.roles.keys().copied().filter(is_summed).sorted().collect_vec();
        let [summed_bytes, cut_bytes] = [true, false].map(|kind| {
            self.roles
                .keys()
                .filter(|slot| is_summed(slot) == kind)
                .map(|&slot| slots.bytes(slot))
                .sum::<usize>()
        });
        // Each part has sums of its own, which must stay small beside the work.
        let afforded = (cut_bytes / 16 / summed_bytes.max(1)).clamp(2, MOST_PARTS);
        let parts = if is_shared { 1 << afforded.min(bands).ilog2() } else { 1 };
        let room = |&slot: &usize| {
            let apart = slots.len(slot).next_multiple_of(16);
            (slot, (slots.add(slots.dtype(slot), parts * apart), apart))
        };
        let sums: FxHashMap<_, _> = summed.iter().map(room).collect();
        let within = self.tasks.iter().flat_map(accesses_of).counts_by(|access| access.slot);
        let outside = Outside { slots, needs: &|slot| users[slot] > within[&slot], sums: &sums };
        let widths = [self.count / bands, self.count.div_ceil(bands)];
        let bodies = widths.into_iter().dedup().map(|places| self.body(places, &outside)).collect();
        let added_to = |task: &Task| match task {
            Task::Sweep(sweep) => sweep
                .writes
                .iter()
                .filter(|write| write.mode == Mode::AddInto)
                .map(|write| write.to.slot)
                .collect(),
            Task::Product(product) if product.add_into => vec![product.to.slot],
            _ => Vec::new(),
        };
        let adds: FxHashSet<usize> = self.tasks.iter().flat_map(added_to).collect();
        let totals = summed.iter().map(|slot| {
            Stage::Whole(Task::Sweep(body::total(*slot, sums[slot], adds.contains(slot), slots)))
        });
        [Stage::Banded(Banded { count: self.count, bands, parts, bodies })]
            .into_iter()
            .chain(totals)
            .collect()
    }
}
