//! Joins tasks that can share a pass over memory, and drops what nobody reads any more.

use itertools::Itertools;

use super::Limits;
use super::finish::finish_products;
use super::lazy::{cost_of, intern};
use super::sums::MOST_WRITTEN_OUT;
use crate::ir::task::{Access, LONGEST_ROW, Mode, Slots, SweepTask, Task, Term, Work, Write};

/// How far back a sweep looks for one to join, so that planning stays linear.
const LOOK_BACK: usize = 32;
const MOST_TERMS: usize = 256;
/// A large sweep does not move ahead of so many multiplications for each of its numbers, only to share a load.
/// That would save little time, and its results would wait in memory.
const FAR: usize = 512;
const LARGE: usize = 1 << 16;

pub(super) fn fuse(mut work: Work, limits: Limits) -> Work {
    let Work { tasks, slots, results, .. } = &mut work;
    if tasks.len() > 1 {
        let finished = finish_products(std::mem::take(tasks), slots, results);
        *tasks = drop_unread(merge_sweeps(finished, slots, limits), slots, results);
    }
    work
}

/// Moves each sweep into an earlier one over the same space that touches the same memory.
fn merge_sweeps(tasks: Vec<Task>, slots: &Slots, limits: Limits) -> Vec<Task> {
    let (mut merged, mut last_writer) = (Vec::<Task>::new(), vec![None::<usize>; slots.count()]);
    for mut task in tasks {
        let mut home = merged.len();
        if let Task::Sweep(guest) = &mut task {
            guest.sort_axes();
            // It may join the last task that it reads from, but must follow one that writes where it does.
            let sources = guest.loads().filter_map(|load| last_writer[load.slot]);
            let rivals =
                guest.writes.iter().filter_map(|write| last_writer[write.to.slot]).map(|index| index + 1);
            let earliest = sources.chain(rivals).fold(merged.len().saturating_sub(LOOK_BACK), usize::max);
            let mut between = 0usize;
            let joined = (earliest..merged.len()).rev().find_map(|index| match &merged[index] {
                Task::Product(product) => {
                    between = between.saturating_add(product.space.size());
                    None
                }
                Task::Sweep(host) => {
                    let is_far = guest.space.size() >= LARGE && between / FAR > guest.space.size();
                    let with = |guest: &SweepTask| join(host, guest, is_far, limits);
                    Some((index, with(guest).or_else(|| with(&unrolled(host, guest)?))?))
                }
                _ => None,
            });
            if let Some((index, sweep)) = joined {
                (home, merged[index]) = (index, Task::Sweep(sweep));
            }
        }
        task.writes().iter().for_each(|write| last_writer[write.slot] = Some(home));
        if home == merged.len() {
            merged.push(task);
        }
    }
    merged
}

/// The guest over the host's space, if it spreads each of the host's results over a few places, as the gradient of
/// pooling does. It then has a write for each of those places.
fn unrolled(host: &SweepTask, guest: &SweepTask) -> Option<SweepTask> {
    let [Write { term, to, mode: Mode::Store }] = &guest.writes[..] else { return None };
    let spread = guest.loads().find(|load| host.writes.iter().any(|write| write.to.slot == load.slot))?;
    let kept: Vec<usize> = (0..guest.space.len()).filter(|&axis| spread.strides[axis] != 0).collect();
    let (is_spread, copies) =
        (|axis: usize| spread.strides[axis] == 0, guest.space.size() / host.space.size().max(1));
    let fills_vectors = kept.last().is_some_and(|&col| to.strides[col] == 1);
    let fits = kept.iter().map(|&axis| &guest.space[axis]).eq(&host.space[..]) && !guest.whole_rows;
    if !(fits && fills_vectors && (2..=MOST_WRITTEN_OUT).contains(&copies)) {
        return None;
    }
    let mut all = SweepTask { terms: Vec::new(), writes: Vec::new(), ..guest.clone() };
    let places = (0..guest.space.len()).map(|axis| 0..if is_spread(axis) { guest.space[axis] } else { 1 });
    for place in places.multi_cartesian_product() {
        let at = |access: &Access| {
            let offset = place.iter().zip(&access.strides).map(|(&index, stride)| index as isize * stride);
            Access { offset: access.offset + offset.sum::<isize>(), ..access.clone() }
        };
        let mut moved = Vec::with_capacity(guest.terms.len());
        for term in &guest.terms {
            let term = term.as_load().map_or_else(|| term.renumbered(&moved), |load| Term::Load(at(load)));
            moved.push(intern(&mut all.terms, term));
        }
        all.writes.push(Write { term: moved[*term], to: at(to), mode: Mode::Store });
    }
    all.reorder(&kept);
    Some(all)
}

