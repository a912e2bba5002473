//! Runs a scalar program over a space, one cache-sized tile at a time.
//!
//! `tiling` cuts the space into tiles and parts, and `script` turns the terms into instructions
//! that each run one vector loop over a tile. What lies between two instructions never leaves the cache.

mod actions;
mod chains;
mod instruction;
mod narrow;
mod script;
mod tiling;

pub(super) use instruction::{CONSTANTS, FIRST_STREAM, InnerCall, SCRATCH};

use std::mem::MaybeUninit;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Pointers;
use super::inner::Tile;
use super::memory::{LINE, Scratch};
use super::threads::{for_each, share_of};
use super::vector::{finish_streaming, prefetch};
use crate::error::Result;
use crate::ir::task::Slots;
use crate::ir::task::{Access, MOST_ACCESSES, Mode, SweepTask, Term, Write};
use crate::ir::{DType, Fold, Func};
use crate::shape::{Shape, Strides, row_major};
use instruction::{Extent, Instruction, run_inner};
use script::Script;
use tiling::{Tiling, Walk};

/// How many `f32` sums may follow each other before their rounding errors show.
const SHORT_SUM: usize = 16;
/// A tensor of this many bytes will not be waiting in the cache.
const FETCHED_AHEAD_FROM: usize = 4 << 20;

/// An access, in bytes.
struct Stream {
    slot: usize,
    offset: isize,
    /// Each part of a split reduction has results of its own.
    part_step: isize,
    /// The strides of an access that meets each element once, if it could share memory with another.
    pattern: Option<Strides>,
}

pub(super) struct Sweep {
    tiling: Tiling,
    script: Script,
    streams: Vec<Stream>,
    /// For each loop in turn, the bytes that each stream moves from tile to tile.
    steps: Vec<isize>,
}

/// The sweeps that do `task`: itself, the copies that turn it, and those that start and finish a reduction that spans tiles.
pub(super) fn plan(mut task: SweepTask, slots: &mut Slots) -> Vec<Sweep> {
    let [copies_in, copies_out] = narrow::turned(&mut task, slots);
    let tiling = Tiling::new(&mut task);
    let (mut before, mut after) =
        (copies_in.into_iter().flat_map(|copy| plan(copy, slots)).collect_vec(), Vec::new());
    let mut part_steps: SmallVec<isize, 4> = SmallVec::from_elem(0, task.writes.len());
    for (write, part_step) in task.writes.iter_mut().zip(&mut part_steps) {
        let (Mode::Fold(how), visits @ 2..) = (write.mode, tiling.visits(&write.to)) else { continue };
        let (len, dtype) = (slots.len(write.to.slot), write.to.dtype);
        let copies = if tiling.is_shared_by_parts(&write.to) { tiling.parts } else { 1 };
        let widens = how == Fold::Sum && dtype == DType::F32 && visits > SHORT_SUM * copies;
        let wide = if widens { DType::F64 } else { dtype };
        if copies > 1 || widens {
            // A line apart, so that no two threads write to one.
            let spacing = len.next_multiple_of(16);
            let partial = slots.add(wide, copies * spacing);
            let finish =
                gather_partials(how, [copies, len], spacing, (partial, wide), (write.to.slot, dtype));
            after.extend(plan(finish, slots));
            (write.to.slot, write.to.dtype) = (partial, wide);
            *part_step = if copies > 1 { (spacing * wide.bytes()) as isize } else { 0 };
        }
        before.extend(plan(
            SweepTask::fill(write.to.slot, slots.len(write.to.slot), how.identity(wide)),
            slots,
        ));
    }
    let may_share = script::may_read_what_it_writes(&task, &tiling)
        && task.writes.iter().all(|write| write.mode != Mode::AddInto);
    let stream = |(access, part_step): (&Access, isize)| {
        let bytes = access.dtype.bytes() as isize;
        let meets_once = access.met_in(&task.space) == task.space.size();
        let pattern = (may_share && meets_once).then(|| access.strides.clone());
        Stream { slot: access.slot, offset: access.offset * bytes, part_step, pattern }
    };
    let part_steps = task.loads().map(|_| 0).chain(part_steps);
    let mut streams = Vec::with_capacity(task.accesses().count());
    streams.extend(task.accesses().zip(part_steps).map(stream));
    assert!(streams.len() <= MOST_ACCESSES, "a sweep has a base pointer for each access");
    let step = |pass: &Walk, access: &Access| {
        access.strides[pass.axis] * (pass.block * access.dtype.bytes()) as isize
    };
    let steps =
        tiling.loops.iter().flat_map(|pass| task.accesses().map(move |access| step(pass, access))).collect();
    let mut script = Script::new(&task, &tiling);
    let is_large = task.space.size() >= FETCHED_AHEAD_FROM / task.writes[0].to.dtype.bytes();
    if let Some(innermost) = tiling.loops.last().filter(|_| is_large) {
        let [rows, cols] = tiling.tile;
        let next_tiles = task.accesses().enumerate().filter_map(|(index, access)| {
            let [.., row, col] = access.strides[..] else { unreachable!("a tiled space has two axes") };
            let ahead = step(innermost, access);
            let is_one_run = (!script.bypasses_caches || index < task.loads().count())
                && col == 1
                && (rows == 1 || row == cols as isize)
                && ahead > 0;
            is_one_run.then(|| (index, ahead as usize, rows * cols * access.dtype.bytes()))
        });
        script.fetch_ahead(&next_tiles.collect_vec());
    }
    before.push(Sweep { script, tiling, streams, steps });
    before.append(&mut after);
    before.extend(copies_out.into_iter().flat_map(|copy| plan(copy, slots)));
    before
}

