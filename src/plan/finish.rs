//! Lets a product do as it stores what a sweep would do after it: add a bias, rectify, or add its sums to others.

use rustc_hash::FxHashMap;

use super::lazy::Lazy;
use crate::ir::Func;
use crate::ir::task::{Access, Mode, ProductTask, Slots, SweepTask, Task, Term, Write};
use crate::shape::{Strides, separates};

/// A product of fewer results is not worth adding into place.
const FEWEST_ADDED: usize = 1 << 12;
/// So many products add into one slot, which then does not drift.
const MOST_ADDING: usize = 32;

/// The tasks so far. A place may have lost its task, or gained a fill ahead of it.
struct Finisher<'a> {
    slots: &'a Slots,
    readers: Vec<usize>,
    done: Vec<Vec<Task>>,
    /// For each slot, the place of the last task that writes it.
    written_at: Vec<Option<usize>>,
    /// For each slot that a number fills, the place of that fill, and how many products have come to add into it.
    fills: FxHashMap<usize, (usize, usize)>,
}

pub(super) fn finish_products(tasks: Vec<Task>, slots: &Slots, results: &[usize]) -> Vec<Task> {
    let mut readers = vec![0; slots.count()];
    let reads = tasks.iter().flat_map(Task::reads).map(|read| read.slot);
    reads.chain(results.iter().copied()).for_each(|slot| readers[slot] += 1);
    let mut finisher = Finisher {
        slots,
        readers,
        done: Vec::new(),
        written_at: vec![None; slots.count()],
        fills: FxHashMap::default(),
    };
    for mut task in tasks {
        if let Task::Sweep(sweep) = &mut task {
            if let Some(product) = finisher.instead_of(sweep) {
                task = Task::Product(product);
            } else if finisher.add_into_place(sweep).is_some() {
                continue;
            } else {
                finisher.hand_over_a_bias(sweep);
            }
        }
        finisher.push(task);
    }
    finisher.done.into_iter().flatten().collect()
}

