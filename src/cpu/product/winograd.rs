//! Convolutions by 3 × 3 filters with 2.25 times fewer multiplications: Winograd's F(2 × 2, 3 × 3).
//!
//! A patch of 4 × 4 pixels and a filter each become 16 numbers by sums and differences. Their 16 products, summed over
//! the channels, give 2 × 2 results in the same way. No result reads a pixel outside its own window, so a NaN stays
//! where it belongs.

use fearless_simd::prelude::*;
use itertools::Itertools;

use super::blocks::Variants;
use super::groups::{BIAS, Groups, LEFT, OUT, Offsets, RIGHT, each};
use super::{Multiplier, Share, plan_groups};
use crate::cpu::memory::Scratch;
use crate::cpu::threads::{for_each, share_of};
use crate::cpu::vector::{Isa, WIDEST, load, rectified, store, unrolled, with_isa};
use crate::cpu::{Pointers, first_error};
use crate::error::Result;
use crate::ir::task::{Access, Mode, ProductTask, Slots, Summand, SweepTask, Term, Write};
use crate::ir::{DType, Func, Scalar};
use crate::shape::{Shape, offsets};

/// The patches that one part takes, so that all it makes of them stays in the cache.
const PATCHES: usize = 48;
/// With fewer channels, the sums and differences cost more than they save.
const CHANNELS: std::ops::RangeInclusive<usize> = 32..=512;

pub(in crate::cpu) struct Winograd {
    /// The right operand is the transformed filters, as `[filters / breadth, 16, channels, breadth]`.
    slots: [usize; 4],
    start: Offsets,
    /// Where each image starts in the left operand and in the result.
    images: Vec<(isize, isize)>,
    sides: [Side; 2],
    channels: usize,
    filters: usize,
    /// So many filters are taken at a time.
    breadth: usize,
    has_bias: bool,
    rectify: bool,
    /// The 16 products of one part and one breadth of filters.
    products: Multiplier,
}

/// The height or the width. Each pair is for the left operand and the result.
struct Side {
    /// Where each patch starts, and whether its second result lies within the image.
    patches: Vec<([isize; 2], bool)>,
    apart: [isize; 2],
}

/// How far apart the 16 matrices of a part lie, if each has rows of `len`. The extra keeps them off one cache set.
fn plane(len: usize) -> usize {
    PATCHES * len + WIDEST
}

impl Winograd {
    /// The sweep that transforms the filters, and the kernel that follows it.
    pub fn suiting(task: &ProductTask, slots: &mut Slots) -> Option<(SweepTask, Winograd)> {
        let [a, b] = &task.operands;
        let is_plain = task.summand == Summand::Product && !task.add_into && task.to.dtype == DType::F32;
        is_plain
            .then(|| Winograd::new(task, a, b, slots).or_else(|| Winograd::new(task, b, a, slots)))
            .flatten()
    }

