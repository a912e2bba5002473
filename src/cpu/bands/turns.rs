//! Cuts a whole loop into bands, where each row of its states needs only its own numbers, as in a batch of sequences.
//!
//! A band then makes all of its turns in one go. Its states stay in one core's cache, and the threads meet once.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::cut::{Cut, along, parts_of, space_of};
use super::stretch::{accesses_of, shared_bytes};
use super::{Banded, MOST_PARTS, Stage, Window};
use crate::cpu::caches::CACHES;
use crate::cpu::threads::parts_for;
use crate::ir::task::{Access, LoopTask, Mode, Slots, SweepTask, Task, Term, Work};
use crate::shape::Shape;

/// A band's largest state has at least so many numbers, or starting its tasks would be most of the work.
const FEWEST_NUMBERS: usize = 256;
/// Each band reads all the weights at each turn, for at least so many rows: in one of two bands, and in one of more.
const FEWEST_ROWS: [usize; 2] = [10, 48];

/// A loop whose tasks walk the same `count` places along their first axes, or else are the same for all places.
struct Rows<'a> {
    looped: &'a LoopTask,
    count: usize,
    /// Each task of the body, unless it is the same for all places.
    tasks: Vec<Option<Task>>,
    /// Of the states, and of the slots that the body writes.
    cuts: Vec<Option<Cut>>,
    /// For each argument, how far it is from one place to the next.
    steps: Vec<isize>,
}

/// The loop in bands, and then the sweeps that hand out what is the same for all of them.
pub(super) fn loop_in_bands(looped: &LoopTask, slots: &mut Slots) -> Option<Vec<Stage>> {
    let LoopTask { body, states, turns, stops, args, .. } = looped;
    let (largest, (_, shape)) =
        args[..*states].iter().enumerate().max_by_key(|(_, (_, shape))| shape.size())?;
    let sizes: Vec<usize> =
        body.tasks.iter().map(|task| Some(space_of(task)?.size())).collect::<Option<_>>()?;
    let work = sizes.iter().copied().fold(0, usize::saturating_add);
    if *stops || shape.size() < 2 * FEWEST_NUMBERS || sizes.contains(&0) || parts_for([*turns, work]) == 1 {
        return None;
    }
    let rows = Rows::of(looped, largest)?;
    let repeated = sizes.iter().zip(&rows.tasks).filter(|(_, task)| task.is_none()).map(|(size, _)| size);
    let bands =
        rows.best_bands(shape.size().min(work / 16 / repeated.sum::<usize>().max(1) * FEWEST_NUMBERS))?;
    let parts = bands.min(MOST_PARTS);

    let (mut homes, mut after) = (Vec::new(), Vec::new());
    for ((to, shape), &slot) in looped.results.iter().zip(&body.results) {
        let (dtype, len) = (to.dtype, shape.size());
        homes.push(if rows.cuts[slot].is_some() { to.slot } else { slots.add(dtype, parts * len) });
        let copies = homes.last().filter(|&&home| home != to.slot && len > 0);
        after.extend(copies.map(|&home| Stage::Whole(copy(home, to.slot, len, slots))));
    }
    let widths = [rows.count / bands, rows.count.div_ceil(bands)];
    let bodies = widths.into_iter().dedup().map(|places| rows.band(places, &homes)).collect();
    Some(
        [Stage::Banded(Banded { count: rows.count, bands, parts, bodies })]
            .into_iter()
            .chain(after)
            .collect(),
    )
}

fn run(slot: usize, slots: &Slots) -> Access {
    Access { slot, dtype: slots.dtype(slot), offset: 0, strides: [1].into() }
}

fn copy(from: usize, to: usize, len: usize, slots: &Slots) -> Task {
    let load = vec![Term::Load(run(from, slots))];
    Task::Sweep(SweepTask::new(Shape::of(&[len]), load, run(to, slots), Mode::Store))
}

