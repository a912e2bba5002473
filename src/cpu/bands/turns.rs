//! Cuts a whole loop into bands, where each row of its states needs only its own numbers, as in a batch of sequences.
//!
//! A band then makes all of its turns in one go. Its states stay in one core's cache, and the threads meet once.

use itertools::Itertools;

use super::body::total;
use super::cut::{parts_of, space_of};
use super::rows::Rows;
use super::stretch::shared_bytes;
use super::{Banded, MOST_PARTS, Stage, Window};
use crate::cpu::caches::CACHES;
use crate::cpu::threads::parts_for;
use crate::cpu::widen::run;
use crate::ir::Scalar;
use crate::ir::task::{Access, LoopTask, Mode, Slots, SweepTask, Task, Term, Work};
use crate::shape::{Shape, row_major};

/// A band's largest state has at least so many numbers, or starting its tasks would be most of the work.
const FEWEST_NUMBERS: usize = 256;
/// Each band reads all the weights at each turn, for at least so many rows: in one of two bands, and in one of more.
const FEWEST_ROWS: [usize; 2] = [10, 48];
/// The most numbers that the parts hold between them, of results that are not cut.
const MOST_UNCUT: usize = 1 << 22;
/// So many states are tried, for one whose first axis is that of the rows.
const MOST_TRIED: usize = 3;

