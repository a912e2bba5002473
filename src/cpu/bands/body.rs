//! The work of one band, and how its slots lie in those of the whole.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::{Cut, parts_of, space_of};
use super::stretch::{Role, Stretch};
use crate::ir::Fold;
use crate::ir::task::{Access, Mode, Slots, SweepTask, Task, Term, Work};
use crate::shape::Shape;

/// One of the body's slots, as a part of one outside it. The distances are in bytes.
pub(in crate::cpu) struct Window {
    pub inner: usize,
    pub outer: usize,
    /// From each place to the next, and from each part's sums to the next one's.
    pub step: isize,
    pub part_step: usize,
    /// No band touches a place of another.
    pub is_apart: bool,
    /// Each part sets its sums to 0 first.
    pub is_cleared: bool,
}

impl Window {
    /// One that all bands share.
    pub fn onto(inner: usize, outer: usize) -> Window {
        Window { inner, outer, step: 0, part_step: 0, is_apart: false, is_cleared: false }
    }
}

/// What lies outside a stretch.
pub(super) struct Outside<'a> {
    pub slots: &'a Slots,
    /// Whether a slot is touched there.
    pub needs: &'a dyn Fn(usize) -> bool,
    /// For each slot that the bands add to, the one that holds each part's sums, and how far apart those lie.
    pub sums: &'a FxHashMap<usize, (usize, usize)>,
}

fn whole(slot: usize, slots: &Slots, strides: &[isize]) -> Access {
    Access { slot, dtype: slots.dtype(slot), offset: 0, strides: strides.into() }
}

impl Stretch {
    /// The work for a band of so many places.
    pub fn body(&self, places: usize, outside: &Outside<'_>) -> (Work, Vec<Window>) {
        let (mut work, mut windows, mut inputs) = (Work::default(), Vec::new(), FxHashMap::default());
        let strays = |task: &Task| {
            let space = space_of(task).expect("it has been cut");
            task.reads()
                .into_iter()
                .filter(|read| Cut::made_by(read, space, 0).is_none())
                .map(|read| read.slot)
                .collect_vec()
        };
        let is_shared: FxHashSet<usize> = self.tasks.iter().flat_map(strays).collect();
        for read in
            self.tasks.iter().flat_map(Task::reads).filter(|read| !self.roles.contains_key(&read.slot))
        {
            inputs.entry((read.slot, read.strides[0])).or_insert_with(|| {
                let (inner, step) =
                    (work.slots.add(read.dtype, 0), read.strides[0] * read.dtype.bytes() as isize);
                windows.push(Window {
                    step,
                    is_apart: !is_shared.contains(&read.slot),
                    ..Window::onto(inner, read.slot)
                });
                inner
            });
        }
        work.inputs = work.slots.count();
        let mut body = Body { work, windows, places, outside, written: FxHashMap::default() };
        for task in &self.tasks {
            let (mut task, mut after) = (task.clone(), Vec::new());
            let reads = task.reads().len();
            // Such a write takes its slot to be all its own.
            let fills: Vec<bool> = match &mut task {
                Task::Sweep(sweep) => {
                    sweep.writes.iter().map(|write| matches!(write.mode, Mode::Fold(_))).collect()
                }
                Task::Product(product) => {
                    product.add_into |= self.roles[&product.to.slot] == Role::Summed;
                    vec![!product.add_into]
                }
                _ => unreachable!("only sweeps and products are cut"),
            };
            let (space, accesses) = parts_of(&mut task);
            space.0[0] = places;
            for (index, access) in accesses.into_iter().enumerate() {
                let fills = index.checked_sub(reads).is_some_and(|write| fills[write]);
                match self.roles.get(&access.slot) {
                    None => access.slot = inputs[&(access.slot, access.strides[0])],
                    Some(&Role::Cut(cut)) => after.extend(body.cut(access, cut, fills)),
                    Some(Role::Summed) => after.extend(body.summed(access, fills)),
                }
                access.strides[0] *= isize::from(places > 1);
            }
            body.work.tasks.extend([task].into_iter().chain(after.into_iter().map(Task::Sweep)));
        }
        (body.work, body.windows)
    }
}

struct Body<'a> {
    work: Work,
    windows: Vec<Window>,
    places: usize,
    outside: &'a Outside<'a>,
    /// For each slot that is cut: the body's own, and whether that holds only the band.
    written: FxHashMap<usize, (usize, bool)>,
}

impl Body<'_> {
    fn window(&mut self, outer: usize, len: usize, step: usize, part_step: usize) -> usize {
        let dtype = self.outside.slots.dtype(outer);
        let inner = self.work.slots.add(dtype, len);
        self.windows.push(Window {
            inner,
            outer,
            step: (step * dtype.bytes()) as isize,
            part_step: part_step * dtype.bytes(),
            is_apart: part_step == 0,
            is_cleared: part_step > 0,
        });
        self.work.results.push(inner);
        inner
    }

    /// Points an access at the band. It gives the copy that hands the band out, if that takes one.
    fn cut(&mut self, access: &mut Access, cut: Cut, fills: bool) -> Option<SweepTask> {
        let (outer, mut copy) = (access.slot, None);
        if !self.written.contains_key(&outer) {
            let (len, run) = (self.outside.slots.len(outer), cut.stride * self.places);
            let (runs, is_needed) = (len.div_ceil(cut.period()), (self.outside.needs)(outer));
            let known = match (is_needed, len == cut.period(), fills) {
                (true, true, _) => (self.window(outer, run, cut.stride, 0), false),
                (true, false, false) => (self.window(outer, len, cut.stride, 0), false),
                _ => (self.work.slots.add(access.dtype, runs * run), true),
            };
            if is_needed && known.1 {
                let to = self.window(outer, len, cut.stride, 0);
                let [from, to] = [(known.0, run), (to, cut.period())]
                    .map(|(slot, apart)| whole(slot, &self.work.slots, &[apart as isize, 1]));
                copy = Some(SweepTask::new(Shape::of(&[runs, run]), vec![Term::Load(from)], to, Mode::Store));
            }
            self.written.insert(outer, known);
        }
        let (inner, is_shrunk) = self.written[&outer];
        if is_shrunk {
            cut.shrink(access, self.places);
        }
        access.slot = inner;
        copy
    }

    /// Points a write at its part's sums, or at a slot that the sweep which it gives then adds to those.
    fn summed(&mut self, access: &mut Access, fills: bool) -> Option<SweepTask> {
        let ((parts, apart), len) = (self.outside.sums[&access.slot], self.outside.slots.len(access.slot));
        let sums = self.window(parts, len, 0, apart);
        access.slot = if fills { self.work.slots.add(access.dtype, len) } else { sums };
        let [from, to] = [access.slot, sums].map(|slot| whole(slot, &self.work.slots, &[1]));
        fills.then(|| SweepTask::new(Shape::of(&[len]), vec![Term::Load(from)], to, Mode::AddInto))
    }
}

/// The sweep that adds up the parts' sums for `slot`, onto what it holds if the stretch `adds` to that.
pub(super) fn total(slot: usize, (sums, apart): (usize, usize), adds: bool, slots: &Slots) -> SweepTask {
    let (space, mode) = (
        [slots.len(sums) / apart, slots.len(slot)],
        if adds { Mode::AddInto } else { Mode::Fold(Fold::Sum) },
    );
    SweepTask::new(
        Shape::of(&space),
        vec![Term::Load(whole(sums, slots, &[apart as isize, 1]))],
        whole(slot, slots, &[0, 1]),
        mode,
    )
}