    fn new(
        task: &ProductTask,
        pixels: &Access,
        bank: &Access,
        slots: &mut Slots,
    ) -> Option<(SweepTask, Winograd)> {
        let (space, to, left) = (&task.space, &task.to.strides, &pixels.strides);
        let axes = |belongs: &dyn Fn(usize) -> bool| {
            (0..space.len()).filter(|&a| space[a] > 1 && belongs(a)).collect_vec()
        };
        let taps: [usize; 2] = axes(&|a| to[a] == 0 && space[a] == 3).try_into().ok()?;
        let [channel] = axes(&|a| to[a] == 0 && space[a] != 3).try_into().ok()?;
        let [filter] = axes(&|a| to[a] != 0 && bank.strides[a] != 0).try_into().ok()?;
        let (channels, filters, mut rows) =
            (space[channel], space[filter], axes(&|a| to[a] != 0 && a != filter));
        let is_bias_by_filter = |bias: &Access| bias.strides[filter] == 1 && bias.met_in(space) == filters;
        let fits =
            CHANNELS.contains(&channels) && channels.is_multiple_of(WIDEST) && filters.is_multiple_of(32);
        let is_channels_last = (left[channel], left[filter], to[filter]) == (1, 0, 1);
        if !(fits
            && is_channels_last
            && pixels.dtype == DType::F32
            && task.bias.iter().all(is_bias_by_filter))
        {
            return None;
        }
        let mut side = |tap: usize| {
            // One tap further is so many places further, which is the dilation.
            let dilation = |&a: &usize| {
                (left[a] > 0 && left[tap] > 0 && left[tap] % left[a] == 0)
                    .then(|| (left[tap] / left[a]) as usize)
            };
            let (place, apart) = rows
                .iter()
                .enumerate()
                .filter_map(|(place, a)| Some((place, dilation(a)?)))
                .min_by_key(|pair| pair.1)?;
            let (a, len) = (rows[place], space[rows.remove(place)]);
            let firsts = (0..len).filter(|first| (first / apart).is_multiple_of(2));
            let patches = firsts
                .map(|first| ([left[a], to[a]].map(|stride| stride * first as isize), first + apart < len));
            (3 * apart <= len)
                .then(|| Side { patches: patches.collect(), apart: [left[tap], to[a] * apart as isize] })
        };
        let sides = [side(taps[0])?, side(taps[1])?];
        let outer: Shape = rows.iter().map(|&a| space[a]).collect();
        // The filters are transformed at each run, so each must meet many patches.
        if outer.size() * sides[0].patches.len() * sides[1].patches.len() < channels.max(2 * PATCHES) {
            return None;
        }
        let [from, into] = [left, to].map(|strides| rows.iter().map(|&a| strides[a]).collect_vec());
        let (breadth, bias) =
            (if filters.is_multiple_of(64) { 64 } else { 32 }, task.bias.as_ref().unwrap_or(&task.to));
        let transformed = slots.add(DType::F32, 16 * channels * filters);
        let [by_filter, by_channel] = [filter, channel].map(|a| bank.strides[a]);
        let first_tap =
            Access { strides: [by_filter * breadth as isize, by_channel, by_filter].into(), ..*bank };
        let space = Shape::of(&[filters / breadth, channels, breadth]);
        let winograd = Winograd {
            slots: [pixels.slot, transformed, task.to.slot, bias.slot],
            start: [pixels.offset, 0, task.to.offset, bias.offset],
            images: offsets(&outer, &from).zip(offsets(&outer, &into)).collect(),
            has_bias: task.bias.is_some(),
            rectify: task.rectify,
            products: products(channels, breadth),
            sides,
            channels,
            filters,
            breadth,
        };
        Some((transform_filters(space, first_tap, taps.map(|a| bank.strides[a]), transformed), winograd))
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.into_iter()
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and one more vector.
    pub unsafe fn run(&self, slots: Pointers<'_>) -> Result<()> {
        let count = self.images.len() * self.sides[0].patches.len() * self.sides[1].patches.len();
        let parts = count.div_ceil(PATCHES).next_multiple_of(2);
        let bytes = 16 * (plane(self.channels) + plane(self.breadth)) * size_of::<f32>();
        first_error(|report| {
            for_each(parts, |part| {
                let bases = each(|i| slots.get(self.slots[i]).cast::<f32>().wrapping_offset(self.start[i]));
                let patches = share_of(count, part, parts);
                // SAFETY: the caller's promise; no two parts have one patch, and none has more than `PATCHES`.
                let run = |own: Scratch| with_isa!(S => unsafe { self.run_part::<S>(bases, patches, own.start().cast()) });
                report(Scratch::new(bytes).map(run));
            })
        })
    }

    /// Where a patch starts in the left operand and in the result, and whether it has a second row and column.
    #[inline(always)]
    fn locate(&self, patch: usize) -> (isize, isize, [bool; 2]) {
        let [down, across] = self.sides.each_ref().map(|side| &side.patches);
        let (line, (column, has_column)) = (patch / across.len(), across[patch % across.len()]);
        let (image, (row, has_row)) = (self.images[line / down.len()], down[line % down.len()]);
        (image.0 + row[0] + column[0], image.1 + row[1] + column[1], [has_row, has_column])
    }

    /// # Safety
    /// As for `run`, with room at `scratch` for 16 planes of channels and 16 of filters. `S` must be in use.
    unsafe fn run_part<S: Isa>(
        &self,
        bases: [*mut f32; 4],
        patches: std::ops::Range<usize>,
        scratch: *mut f32,
    ) {
        // SAFETY: the caller's promise.
        let simd = unsafe { S::assume() };
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise. A patch's fourth row or column is read only if its second result exists.
            || unsafe {
                let (&Winograd { channels, breadth, .. }, width) = (self, S::f32s::LEN);
                let ([down, across], zero) = (self.sides.each_ref().map(|side| side.apart), S::f32s::splat(simd, 0.0));
                let sums = scratch.add(16 * plane(channels));
                for (index, patch) in patches.clone().enumerate() {
                    let (from, _, has_second) = self.locate(patch);
                    let [rows, columns] = [(down[0], has_second[0]), (across[0], has_second[1])]
                        .map(|(apart, has_second)| [0, apart, 2 * apart, apart * (2 + isize::from(has_second))]);
                    for channel in (0..channels).step_by(width) {
                        let (from, to) = (bases[LEFT].offset(from).add(channel), scratch.add(index * channels + channel));
                        let mut lines = [[zero; 4]; 4];
                        unrolled!(i in [0 1 2 3] below 4 => {
                            unrolled!(j in [0 1 2 3] below 4 => lines[i][j] = load(simd, from.offset(rows[i] + columns[j])));
                            lines[i] = spread::<S>(lines[i]);
                        });
                        unrolled!(j in [0 1 2 3] below 4 => {
                            let column = spread::<S>([lines[0][j], lines[1][j], lines[2][j], lines[3][j]]);
                            unrolled!(i in [0 1 2 3] below 4 => store(to.add((4 * i + j) * plane(channels)), column[i]));
                        });
                    }
                }
                let all = Share { batch: 0..16, rows: 0..patches.len(), vectors: 0..breadth / width, depth: 0..channels };
                let floor = if self.rectify { zero } else { S::f32s::splat(simd, f32::NAN) };
                for first in (0..self.filters).step_by(breadth) {
                    let operands = [scratch, bases[RIGHT].add(16 * channels * first), sums, sums].map(<*mut f32>::cast);
                    (self.products.run_share)(&self.products, &all, operands, std::ptr::null_mut());
                    for (index, patch) in patches.clone().enumerate() {
                        let (_, to, [has_row, has_column]) = self.locate(patch);
                        for filter in (0..breadth).step_by(width) {
                            let (from, to) = (sums.add(index * breadth + filter), bases[OUT].offset(to).add(first + filter));
                            let bias = if self.has_bias { load(simd, bases[BIAS].add(first + filter)) } else { zero };
                            let mut lines = [[zero; 2]; 4];
                            unrolled!(i in [0 1 2 3] below 4 => {
                                let mut line = [zero; 4];
                                unrolled!(j in [0 1 2 3] below 4 => line[j] = load(simd, from.add((4 * i + j) * plane(breadth))));
                                lines[i] = gathered::<S>(line);
                            });
                            unrolled!(j in [0 1] below 2 => {
                                let column = gathered::<S>([lines[0][j], lines[1][j], lines[2][j], lines[3][j]]);
                                unrolled!(i in [0 1] below 2 => if (i == 0 || has_row) && (j == 0 || has_column) {
                                    store(to.offset(i as isize * down[1] + j as isize * across[1]), rectified(column[i] + bias, floor));
                                });
                            });
                        }
                    }
                }
            },
        )
    }
}

