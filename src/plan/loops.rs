//! Turns a loop into one task, which holds the work of its body.

use std::sync::Arc;

use itertools::Itertools;

use super::fuse::fuse;
use super::lazy::Lazy;
use super::lower::{Lowering, lower};
use crate::ir::Loop;
use crate::ir::task::{Access, LoopTask, Mode, Task, Term, Work};
use crate::shape::{Layout, Shape, row_major};

impl Lowering {
    pub fn looped(&mut self, looped: &Loop, args: Vec<Lazy>) -> Vec<Lazy> {
        let &Loop { states, scanned, turns, stops, .. } = looped;
        let mut stored = Vec::with_capacity(args.len());
        for (index, arg) in args.into_iter().enumerate() {
            let shape = arg.shape.clone();
            stored.push((if index < states { self.row_major(arg) } else { self.access(arg) }, shape));
        }
        let layout = |(index, (access, shape)): (usize, &(Access, Shape))| {
            let skipped = usize::from((states..states + scanned).contains(&index));
            let layout = Layout::new(Shape::of(&shape[skipped..]), access.strides[skipped..].into());
            (access.dtype, (shape.len() > skipped).then(|| Arc::new(layout)))
        };
        let (body, values) = lower(
            &super::rewritten(looped.body.clone()),
            &stored.iter().enumerate().map(layout).collect_vec(),
            self.limits,
            true,
        );
        let results = looped
            .result_types()
            .map(|ty| (self.fresh(ty.kind.stored(), &ty.shape, row_major(&ty.shape)), ty.shape));
        let results = results.collect_vec();
        let loads = results.iter().map(|(access, shape)| Lazy::load(shape.clone(), access.clone())).collect();
        let body = fuse(body.with_own_slots(values), self.limits);
        self.work
            .tasks
            .push(Task::Loop(LoopTask { body, states, scanned, turns, stops, args: stored, results }.into()));
        loads
    }

    /// The work, with each of `results` filling a slot of its own, so that a loop can move that slot about.
    fn with_own_slots(mut self, results: Vec<Lazy>) -> Work {
        let mut is_taken: Vec<bool> =
            (0..self.work.slots.count()).map(|slot| slot < self.work.inputs).collect();
        for value in results {
            let (shape, strides) = (value.shape.clone(), row_major(&value.shape));
            let fills = |from: &Access| {
                (from.offset, &from.strides, self.work.slots.len(from.slot)) == (0, &strides, shape.size())
            };
            let slot = match &value.terms[..] {
                [Term::Load(from)] if fills(from) && !std::mem::replace(&mut is_taken[from.slot], true) => {
                    from.slot
                }
                _ => {
                    let to = self.fresh(value.dtype, &shape, strides);
                    self.sweep(shape, value, to.clone(), Mode::Store);
                    to.slot
                }
            };
            self.work.results.push(slot);
        }
        self.work
    }
}
