//! Moves long sums of overlapping `f32` writes into double precision.
//!
//! The gradients of windows and of many views add into one slot again and again, in no order that a fold could
//! shorten. Each addition rounds, and alike numbers all round the same way.

use itertools::Itertools;
use smallvec::SmallVec;

use super::widen::{cast, run, widen};
use crate::ir::task::Slots;
use crate::ir::task::{Access, Mode, ProductTask, SweepTask, Task};
use crate::ir::{DType, Scalar};
use crate::shape::Shape;

/// The most numbers that are added in turn into one `f32`.
pub(super) const LONGEST_SUM: usize = 256;
/// A product in double precision takes twice the time, so it is allowed this many times the additions.
const PRODUCT_ALLOWANCE: usize = 4;
/// A product sums at least this much of its depth in registers, between two additions.
const SHORTEST_STRETCH: usize = 256;

/// The same work, with each slot that would drift summed in a wider one, which is added to it at the end.
pub(super) fn without_drift(tasks: Vec<Task>, slots: &mut Slots) -> Vec<Task> {
    // For each slot: the additions into one of its numbers, and the last task that makes any.
    let mut sums = vec![(0, 0); slots.count()];
    for (index, task) in tasks.iter().enumerate() {
        for (slot, count) in additions(task) {
            sums[slot] = (count.saturating_add(sums[slot].0), index);
        }
    }
    if sums.iter().all(|&(count, _)| count <= LONGEST_SUM) {
        return tasks;
    }
    let (mut widened, mut wide_slots) = (Vec::new(), vec![None; slots.count()]);
    for (index, mut task) in tasks.into_iter().enumerate() {
        let (added_into, mut finished) = (additions(&task).into_iter().map(|(slot, _)| slot), Vec::new());
        for slot in added_into.filter(|&slot| sums[slot].0 > LONGEST_SUM).unique() {
            let len = slots.len(slot);
            let wide = *wide_slots[slot].get_or_insert_with(|| {
                let wide = slots.add(DType::F64, len);
                widened.push(Task::Sweep(SweepTask::fill(wide, len, Scalar::of(DType::F64, 0.0))));
                wide
            });
            match &mut task {
                Task::Sweep(sweep) => {
                    let adding = sweep.writes.iter_mut().filter(|write| write.mode == Mode::AddInto);
                    for write in adding.filter(|write| write.to.slot == slot) {
                        (write.to.slot, write.to.dtype) = (wide, DType::F64);
                    }
                }
                Task::Product(product) => widened.extend(widen_product(product, wide, slots)),
                _ => unreachable!("only sweeps and products make additions"),
            }
            if sums[slot].1 == index {
                finished.push(cast(len, run(wide, DType::F64, 0), run(slot, DType::F32, 0), Mode::AddInto));
            }
        }
        widened.push(task);
        widened.append(&mut finished);
    }
    widened
}

/// The `f32` slots that `task` adds into, each with about how often it meets one number there.
fn additions(task: &Task) -> SmallVec<(usize, usize), 2> {
    let overlap = |to: &Access, space: &Shape| {
        let (first, last) = to.reach(space);
        space.size().div_ceil(last.abs_diff(first) + 1)
    };
    let is_single = |to: &Access, space: &Shape| to.dtype == DType::F32 && !space.contains(&0);
    match task {
        Task::Sweep(SweepTask { space, writes, .. }) => {
            let adding =
                writes.iter().filter(|write| write.mode == Mode::AddInto && is_single(&write.to, space));
            adding.map(|write| (write.to.slot, overlap(&write.to, space))).collect()
        }
        Task::Product(product @ ProductTask { to, space, add_into: true, .. }) if is_single(to, space) => {
            let count =
                overlap(to, &product.results()).saturating_mul(product.depth().div_ceil(SHORTEST_STRETCH));
            [(to.slot, count / PRODUCT_ALLOWANCE)].into()
        }
        _ => SmallVec::new(),
    }
}

/// Points `product` at the slot `wide`, and at wide copies of its operands. It gives the tasks that make those.
fn widen_product(product: &mut ProductTask, wide: usize, slots: &mut Slots) -> [Task; 2] {
    (product.to.slot, product.to.dtype) = (wide, DType::F64);
    product.operands.each_mut().map(|operand| widen(operand, &product.space, DType::F64, slots))
}