/// One sweep that does the work of both. What the guest would read of the host's results, it takes from the tile.
fn join(host: &SweepTask, guest: &SweepTask, is_far: bool, limits: Limits) -> Option<SweepTask> {
    let is_row_summary = host.space.split_last().is_some_and(|(_, rows)| *rows == *guest.space)
        && guest.writes.iter().all(|write| write.mode == Mode::Store);
    if !is_row_summary && host.space != guest.space {
        return None;
    }
    let fits = host.accesses().count() + guest.accesses().count() <= limits.accesses
        && host.terms.len() + guest.terms.len() <= MOST_TERMS;
    let reads_result = guest.loads().any(|load| host.writes.iter().any(|write| write.to.slot == load.slot));
    let shares_load =
        || host.space.is_empty() || guest.loads().any(|load| host.loads().any(|known| known == load));
    if !fits || !(reads_result || !is_row_summary && !is_far && shares_load()) {
        return None;
    }
    let (mut both, mut guest) = (host.clone(), guest.clone());
    if is_row_summary {
        guest.accesses_mut().for_each(|access| access.strides.push(0));
        both.whole_rows = true;
    }
    let mut moved = Vec::with_capacity(guest.terms.len());
    for term in &guest.terms {
        let written =
            term.as_load().and_then(|load| host.writes.iter().position(|write| write.to.slot == load.slot));
        moved.push(match written {
            None => intern(&mut both.terms, term.renumbered(&moved)),
            Some(index) => hand_on(&mut both, index, term.as_load()?)?,
        });
    }
    both.writes.extend(guest.writes.into_iter().map(|write| Write { term: moved[write.term], ..write }));
    let rows_fit = !both.whole_rows || both.space[both.space.len() - 1] <= LONGEST_ROW;
    (rows_fit && folded_cost(&both) <= limits.cost).then_some(both)
}

fn folded_cost(sweep: &SweepTask) -> usize {
    let across = sweep.terms.iter().filter(|term| matches!(term, Term::Across(..))).count();
    cost_of(&sweep.terms)
        * (1 + across + sweep.writes.iter().filter(|write| write.mode != Mode::Store).count())
}

/// The term that holds what `load` would read of one of the sweep's writes, if a tile has all of it.
fn hand_on(sweep: &mut SweepTask, index: usize, load: &Access) -> Option<usize> {
    let Write { term, to, mode } = sweep.writes[index].clone();
    match (mode, to.strides.split_last()) {
        _ if to != *load => None,
        (Mode::Store, _) => Some(term),
        (Mode::Fold(how), Some((0, rows))) if !rows.contains(&0) => {
            let term = intern(&mut sweep.terms, Term::Across(how, term));
            (sweep.writes[index], sweep.whole_rows) = (Write { term, to, mode: Mode::Store }, true);
            Some(term)
        }
        _ => None,
    }
}

fn drop_unread(mut tasks: Vec<Task>, slots: &Slots, results: &[usize]) -> Vec<Task> {
    let mut is_read = vec![false; slots.count()];
    results.iter().for_each(|&slot| is_read[slot] = true);
    tasks.reverse();
    tasks.retain_mut(|task| {
        if let Task::Sweep(sweep) = task {
            sweep.writes.retain(|write| is_read[write.to.slot]);
        }
        let is_needed = task.writes().iter().any(|write| is_read[write.slot]);
        task.reads().iter().for_each(|read| is_read[read.slot] |= is_needed);
        is_needed
    });
    tasks.reverse();
    tasks
}