/// The loop in bands, between the sweeps that start and finish what is not cut.
pub(super) fn loop_in_bands(looped: &LoopTask, slots: &mut Slots) -> Option<Vec<Stage>> {
    let LoopTask { body, states, turns, stops, args, results, .. } = looped;
    let mut large = (0..*states).filter(|&state| args[state].1.size() >= 2 * FEWEST_NUMBERS).peekable();
    large.peek()?;
    let sizes: Vec<usize> =
        body.tasks.iter().map(|task| Some(space_of(task)?.size())).collect::<Option<_>>()?;
    let work = sizes.iter().copied().fold(0, usize::saturating_add);
    if *stops || sizes.contains(&0) || parts_for([*turns, work]) == 1 {
        return None;
    }
    let (rows, bands) = large.take(MOST_TRIED).find_map(|state| {
        let rows = Rows::of(looped, state)?;
        let repeated: usize =
            sizes.iter().zip(&rows.tasks).filter(|(_, task)| task.is_none()).map(|(size, _)| size).sum();
        let bands = best_bands(
            looped,
            &rows,
            (args[state].1.size() / FEWEST_NUMBERS).min(work / 16 / repeated.max(1)),
        )?;
        Some((rows, bands))
    })?;
    let parts = bands.min(MOST_PARTS);

    // Where the bands find each argument, and leave each result. What is not cut has a place for each part.
    let mut starts = args.iter().map(|(access, _)| access.clone()).collect_vec();
    let (mut ends, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
    for (index, ((to, shape), &slot)) in results.iter().zip(&body.results).enumerate() {
        let (dtype, len) = (to.dtype, shape.size());
        let end =
            *ends.push_mut(if rows.cuts[slot].is_some() { to.slot } else { slots.add(dtype, parts * len) });
        if rows.is_summed[slot] {
            after.push(total(to.slot, (end, len), false, slots));
        } else if end != to.slot {
            after.push(copy(run(end, dtype, 0), to.slot, len));
        }
        if index < *states && rows.is_summed[slot] {
            // The first part starts as the loop does, and the others from nothing.
            let start = slots.add(dtype, parts * len);
            let from = std::mem::replace(&mut starts[index], run(start, dtype, 0));
            before.extend([
                SweepTask::fill(start, parts * len, Scalar::of(dtype, 0.0)),
                copy(from, start, len),
            ]);
        }
    }
    let widths = [rows.count / bands, rows.count.div_ceil(bands)];
    let bodies =
        widths.into_iter().dedup().map(|places| band(looped, &rows, places, &starts, &ends)).collect();
    let whole = |sweeps: Vec<SweepTask>| sweeps.into_iter().map(|sweep| Stage::Whole(Task::Sweep(sweep)));
    Some(
        whole(before)
            .chain([Stage::Banded(Banded { count: rows.count, bands, parts, bodies })])
            .chain(whole(after))
            .collect(),
    )
}

/// So many numbers from where `from` starts.
fn copy(from: Access, to: usize, len: usize) -> SweepTask {
    let (to, from) = (run(to, from.dtype, 0), Access { strides: [1].into(), ..from });
    SweepTask::new(Shape::of(&[len]), vec![Term::Load(from)], to, Mode::Store)
}

fn dense(access: Access, shape: &[usize]) -> (Access, Shape) {
    (Access { strides: row_major(shape), ..access }, Shape::of(shape))
}

/// Two bands, or as many as keep each in a core's cache, up to `most`.
fn best_bands(LoopTask { body, results, .. }: &LoopTask, rows: &Rows, most: usize) -> Option<usize> {
    let (mut fewest_rows, mut weights) = (usize::MAX, 0);
    for task in rows.tasks.iter().flatten() {
        if let (Task::Product(product), bytes @ 1..) = (task, shared_bytes(task)) {
            let largest =
                product.operands.iter().chain([&product.to]).filter(|access| access.strides[0] == 0);
            let numbers = largest.map(|access| access.met_in(&product.space)).fold(1, usize::max);
            (fewest_rows, weights) = (fewest_rows.min(product.space.size() / numbers), weights + bytes);
        }
    }
    let uncut = results.iter().zip(&body.results).filter(|(_, slot)| rows.cuts[**slot].is_none());
    let uncut: usize = uncut.map(|((_, shape), _)| shape.size()).sum();
    // A part would overwrite its sums with each further band.
    let has_sums = rows.is_summed.contains(&true);
    let most =
        most.min(rows.count / 2).min(MOST_UNCUT / uncut.max(1)).min(if has_sums { MOST_PARTS } else { most });
    let moving: usize = rows.cuts.iter().positions(Option::is_some).map(|slot| body.slots.bytes(slot)).sum();
    let bands =
        (moving / (CACHES.own / 4)).next_power_of_two().min(most).min(fewest_rows / FEWEST_ROWS[1]).max(2);
    let is_even = rows.count >= 10 || rows.count.is_multiple_of(2);
    (most >= 2 && is_even && fewest_rows >= 2 * FEWEST_ROWS[0] && weights <= CACHES.shared / 2)
        .then(|| 1 << bands.ilog2())
}

/// The body for a band of so many places.
fn narrowed(whole: &Work, rows: &Rows, places: usize) -> Work {
    let mut body = Work { inputs: whole.inputs, results: whole.results.clone(), ..Work::default() };
    for (slot, cut) in rows.cuts.iter().enumerate() {
        let len = whole.slots.len(slot);
        body.slots.add(
            whole.slots.dtype(slot),
            cut.map_or(len, |cut| len.div_ceil(cut.period()) * cut.stride * places),
        );
    }
    let narrowed = |mut task: Task| {
        let (space, accesses) = parts_of(&mut task);
        space.0[0] = places;
        for access in accesses {
            rows.cuts[access.slot].inspect(|cut| cut.shrink(access, places));
        }
        task
    };
    let tasks = rows.tasks.iter().zip(&whole.tasks);
    body.tasks = tasks.map(|(cut, whole)| cut.clone().map_or_else(|| whole.clone(), narrowed)).collect();
    body
}

/// The loop for a band of so many places, from the arguments `starts` to the slots `ends`.
fn band(
    whole: &LoopTask,
    rows: &Rows,
    places: usize,
    starts: &[Access],
    ends: &[usize],
) -> (Work, Vec<Window>) {
    let (&LoopTask { states, scanned, turns, .. }, body) = (whole, narrowed(&whole.body, rows, places));
    let (mut work, mut windows) = (Work { inputs: starts.len(), ..Work::default() }, Vec::new());
    let (mut args, mut results, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (start, (_, shape))) in starts.iter().zip(&whole.args).enumerate() {
        let (inner, bytes) = (work.slots.add(start.dtype, 0), start.dtype.bytes());
        let part_step = if rows.is_summed[index] { shape.size() * bytes } else { 0 };
        windows.push(Window {
            step: rows.steps[index] * bytes as isize,
            part_step,
            ..Window::onto(inner, start.slot)
        });
        args.push(match body.results[..states].get(index) {
            Some(&end) => dense(run(inner, start.dtype, start.offset), &[body.slots.len(end)]),
            None => (Access { slot: inner, ..start.clone() }, shape.clone()),
        });
    }
    for (index, ((Access { dtype, .. }, shape), &end)) in whole.results.iter().zip(ends).enumerate() {
        let (inner, len) = (work.slots.add(*dtype, shape.size()), body.slots.len(body.results[index]));
        windows.push(match rows.cuts[body.results[index]] {
            Some(cut) => Window { step: (cut.stride * dtype.bytes()) as isize, ..Window::onto(inner, end) },
            None => Window { part_step: shape.size() * dtype.bytes(), ..Window::onto(inner, end) },
        });
        work.results.push(inner);
        results.push(if index < states {
            // In its home, it would share a cache line with the next band's at every turn.
            let own = run(work.slots.add(*dtype, len), *dtype, 0);
            copies.push(Task::Sweep(copy(own.clone(), inner, len)));
            dense(own, &[len])
        } else {
            let mut stack = dense(run(inner, *dtype, 0), &[turns, len]);
            stack.0.strides[0] = (shape.size() / turns) as isize;
            stack
        });
    }
    let looped = LoopTask { body, states, scanned, turns, stops: false, args, results };
    work.tasks = [Task::Loop(looped.into())].into_iter().chain(copies).collect();
    (work, windows)
}