#[inline(always)]
fn spread<S: Isa>([a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 4] {
    [a - c, b + c, c - b, b - d]
}

#[inline(always)]
fn gathered<S: Isa>([a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 2] {
    [a + b + c, b - c - d]
}

/// Three taps become `a`, `(a + b + c) / 2`, `(a - b + c) / 2` and `c`, along the rows and then down the columns.
fn transform_filters(space: Shape, first_tap: Access, apart: [isize; 2], slot: usize) -> SweepTask {
    fn push(terms: &mut Vec<Term>, term: Term) -> usize {
        terms.push(term);
        terms.len() - 1
    }
    let mut terms = vec![Term::Number(Scalar::of(DType::F32, 0.5))];
    let widened = |terms: &mut Vec<Term>, [a, b, c]: [usize; 3]| {
        let mut apply = |func: Func, args: [usize; 2]| push(terms, Term::Apply(func, args.into()));
        let ends = apply(Func::Add, [a, c]);
        let [more, less] = [Func::Add, Func::Sub].map(|func| apply(func, [ends, b]));
        [a, apply(Func::Mul, [more, 0]), apply(Func::Mul, [less, 0]), c]
    };
    let rows = [0, 1, 2].map(|i| {
        let taps = [0, 1, 2].map(|j| {
            let tap = Access { offset: first_tap.offset + i * apart[0] + j * apart[1], ..first_tap.clone() };
            let loaded = push(&mut terms, Term::Load(tap));
            push(&mut terms, Term::Apply(Func::Cast(DType::F32.into()), [loaded].into()))
        });
        widened(&mut terms, taps)
    });
    let (matrix, mut writes) = ((space[1] * space[2]) as isize, Vec::new());
    for j in 0..4 {
        for (i, term) in widened(&mut terms, rows.map(|row| row[j])).into_iter().enumerate() {
            let (offset, strides) =
                ((4 * i + j) as isize * matrix, [16 * matrix, space[2] as isize, 1].into());
            writes.push(Write {
                term,
                to: Access { slot, dtype: DType::F32, offset, strides },
                mode: Mode::Store,
            });
        }
    }
    SweepTask { space, terms, writes, whole_rows: false }
}

/// Each of 16 planes of patches by its matrix of filters. They lie so that neither is packed.
fn products(channels: usize, breadth: usize) -> Multiplier {
    let mut slots = Slots::default();
    let mut access = |strides: [usize; 4]| {
        let slot = slots.add(DType::F32, 16 * strides[0]);
        Access { slot, dtype: DType::F32, offset: 0, strides: strides.map(|stride| stride as isize).into() }
    };
    let task = ProductTask {
        space: Shape::of(&[16, PATCHES, breadth, channels]),
        summand: Summand::Product,
        operands: [access([plane(channels), channels, 0, 1]), access([channels * breadth, 0, 1, breadth])],
        to: access([plane(breadth), breadth, 1, 0]),
        add_into: false,
        bias: None,
        rectify: false,
    };
    let (groups, variants) = (
        Groups::new(&task, &task.operands[0], &task.operands[1]),
        with_isa!(S => Variants::of::<S, f32, false>()),
    );
    let (products, finish) = plan_groups(&task, groups, variants, &mut slots);
    assert!(finish.is_empty() && products.scratch_bytes() == 0, "these products need no memory of their own");
    products
}
