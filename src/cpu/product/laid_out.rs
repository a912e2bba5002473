//! Lays out a loop's weights once, where its body's product would otherwise transpose them at every turn.

use itertools::Itertools;

use crate::ir::task::{Access, LoopTask, Mode, Slots, SweepTask, Task, Term};
use crate::shape::{Shape, dense_strides};

const FEWEST_TURNS: usize = 4;
/// With no more rows than this, a product reads the weights as they lie.
const FEW_ROWS: usize = super::dots::MOST_ROWS;

/// The copies that must come before the loop, which has been pointed at them.
pub(in crate::cpu) fn laid_out(looped: &mut LoopTask, slots: &mut Slots) -> Vec<SweepTask> {
    let LoopTask { body, args, states, scanned, turns, .. } = looped;
    let (readers, mut copies) =
        (body.tasks.iter().flat_map(Task::reads).counts_by(|read| read.slot), Vec::new());
    for task in body.tasks.iter_mut().filter(|_| *turns >= FEWEST_TURNS) {
        let Task::Product(product) = task else { continue };
        let (space, to) = (&product.space, &product.to.strides);
        for weights in &mut product.operands {
            let own: Shape = (0..space.len())
                .map(|axis| if weights.strides[axis] == 0 { 1 } else { space[axis] })
                .collect();
            let is_fixed =
                (*states + *scanned..args.len()).contains(&weights.slot) && readers[&weights.slot] == 1;
            let lies_across =
                (0..space.len()).any(|axis| to[axis] == 1 && own[axis] > 1 && weights.strides[axis] != 1);
            if !(is_fixed
                && lies_across
                && space.size() / own.size() > FEW_ROWS
                && own.size() <= args[weights.slot].1.size())
            {
                continue;
            }
            // The summed axes go outside, and the others lie as they do in the result.
            let order = (0..space.len())
                .sorted_by_key(|&axis| (to[axis] != 0, std::cmp::Reverse(to[axis].unsigned_abs())));
            let (outer, dtype) = (&args[weights.slot].0, weights.dtype);
            let copy = Access {
                slot: slots.add(dtype, own.size()),
                dtype,
                offset: 0,
                strides: dense_strides(&own, order),
            };
            let from = Access { slot: outer.slot, offset: outer.offset + weights.offset, ..weights.clone() };
            args[weights.slot] = (Access { strides: [1].into(), ..copy }, Shape::of(&[own.size()]));
            *weights = Access { slot: weights.slot, ..copy.clone() };
            copies.push(SweepTask::new(own, vec![Term::Load(from)], copy, Mode::Store));
        }
    }
    copies
}
