//! Runs a loop. Between two turns of its body only pointers move: no number is copied, and nothing is allocated.

use std::ops::Range;

use super::Routine;
use super::in_place::Uses;
use super::run::Frame;
use crate::cpu::memory::{LINE, Scratch};
use crate::cpu::product::Packing;
use crate::cpu::threads::{for_each, one_of, parts_for, share_of};
use crate::cpu::{Pointers, first_error};
use crate::error::Result;
use crate::ir::task::{Access, LoopTask, Slots, Task, Work};

/// Fewer turns would leave the threads with uneven shares.
const FEWEST_SHARED: usize = 8;
/// Fewer turns would not pay for a copy of their weights.
const FEWEST_PACKED_FOR: usize = 4;

pub(super) struct Turns {
    pub body: Routine,
    /// The body's workspace, and then the states' spare rooms.
    pub scratch_bytes: usize,
    turns: usize,
    stops: bool,
    /// Turns that hand no state on can be shared among threads.
    parts: usize,
    states: Vec<State>,
    /// The scanned arguments and the stacks.
    moving: Vec<Window>,
    fixed: Vec<Window>,
}

/// One of the body's slots, as a part of one of the loop's. It moves on by `step` bytes at each turn.
struct Window {
    inner: usize,
    outer: usize,
    offset: isize,
    step: isize,
}

struct State {
    start: Window,
    end: Window,
    bytes: usize,
    /// Where in scratch memory every other turn writes it, unless it can be revised in place.
    spare: Option<usize>,
}

/// Roughly the numbers that some work computes. A loop that may stop is taken to make a few turns.
fn work_in(work: &Work) -> usize {
    let of_task = |task: &Task| match task {
        Task::Loop(inner) => {
            work_in(&inner.body).saturating_mul(if inner.stops { inner.turns.min(8) } else { inner.turns })
        }
        _ => task.footprint().iter().map(|(_, space)| space.size()).max().unwrap_or(0),
    };
    work.tasks.iter().map(of_task).fold(0, usize::saturating_add)
}

impl Turns {
    /// What must be packed first, and the loop. `slots` are those outside.
    pub fn new(looped: LoopTask, slots: &mut Slots) -> (Vec<Packing>, Turns) {
        let LoopTask { body, states, scanned, turns, stops, args, results } = looped;
        let inner_results = body.results.clone();
        let parts = if states == 0 && turns >= FEWEST_SHARED {
            parts_for([turns, work_in(&body), 8]).min(turns)
        } else {
            1
        };
        let is_fixed =
            |slot: usize| turns >= FEWEST_PACKED_FOR && (states + scanned..args.len()).contains(&slot);
        let (packings, body) = one_of(parts, || Routine::of_turn(body, &is_fixed));
        let window = |inner: usize, access: &Access, moves: bool| {
            let bytes = access.dtype.bytes() as isize;
            let step = if moves { access.strides[0] * bytes } else { 0 };
            Window { inner, outer: access.slot, offset: access.offset * bytes, step }
        };
        let arg = |index: usize, moves: bool| window(index, &args[index].0, moves);
        let result = |index: usize, moves: bool| window(inner_results[index], &results[index].0, moves);
        let (uses, mut scratch_bytes) =
            (Uses::of(&body), body.workspace_bytes.saturating_add(LINE) / LINE * LINE);
        let state = |index: usize| {
            let (start, end) = (arg(index, false), result(index, false));
            let bytes = body.slots.bytes(end.inner);
            let spare = (!uses.allow_overwriting(start.inner, end.inner)).then_some(scratch_bytes);
            scratch_bytes =
                scratch_bytes.saturating_add(spare.map_or(0, |_| bytes.next_multiple_of(LINE) + LINE));
            State { start, end, bytes, spare }
        };
        let carried = (0..states).map(state).collect();
        let stacks = (states..results.len()).map(|index| result(index, true));
        let moving = (states..states + scanned).map(|index| arg(index, true)).chain(stacks).collect();
        let mut fixed: Vec<Window> = (states + scanned..args.len()).map(|index| arg(index, false)).collect();
        let mut ahead = Vec::new();
        for mut packing in packings {
            let (inner, source) = (packing.to, arg(packing.from, false));
            (packing.from, packing.offset) = (source.outer, source.offset + packing.offset);
            fixed.push(Window {
                inner,
                outer: body.outer_copy(packing, &mut ahead, slots),
                offset: 0,
                step: 0,
            });
        }
        (ahead, Turns { body, scratch_bytes, turns, stops, parts, states: carried, moving, fixed })
    }

    fn windows(&self) -> impl Iterator<Item = &Window> {
        self.states.iter().flat_map(|state| [&state.start, &state.end]).chain(&self.moving).chain(&self.fixed)
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.windows().map(|window| window.outer)
    }

    /// The slot that only starts a state, if that state is revised in place and ends in `written`.
    pub fn start_of(&self, written: usize) -> Option<usize> {
        let State { start, end, spare, .. } = self.states.iter().find(|state| state.end.outer == written)?;
        let is_in_place = (start.offset, end.offset, *spare) == (0, 0, None);
        (is_in_place && self.slots().filter(|&slot| slot == start.outer).count() == 1).then_some(start.outer)
    }

    /// # Safety
    /// As for any kernel.
    pub unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) -> Result<()> {
        if self.parts == 1 {
            // SAFETY: the caller's promise.
            return unsafe { self.take(0..self.turns, slots, scratch) };
        }
        let run_part = |part: usize| {
            let own = Scratch::new(self.scratch_bytes)?;
            // SAFETY: the caller's promise; and each turn has results of its own.
            unsafe { self.take(share_of(self.turns, part, self.parts), slots, own.start()) }
        };
        first_error(|report| for_each(self.parts, |part| report(one_of(self.parts, || run_part(part)))))
    }

    /// # Safety
    /// As for `run`. With states, these must be all the `turns`.
    #[inline(always)]
    unsafe fn take(&self, turns: Range<usize>, slots: Pointers<'_>, scratch: *mut u8) -> Result<()> {
        // SAFETY: the loop was verified, so each window lies in its slot at each turn. A state's rooms are its own.
        unsafe {
            let frame = Frame::new(&self.body, scratch);
            for window in self.windows() {
                frame.point(
                    window.inner,
                    slots
                        .get(window.outer)
                        .wrapping_offset(window.offset + window.step * turns.start as isize),
                );
            }
            for _ in turns {
                if self.stops && *frame.slot(self.states[0].start.inner).cast::<f64>() == 0.0 {
                    break;
                }
                frame.run()?;
                for State { start, end, spare, .. } in &self.states {
                    let (written, home) = (frame.slot(end.inner), slots.get(end.outer));
                    frame.point(start.inner, written);
                    if let Some(spare) = spare {
                        frame.point(
                            end.inner,
                            if written == home { scratch.wrapping_add(*spare) } else { home },
                        );
                    }
                }
                for window in &self.moving {
                    frame.point(window.inner, frame.slot(window.inner).wrapping_offset(window.step));
                }
            }
            for State { start, end, bytes, .. } in &self.states {
                let (last, home) = (frame.slot(start.inner), slots.get(end.outer));
                if last != home {
                    home.copy_from_nonoverlapping(last, *bytes);
                }
            }
        }
        Ok(())
    }
}