impl Rows<'_> {
    /// Follows the first axis of one state through the body, forwards and backwards.
    fn of(looped: &LoopTask, state: usize) -> Option<Rows<'_>> {
        let LoopTask { body, states, args, .. } = looped;
        let (count, given) = (args[state].1[0], *states..args.len());
        let (mut tasks, mut cuts) = (vec![None; body.tasks.len()], vec![None; body.slots.count()]);
        cuts[state] = Some(Cut { stride: args[state].1.size() / count, count });
        let (mut steps, mut is_whole) = (vec![None; args.len()], FxHashSet::default());
        let mut is_spreading = true;
        while std::mem::take(&mut is_spreading) {
            for (start, &end) in body.results[..*states].iter().enumerate() {
                (cuts[start], cuts[end]) = (cuts[start].or(cuts[end]), cuts[end].or(cuts[start]));
            }
            for index in (0..tasks.len()).chain((0..tasks.len()).rev()) {
                let mut known = accesses_of(&body.tasks[index]).map(|access| cuts[access.slot]).enumerate();
                let (None, Some((lead, cut))) = (&tasks[index], known.find_map(|(k, cut)| Some((k, cut?))))
                else {
                    continue;
                };
                drop(known);
                let task = along(&body.tasks[index], lead, cut)?;
                for (k, access) in accesses_of(&task).enumerate() {
                    let (slot, step) = (access.slot, access.strides[0]);
                    if given.contains(&slot) {
                        (*steps[slot].get_or_insert(step) == step).then_some(())?;
                    } else if step == 0 && k < task.reads().len() {
                        is_whole.insert(slot);
                    } else {
                        let cut = Cut::made_by(access, space_of(&task)?, 0)?;
                        (*cuts[slot].get_or_insert(cut) == cut).then_some(())?;
                    }
                }
                (tasks[index], is_spreading) = (Some(task), true);
            }
        }
        let uncut = body.tasks.iter().zip(&tasks).filter(|(_, cut)| cut.is_none());
        is_whole.extend(uncut.flat_map(|(task, _)| task.reads()).map(|read| read.slot));
        let step = |arg: usize| cuts[arg].map_or(steps[arg].unwrap_or(0), |cut: Cut| cut.stride as isize);
        let steps = Vec::from_fn(args.len(), step);
        let is_cut = |slot: &usize| cuts[*slot].is_some() || steps.get(*slot).is_some_and(|&step| step != 0);
        let is_one_run = |&slot: &usize| cuts[slot].is_none_or(|cut| cut.period() == body.slots.len(slot));
        let is_sound = !is_whole.iter().any(is_cut)
            && body.results.iter().all(is_one_run)
            && (0..*states).all(|state| cuts[state] == cuts[body.results[state]]);
        is_sound.then_some(Rows { looped, count, tasks, cuts, steps })
    }

    /// Two bands, or as many as keep each in a core's cache. They share so many `numbers`.
    fn best_bands(&self, numbers: usize) -> Option<usize> {
        let (mut rows, mut weights) = (usize::MAX, 0);
        for task in self.tasks.iter().flatten() {
            if let (Task::Product(product), bytes @ 1..) = (task, shared_bytes(task)) {
                rows = rows.min(product.space.size() * product.to.dtype.bytes() / bytes);
                weights += bytes;
            }
        }
        let slots = &self.looped.body.slots;
        let moving: usize = self.cuts.iter().positions(Option::is_some).map(|slot| slots.bytes(slot)).sum();
        let most = (self.count / 2).min(numbers / FEWEST_NUMBERS);
        let bands =
            (moving / (CACHES.own / 16)).next_power_of_two().min(most).min(rows / FEWEST_ROWS[1]).max(2);
        let is_even = self.count >= 10 || self.count.is_multiple_of(2);
        (most >= 2 && is_even && rows >= 2 * FEWEST_ROWS[0] && weights <= CACHES.shared / 2)
            .then(|| 1 << bands.ilog2())
    }

    fn body(&self, places: usize) -> Work {
        let whole = &self.looped.body;
        let mut body = Work { inputs: whole.inputs, results: whole.results.clone(), ..Work::default() };
        for (slot, cut) in self.cuts.iter().enumerate() {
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
                self.cuts[access.slot].inspect(|cut| cut.shrink(access, places));
            }
            task
        };
        let tasks = self.tasks.iter().zip(&whole.tasks);
        body.tasks = tasks.map(|(cut, whole)| cut.clone().map_or_else(|| whole.clone(), narrowed)).collect();
        body
    }

    /// The loop for a band of so many places. Its results go to the slots `homes`.
    fn band(&self, places: usize, homes: &[usize]) -> (Work, Vec<Window>) {
        let &LoopTask { states, scanned, turns, ref args, ref results, .. } = self.looped;
        let (mut work, mut windows) = (Work { inputs: args.len(), ..Work::default() }, Vec::new());
        let mut looped = LoopTask {
            body: self.body(places),
            states,
            scanned,
            turns,
            stops: false,
            args: Vec::new(),
            results: Vec::new(),
        };
        let len_of = |index: usize| looped.body.slots.len(looped.body.results[index]);
        for (index, ((access, shape), step)) in args.iter().zip(&self.steps).enumerate() {
            let (inner, step) = (work.slots.add(access.dtype, 0), step * access.dtype.bytes() as isize);
            windows.push(Window { inner, outer: access.slot, step, part_step: 0, is_apart: false });
            looped.args.push(match index < states {
                true => {
                    (Access { offset: access.offset, ..run(inner, &work.slots) }, Shape::of(&[len_of(index)]))
                }
                false => (Access { slot: inner, ..access.clone() }, shape.clone()),
            });
        }
        let mut copies = Vec::new();
        for (index, ((access, shape), &outer)) in results.iter().zip(homes).enumerate() {
            let (bytes, len) = (access.dtype.bytes(), len_of(index));
            let (step, part_step) = match self.cuts[looped.body.results[index]] {
                Some(cut) => ((cut.stride * bytes) as isize, 0),
                None => (0, shape.size() * bytes),
            };
            let inner = work.slots.add(access.dtype, shape.size());
            windows.push(Window { inner, outer, step, part_step, is_apart: false });
            work.results.push(inner);
            looped.results.push(if index < states {
                // In its home, it would share a cache line with the next band's at every turn.
                let own = work.slots.add(access.dtype, len);
                copies.push(copy(own, inner, len, &work.slots));
                (run(own, &work.slots), Shape::of(&[len]))
            } else {
                let strides = [(shape.size() / turns) as isize, 1].into();
                (Access { strides, ..run(inner, &work.slots) }, Shape::of(&[turns, len]))
            });
        }
        work.tasks = [Task::Loop(looped.into())].into_iter().chain(copies).collect();
        (work, windows)
    }
}