/// Folds `copies` partial results of `len` numbers into one.
fn gather_partials(
    how: Fold,
    [copies, len]: [usize; 2],
    spacing: usize,
    (partial, wide): (usize, DType),
    (slot, dtype): (usize, DType),
) -> SweepTask {
    let from = Access { slot: partial, dtype: wide, offset: 0, strides: [spacing as isize, 1].into() };
    let mut terms = vec![Term::Load(from)];
    if wide != dtype {
        terms.push(Term::Apply(Func::Cast(dtype.into()), [0].into()));
    }
    let to = Access { slot, dtype, offset: 0, strides: row_major(&[1, len]) };
    let writes = vec![Write { term: terms.len() - 1, to, mode: Mode::Fold(how) }];
    SweepTask { space: Shape::of(&[copies, len]), terms, writes, whole_rows: false }
}

impl Sweep {
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.streams.iter().map(|stream| stream.slot)
    }

    /// Whether slot `written` could lie in the very memory of slot `read`, of the same type.
    pub fn may_overwrite(&self, read: usize, written: usize) -> bool {
        let only = |slot: usize| self.slots().positions(|own| own == slot).exactly_one().ok();
        only(read).zip(only(written)).is_some_and(|(read, written)| {
            let (from, to) = (&self.streams[read], &self.streams[written]);
            let are_aligned =
                from.pattern.is_some() && (&from.pattern, from.offset) == (&to.pattern, to.offset);
            are_aligned && self.script.reads_before_writing(read, written)
        })
    }

    pub fn is_one_tile(&self) -> bool {
        self.tiling.loops.is_empty()
    }

    /// A sweep of one tile, for base pointers with a stream for each slot. Its own constants join `constants`.
    pub fn inner_calls(&self, constants: &mut Vec<u64>) -> impl Iterator<Item = InnerCall> + use<'_> {
        let (earlier, [rows, cols]) = (size_of_val(&constants[..]), self.tiling.tile);
        constants.extend(&self.script.constants);
        self.script.instructions.iter().cloned().map(
            move |Instruction { inner, extent, mut operands, .. }| {
                for operand in operands.each_mut() {
                    if let Some(stream) = operand.base.checked_sub(FIRST_STREAM) {
                        let Stream { slot, offset, .. } = self.streams[stream];
                        (operand.base, operand.offset) =
                            (FIRST_STREAM + slot, operand.offset.wrapping_add_signed(offset));
                    } else if operand.base == CONSTANTS {
                        operand.offset += earlier;
                    }
                }
                let [rows, cols] = extent.map(|extent| Extent::lengths(rows, cols)[extent as usize]);
                InnerCall { inner, operands, rows, cols }
            },
        )
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and one more vector. It must have several tiles.
    #[inline]
    pub unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) -> Result<()> {
        if self.tiling.parts == 1 {
            // SAFETY: the caller's promise.
            return unsafe { self.run_part(slots, 0, scratch) };
        }
        super::first_error(|report| {
            for_each(self.tiling.parts, |part| {
                // SAFETY: the caller's promise; and no two parts write to one element.
                let run = |own: Scratch| unsafe { self.run_part(slots, part, own.start()) };
                report(Scratch::new(self.scratch_bytes()).and_then(run));
            });
        })
    }

    pub fn scratch_bytes(&self) -> usize {
        self.script.scratch_bytes
    }

    /// # Safety
    /// As for `run`, with `scratch_bytes` at `scratch`.
    unsafe fn run_part(&self, slots: Pointers<'_>, part: usize, scratch: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.run_tiles(slots, part, scratch) };
        if self.script.bypasses_caches {
            finish_streaming();
        }
        outcome
    }

    /// # Safety
    /// As for `run_part`.
    #[inline(always)]
    unsafe fn run_tiles(&self, slots: Pointers<'_>, part: usize, scratch: *mut u8) -> Result<()> {
        let Tiling { loops, split, parts, .. } = &self.tiling;
        let mut bases = [MaybeUninit::<*mut u8>::uninit(); FIRST_STREAM + MOST_ACCESSES];
        bases[SCRATCH].write(scratch);
        bases[CONSTANTS].write(self.script.constants.as_ptr().cast_mut().cast());
        for (base, stream) in bases[FIRST_STREAM..].iter_mut().zip(&self.streams) {
            base.write(
                slots.get(stream.slot).wrapping_offset(stream.offset + stream.part_step * part as isize),
            );
        }
        // SAFETY: these have just been written.
        let bases = unsafe { bases[..FIRST_STREAM + self.streams.len()].assume_init_mut() };
        let advance = |bases: &mut [*mut u8], pass: usize, times: isize| {
            let steps = &self.steps[pass * self.streams.len()..];
            bases[FIRST_STREAM..]
                .iter_mut()
                .zip(steps)
                .for_each(|(base, step)| *base = base.wrapping_offset(step * times));
        };
        let range = |index: usize| match loops[index].count {
            count if index == *split => share_of(count, part, *parts),
            count => 0..count,
        };
        let ranges: SmallVec<_, 6> = (0..loops.len()).map(range).collect();
        let mut position: SmallVec<usize, 6> = ranges.iter().map(|range| range.start).collect();
        let (ranges, position) = (&ranges[..], &mut position[..]);
        advance(bases, *split, position[*split] as isize);
        loop {
            // SAFETY: the tile at `position` lies within the space, and the bases have followed it.
            unsafe { self.run_tile(bases.as_ptr(), self.tiling.tile_at(position))? };
            let mut pass = position.len() - 1;
            while position[pass] + 1 == ranges[pass].end {
                if pass == 0 {
                    return Ok(());
                }
                advance(bases, pass, 1 - ranges[pass].len() as isize);
                (position[pass], pass) = (ranges[pass].start, pass - 1);
            }
            advance(bases, pass, 1);
            position[pass] += 1;
        }
    }

    /// # Safety
    /// `bases` must point at a tile of this size.
    #[inline(always)]
    unsafe fn run_tile(&self, bases: *const *mut u8, [rows, cols]: [usize; 2]) -> Result<()> {
        let lengths = Extent::lengths(rows, cols);
        for instruction in &self.script.instructions {
            let (base, bytes) = &instruction.ahead;
            for offset in bytes.clone().step_by(LINE) {
                // SAFETY: the base is a stream's.
                prefetch(unsafe { *bases.add(*base) }.wrapping_add(offset));
            }
            let tile = Tile { operands: &instruction.operands, bases };
            let (rows, cols) =
                (lengths[instruction.extent[0] as usize], lengths[instruction.extent[1] as usize]);
            // SAFETY: the script was made for this tiling, with strides that each inner loop accepts.
            unsafe { run_inner(instruction.inner, tile, rows, cols)? };
        }
        Ok(())
    }
}
