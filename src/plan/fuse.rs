//! Joins tasks that can share a pass over memory, and drops what nobody reads any more.

use itertools::Itertools;

use super::Limits;
use super::lazy::{Lazy, cost_of, intern};
use super::sums::MOST_WRITTEN_OUT;
use crate::ir::Func;
use crate::ir::task::{Access, LONGEST_ROW, Mode, ProductTask, Slots, SweepTask, Task, Term, Work, Write};
use crate::shape::{Strides, separates};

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

/// Lets a product add the bias and rectify before it stores, where a sweep would do only that.
fn finish_products(tasks: Vec<Task>, slots: &Slots, results: &[usize]) -> Vec<Task> {
    let mut readers = vec![0; slots.count()];
    let reads = tasks.iter().flat_map(Task::reads).map(|read| read.slot);
    reads.chain(results.iter().copied()).for_each(|slot| readers[slot] += 1);
    let (mut done, mut product_in) = (Vec::<Option<Task>>::new(), vec![None; slots.count()]);
    let mut written_at = vec![0; slots.count()];
    for mut task in tasks {
        if let Task::Sweep(sweep) = &task {
            let finished = sweep.loads().filter(|load| readers[load.slot] == 1).find_map(|load| {
                let index: usize = product_in[load.slot]?;
                let Some(Task::Product(product)) = &done[index] else { return None };
                Some((index, finished_by(product, sweep, load, slots)?))
            });
            if let Some((index, product)) = finished {
                (done[index], task) = (None, Task::Product(product));
            }
        }
        if let Task::Sweep(sweep) = &mut task {
            hand_over_biases(
                sweep,
                slots,
                |slot| product_in[slot].filter(|_| readers[slot] == 1),
                &mut done,
                &written_at,
            );
        }
        task.writes().iter().for_each(|write| written_at[write.slot] = done.len());
        if let Task::Product(product) = &task {
            product_in[product.to.slot] = Some(done.len());
        }
        done.push(Some(task));
    }
    done.into_iter().flatten().collect()
}

/// Where a sweep adds a row to a product before it does more, the product adds it. The sweep may then run as one row.
fn hand_over_biases(
    sweep: &mut SweepTask,
    slots: &Slots,
    product_in: impl Fn(usize) -> Option<usize>,
    done: &mut [Option<Task>],
    written_at: &[usize],
) {
    for index in 0..sweep.terms.len() {
        let Term::Apply(Func::Add, args) = &sweep.terms[index] else { continue };
        for [sums, bias] in [[args[0], args[1]], [args[1], args[0]]] {
            let (Term::Load(load), Term::Load(row)) = (&sweep.terms[sums], &sweep.terms[bias]) else {
                continue;
            };
            let Some(at) = product_in(load.slot).filter(|&at| written_at[row.slot] < at.max(1)) else {
                continue;
            };
            let Some(Task::Product(product)) = &mut done[at] else { continue };
            let terms = vec![
                Term::Load(load.clone()),
                Term::Load(row.clone()),
                Term::Apply(Func::Add, [0, 1].into()),
            ];
            let addition = SweepTask::new(sweep.space.clone(), terms, load.clone(), Mode::Store);
            let is_read_once =
                sweep.terms.iter().flat_map(Term::args).filter(|&&arg| arg == sums).count() == 1;
            let meets_each_once = (0..sweep.space.len())
                .all(|axis| sweep.space[axis] == 1 || separates(&sweep.space, &load.strides, axis));
            if is_read_once
                && meets_each_once
                && row.slot != load.slot
                && row.met_in(&sweep.space) < sweep.space.size()
                && let Some(finished) = finished_by(product, &addition, load, slots)
            {
                *product = finished;
                return take_out(sweep, index, sums);
            }
        }
    }
}

/// Lets the readers of one term read an earlier one, and drops the terms that are then unread.
fn take_out(sweep: &mut SweepTask, gone: usize, instead: usize) {
    let value = Lazy { shape: sweep.space.clone(), dtype: sweep.writes[0].to.dtype, terms: Vec::new() };
    let moved = Vec::from_fn(sweep.terms.len(), |term| if term == gone { instead } else { term });
    let terms = sweep.terms.iter().map(|term| term.renumbered(&moved)).collect();
    sweep.terms = Lazy { terms, ..value }.part(moved[sweep.writes[0].term]).terms;
    sweep.writes[0].term = sweep.terms.len() - 1;
}

fn finished_by(
    product: &ProductTask,
    sweep: &SweepTask,
    sums: &Access,
    slots: &Slots,
) -> Option<ProductTask> {
    let [Write { to, mode: Mode::Store, .. }] = &sweep.writes[..] else { return None };
    let (terms, rectify) = match sweep.terms.split_last()? {
        (Term::Apply(Func::Rectify, _), before) => (before, true),
        _ => (&sweep.terms[..], false),
    };
    let bias = match terms {
        [Term::Load(_)] if rectify => None,
        [Term::Load(a), Term::Load(b), Term::Apply(Func::Add, _)] if product.bias.is_none() => {
            Some(if a == sums { b } else { a })
        }
        _ => return None,
    };
    let size = sweep.space.size();
    let is_whole = |access: &Access| access.offset == 0 && slots.len(access.slot) == size;
    let is_in_place = is_whole(to) && is_whole(sums) && is_whole(&product.to) && to.strides == sums.strides;
    if !is_in_place || product.add_into || product.rectify || product.splits_its_sum() {
        return None;
    }
    let bias = match bias {
        None => product.bias.clone(),
        Some(bias) => {
            // The sweep may have cut the other axes up, but each that the bias moves along must be the product's too.
            let mut strides: Strides = Strides::from_elem(0, product.space.len());
            for axis in (0..sweep.space.len()).filter(|&axis| bias.strides[axis] != 0) {
                let is_same = |own: &usize| {
                    (product.space[*own], product.to.strides[*own]) == (sweep.space[axis], sums.strides[axis])
                };
                strides[(0..product.space.len()).find(is_same)?] = bias.strides[axis];
            }
            Some(Access { strides, ..*bias })
        }
    };
    Some(ProductTask { to: Access { slot: to.slot, ..product.to.clone() }, bias, rectify, ..product.clone() })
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