impl Finisher<'_> {
    fn push(&mut self, task: Task) {
        let place = self.done.len();
        for write in task.writes() {
            let is_first = self.written_at[write.slot].replace(place).is_none();
            match &task {
                Task::Sweep(sweep) if sweep.writes[0].mode == Mode::AddInto => {}
                Task::Sweep(sweep) if is_first && sweep.loads().next().is_none() => {
                    _ = self.fills.insert(write.slot, (place, 0))
                }
                _ => _ = self.fills.remove(&write.slot),
            }
        }
        self.done.push(vec![task]);
    }

    /// The product whose sums only this load reads, and its place.
    fn product_of(&self, load: &Access) -> Option<(usize, &ProductTask)> {
        let place = self.written_at[load.slot].filter(|_| self.readers[load.slot] == 1)?;
        match self.done[place].last()? {
            Task::Product(product) if product.to.slot == load.slot => Some((place, product)),
            _ => None,
        }
    }

    fn replace(&mut self, place: usize, product: ProductTask) {
        *self.done[place].last_mut().expect("it has a product") = Task::Product(product);
    }

    /// Takes out a product that can do all of the sweep's work.
    fn instead_of(&mut self, sweep: &SweepTask) -> Option<ProductTask> {
        let (place, finished) = sweep.loads().find_map(|load| {
            let (place, product) = self.product_of(load)?;
            Some((place, finished_by(product, sweep, load, self.slots)?))
        })?;
        self.done[place].pop();
        Some(finished)
    }

    /// Where a sweep only adds a product's sums to others, as the gradient of overlapping views does, the product does so.
    fn add_into_place(&mut self, sweep: &SweepTask) -> Option<()> {
        let ([Term::Load(sums)], [Write { to, mode: Mode::AddInto, .. }]) =
            (&sweep.terms[..], &sweep.writes[..])
        else {
            return None;
        };
        let ((place, product), &(filled_at, adding)) = (self.product_of(sums)?, self.fills.get(&to.slot)?);
        let is_bare =
            !product.add_into && product.bias.is_none() && !product.rectify && !product.splits_its_sum();
        let is_whole = [sums, &product.to].iter().all(|access| access.offset == 0)
            && self.slots.len(sums.slot) == sweep.space.size();
        // A convolution has more axes, and quicker ways to fill a slot of its own.
        let pays = sweep.space.size() >= FEWEST_ADDED && product.space.len() <= 5 && adding < MOST_ADDING;
        if !(is_bare && is_whole && pays && meets_each_once(sweep, sums) && meets_each_once(sweep, to)) {
            return None;
        }
        let to = in_product(product, sweep, sums, to)?;
        let (slot, product) = (to.slot, ProductTask { to, add_into: true, ..product.clone() });
        self.replace(place, product);
        if filled_at > place {
            let fill = self.done[filled_at]
                .iter()
                .position(|task| task.writes()[0].slot == slot)
                .expect("it is there");
            let fill = self.done[filled_at].remove(fill);
            self.done[place].insert(0, fill);
        }
        self.fills.insert(slot, (filled_at.min(place), adding + 1));
        self.written_at[slot] = self.written_at[slot].max(Some(place));
        Some(())
    }

    /// Where a sweep adds a row to a product before it does more, the product adds it. The sweep may then run as one row.
    fn hand_over_a_bias(&mut self, sweep: &mut SweepTask) {
        let handed = |(addition, [sums, bias]): (usize, [usize; 2])| {
            let (load, row) = (sweep.terms[sums].as_load()?, sweep.terms[bias].as_load()?);
            let (place, product) = self.product_of(load)?;
            let is_read_once =
                sweep.terms.iter().flat_map(Term::args).filter(|&&arg| arg == sums).count() == 1;
            let is_ready_row =
                self.written_at[row.slot] < Some(place) && row.met_in(&sweep.space) < sweep.space.size();
            (is_read_once && is_ready_row && meets_each_once(sweep, load)).then_some(())?;
            let terms = vec![
                Term::Load(load.clone()),
                Term::Load(row.clone()),
                Term::Apply(Func::Add, [0, 1].into()),
            ];
            let alone = SweepTask::new(sweep.space.clone(), terms, load.clone(), Mode::Store);
            Some((place, finished_by(product, &alone, load, self.slots)?, addition, sums))
        };
        let additions = sweep.terms.iter().enumerate().filter_map(|(index, term)| match term {
            Term::Apply(Func::Add, args) => Some([(index, [args[0], args[1]]), (index, [args[1], args[0]])]),
            _ => None,
        });
        if let Some((place, product, addition, sums)) = additions.flatten().find_map(handed) {
            self.replace(place, product);
            take_out(sweep, addition, sums);
        }
    }
}

fn meets_each_once(sweep: &SweepTask, access: &Access) -> bool {
    (0..sweep.space.len())
        .all(|axis| sweep.space[axis] == 1 || separates(&sweep.space, &access.strides, axis))
}

/// One of the accesses of a sweep that loads a product's `sums`, as the product would make it.
///
/// The sweep may have cut the other axes up, but each that the access moves along must be the product's too.
fn in_product(product: &ProductTask, sweep: &SweepTask, sums: &Access, access: &Access) -> Option<Access> {
    let mut strides: Strides = Strides::from_elem(0, product.space.len());
    for axis in (0..sweep.space.len()).filter(|&axis| sweep.space[axis] > 1 && access.strides[axis] != 0) {
        let is_same = |own: &usize| {
            (product.space[*own], product.to.strides[*own]) == (sweep.space[axis], sums.strides[axis])
        };
        strides[(0..product.space.len()).find(is_same)?] = access.strides[axis];
    }
    Some(Access { strides, ..*access })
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
        Some(bias) => Some(in_product(product, sweep, sums, bias)?),
    };
    Some(ProductTask { to: Access { slot: to.slot, ..product.to.clone() }, bias, rectify, ..product.clone() })
}
