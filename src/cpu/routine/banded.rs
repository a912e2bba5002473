//! Runs a stretch band by band. From one band to the next only pointers move.

use itertools::Itertools;

use super::Routine;
use super::in_place::Uses;
use super::run::Frame;
use crate::cpu::bands::{Banded, Window};
use crate::cpu::memory::Scratch;
use crate::cpu::product::Packing;
use crate::cpu::threads::{for_each, one_of, share_of};
use crate::cpu::{Pointers, first_error};
use crate::error::Result;
use crate::ir::task::{Slots, Work};

pub(super) struct Bands {
    count: usize,
    bands: usize,
    parts: usize,
    /// For the narrower bands, and then for those with one place more.
    bodies: Vec<(Routine, Vec<Window>)>,
}

impl Bands {
    /// What must be packed first, and the bands. `slots` are those outside.
    pub fn new(Banded { count, bands, parts, bodies }: Banded, slots: &mut Slots) -> (Vec<Packing>, Bands) {
        let mut ahead = Vec::new();
        let routine = |(work, mut windows): (Work, Vec<Window>)| {
            // The inputs' windows come first, in order.
            let inputs = work.inputs;
            let is_fixed =
                |slot: usize| slot < inputs && (windows[slot].step, windows[slot].part_step) == (0, 0);
            let (packings, body) = one_of(parts, || Routine::of_band(work, &is_fixed));
            for mut packing in packings {
                let inner = packing.to;
                packing.from = windows[packing.from].outer;
                let outer = body.outer_copy(packing, &mut ahead, slots);
                windows.push(Window::onto(inner, outer));
            }
            (body, windows)
        };
        let bodies = bodies.into_iter().map(routine).collect();
        (ahead, Bands { count, bands, parts, bodies })
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.bodies.iter().flat_map(|(_, windows)| windows).map(|window| window.outer)
    }

    /// Whether each band reads of `read` only the places that it then writes of `written`.
    pub fn may_overwrite(&self, read: usize, written: usize) -> bool {
        self.bodies.iter().all(|(body, windows)| {
            let only = |slot: usize| windows.iter().filter(|window| window.outer == slot).exactly_one().ok();
            only(read).zip(only(written)).is_some_and(|(from, to)| {
                from.is_apart
                    && to.is_apart
                    && from.step == to.step
                    && Uses::of(body).allow_overwriting(from.inner, to.inner)
            })
        })
    }

    pub fn bytes(&self) -> usize {
        self.bodies.iter().map(|(body, _)| body.bytes()).sum()
    }

    /// # Safety
    /// Each slot must hold all that the stretch's tasks access, and one more vector.
    pub unsafe fn run(&self, slots: Pointers<'_>) -> Result<()> {
        let workspace_bytes = self.bodies.iter().map(|(body, _)| body.workspace_bytes).max().unwrap_or(0);
        // Stretches of many sizes then share a few blocks of memory.
        let workspace_bytes =
            if workspace_bytes < 16 << 20 { workspace_bytes.next_power_of_two() } else { workspace_bytes };
        let run_part = |part: usize| {
            let workspace = Scratch::new(workspace_bytes)?;
            let start = |window: &Window| slots.get(window.outer).wrapping_add(part * window.part_step);
            // SAFETY: the caller's promise. A band touches only its own places, and a part only its own sums.
            unsafe {
                self.bodies[0]
                    .1
                    .iter()
                    .filter(|window| window.is_cleared)
                    .for_each(|window| start(window).write_bytes(0, window.part_step));
                for band in share_of(self.bands, part, self.parts) {
                    let places = share_of(self.count, band, self.bands);
                    let (body, windows) = &self.bodies[places.len() - self.count / self.bands];
                    let frame = Frame::new(body, workspace.start());
                    for window in windows {
                        frame.point(
                            window.inner,
                            start(window).wrapping_offset(places.start as isize * window.step),
                        );
                    }
                    frame.run()?;
                }
            }
            Ok(())
        };
        first_error(|report| for_each(self.parts, |part| report(one_of(self.parts, || run_part(part)))))
    }
}
