//! Turns a sweep whose rows would fill no vector, such as one over all pairs of points and their three coordinates.
//!
//! What lies across a long axis, and is small, is copied so that it lies along it. That axis then supplies the vectors.

use crate::ir::Fold;
use crate::ir::task::{Access, Mode, Slots, SweepTask, Term};
use crate::shape::{Shape, dense_strides};

const WIDEST_NARROW: usize = 7;
const SHORTEST_LONG: usize = 32;
/// A copy is worth making of numbers that are met so often.
const FEWEST_MEETINGS: usize = 8;

/// The copies that must come before `task` and after it, which has been pointed at them.
pub(super) fn turned(task: &mut SweepTask, slots: &mut Slots) -> [Vec<SweepTask>; 2] {
    if task.whole_rows || task.space.size() < SHORTEST_LONG * FEWEST_MEETINGS * WIDEST_NARROW {
        return Default::default();
    }
    task.sort_axes();
    let (space, mut copies) = (task.space.clone(), [Vec::new(), Vec::new()]);
    let lies_along = |access: &Access, axis: usize| matches!(access.strides[axis], 0 | 1);
    let is_small = |access: &Access| access.met_in(&space) <= space.size() / FEWEST_MEETINGS;
    let suits = |&axis: &usize| {
        space[axis] >= SHORTEST_LONG
            && task.accesses().all(|access| lies_along(access, axis) || is_small(access))
    };
    let is_narrow = space[space.len() - 1] <= WIDEST_NARROW;
    let Some(long) = (0..space.len()).rfind(|axis| is_narrow && suits(axis)) else { return copies };
    // It gives the shape of what the access meets, and the access as it was.
    let mut turn = |access: &mut Access| {
        let own: Shape =
            (0..space.len()).map(|axis| if access.strides[axis] == 0 { 1 } else { space[axis] }).collect();
        let strides = dense_strides(&own, (0..space.len()).filter(|&axis| axis != long).chain([long]));
        let copy =
            Access { slot: slots.add(access.dtype, own.size()), dtype: access.dtype, offset: 0, strides };
        (own, std::mem::replace(access, copy))
    };
    for load in task.terms.iter_mut().filter_map(Term::as_load_mut).filter(|load| !lies_along(load, long)) {
        let (own, from) = turn(load);
        copies[0].push(SweepTask::new(own, vec![Term::Load(from)], load.clone(), Mode::Store));
    }
    for write in task.writes.iter_mut().filter(|write| !lies_along(&write.to, long)) {
        let ((own, to), adds) = (turn(&mut write.to), write.mode == Mode::AddInto);
        copies[1].push(SweepTask::new(
            own,
            vec![Term::Load(write.to.clone())],
            to,
            if adds { Mode::AddInto } else { Mode::Store },
        ));
        if adds {
            write.mode = Mode::Fold(Fold::Sum);
        }
    }
    copies
}
