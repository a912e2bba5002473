//! Convolutions by 3 × 3 filters with 2.25 times fewer multiplications: Winograd's F(2 × 2, 3 × 3).
//!
//! A patch of 4 × 4 pixels and a filter each become 16 numbers by sums and differences. Their 16 products, summed over
//! the channels, give 2 × 2 results in the same way. No result reads a pixel outside its own window, so a NaN stays
//! where it belongs.

use std::ops::Range;

use fearless_simd::prelude::*;
use itertools::Itertools;

use super::blocks::Variants;
use super::groups::{BIAS, Groups, LEFT, OUT, Offsets, RIGHT, each};
use super::{Multiplier, Share, plan_groups};
use crate::cpu::memory::Scratch;
use crate::cpu::threads::{self, for_each, share_of};
use crate::cpu::vector::{Isa, WIDEST, load, prefetch, rectified, store, unrolled, with_isa};
use crate::cpu::{Pointers, first_error};
use crate::error::Result;
use crate::ir::task::{Access, Mode, ProductTask, Slots, Summand, SweepTask, Term};
use crate::ir::{DType, Func};
use crate::shape::{Shape, dense_strides, offsets};

/// A block has so many patches, filters and channels, so that all that is made of it stays in the cache.
const PATCHES: usize = 54;
const BREADTH: usize = 32;
const DEPTH: usize = 128;
/// With fewer channels or patches, the sums and differences cost more than they save.
const CHANNELS: std::ops::RangeInclusive<usize> = 32..=512;
const FEWEST_PATCHES: usize = 12;
/// The filters of one channel are too short a run for the processor to foresee, so later ones are asked for.
const CHANNELS_AHEAD: isize = 4;

pub(in crate::cpu) struct Winograd {
    slots: [usize; 4],
    start: Offsets,
    /// Where each image starts in the left operand and in the result.
    images: Vec<(isize, isize)>,
    sides: [Side; 2],
    channels: usize,
    filters: usize,
    /// The right operand's strides down a filter, across it, and by channel. Its filters are neighbours.
    bank_strides: [isize; 3],
    has_bias: bool,
    rectify: bool,
    /// The 16 products of a first block of channels, and of a later one, which adds to them.
    products: [Multiplier; 2],
}

/// The height or the width. Each pair is for the left operand and the result.
struct Side {
    /// Where each patch starts, and whether its second result lies within the image.
    patches: Vec<([isize; 2], bool)>,
    apart: [isize; 2],
}

/// How far apart the 16 matrices of a block lie. The extra keeps them off one cache set.
const fn plane(rows: usize, len: usize) -> usize {
    rows * len + WIDEST
}

const FILTERS_PLANE: usize = plane(DEPTH, BREADTH);
const SUMS_PLANE: usize = plane(PATCHES, BREADTH);

/// How far apart the transformed patches lie, and their planes.
fn patch_strides(channels: usize) -> [usize; 2] {
    [channels + WIDEST, plane(PATCHES, channels + WIDEST)]
}

impl Winograd {
    /// The kernel, after a sweep that lays out the filters unless they lie as it reads them.
    pub fn suiting(task: &ProductTask, slots: &mut Slots) -> Option<(Option<SweepTask>, Winograd)> {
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
    ) -> Option<(Option<SweepTask>, Winograd)> {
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
        let fits = CHANNELS.contains(&channels)
            && channels.is_multiple_of(WIDEST)
            && filters.is_multiple_of(BREADTH);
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
        if outer.size() * sides[0].patches.len() * sides[1].patches.len() < FEWEST_PATCHES {
            return None;
        }
        let [from, into] = [left, to].map(|strides| rows.iter().map(|&a| strides[a]).collect_vec());
        let strides = [taps[0], taps[1], channel, filter].map(|a| bank.strides[a]).into();
        let (copy, bank) = laid_out(Access { strides, ..*bank }, [channels, filters], slots);
        let bias = task.bias.as_ref().unwrap_or(&task.to);
        let winograd = Winograd {
            slots: [pixels.slot, bank.slot, task.to.slot, bias.slot],
            start: [pixels.offset, bank.offset, task.to.offset, bias.offset],
            images: offsets(&outer, &from).zip(offsets(&outer, &into)).collect(),
            bank_strides: [0, 1, 2].map(|axis| bank.strides[axis]),
            has_bias: task.bias.is_some(),
            rectify: task.rectify,
            products: [false, true].map(|add_into| products(channels, add_into)),
            sides,
            channels,
            filters,
        };
        Some((copy, winograd))
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.into_iter()
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and one more vector.
    pub unsafe fn run(&self, slots: Pointers<'_>) -> Result<()> {
        let count = self.images.len() * self.sides[0].patches.len() * self.sides[1].patches.len();
        let (blocks, threads, breadths) = (count.div_ceil(PATCHES), threads::count(), self.filters / BREADTH);
        // Each block of patches transforms all the filters, so threads share a few blocks by their filters.
        let [blocks, shares] = match blocks >= 4 * threads || blocks.is_multiple_of(threads) {
            true => [blocks.next_multiple_of(threads), 1],
            false => [blocks, threads.min(breadths)],
        };
        let bytes = 16 * (patch_strides(self.channels)[1] + FILTERS_PLANE + SUMS_PLANE) * size_of::<f32>();
        first_error(|report| {
            for_each(blocks * shares, |part| {
                let bases = each(|i| slots.get(self.slots[i]).cast::<f32>().wrapping_offset(self.start[i]));
                let patches = share_of(count, part % blocks, blocks);
                let breadths = share_of(breadths, part / blocks, shares);
                // SAFETY: the caller's promise; no two parts have one result, and none has more than `PATCHES`.
                let run = |own: Scratch| unsafe {
                    with_isa!(S => self.run_part::<S>(bases, patches, breadths, own.start().cast()))
                };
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
    /// As for `run`, with room at `scratch` for 16 planes of patches, of filters and of sums. `S` must be in use.
    unsafe fn run_part<S: Isa>(
        &self,
        bases: [*mut f32; 4],
        patches: Range<usize>,
        breadths: Range<usize>,
        scratch: *mut f32,
    ) {
        // SAFETY: the caller's promise.
        let simd = unsafe { S::assume() };
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe {
                let filters = scratch.add(16 * patch_strides(self.channels)[1]);
                let sums = filters.add(16 * FILTERS_PLANE);
                self.transform_patches(simd, bases[LEFT], patches.clone(), scratch);
                for first in breadths.map(|breadth| breadth * BREADTH) {
                    for channel in (0..self.channels).step_by(DEPTH) {
                        let depth = DEPTH.min(self.channels - channel);
                        let bank = bases[RIGHT].offset(channel as isize * self.bank_strides[2]).add(first);
                        self.transform_filters(simd, bank, depth, filters);
                        let vectors = 0..BREADTH / S::f32s::LEN;
                        let all = Share { batch: 0..16, rows: 0..patches.len(), vectors, depth: 0..depth };
                        let operands = [scratch.add(channel), filters, sums, sums].map(<*mut f32>::cast);
                        let products = &self.products[usize::from(channel > 0)];
                        (products.run_share)(products, &all, operands, std::ptr::null_mut());
                    }
                    let [out, bias] = [OUT, BIAS].map(|k| bases[k].wrapping_add(first));
                    self.store_results(simd, sums, patches.clone(), out, bias);
                }
            },
        )
    }

    /// # Safety
    /// As for `run_part`. A patch's fourth row or column is read only if its second result exists.
    #[inline(always)]
    unsafe fn transform_patches<S: Isa>(
        &self,
        simd: S,
        pixels: *mut f32,
        patches: Range<usize>,
        to: *mut f32,
    ) {
        let ([row, plane], zero) = (patch_strides(self.channels), S::f32s::splat(simd, 0.0));
        for (index, patch) in patches.enumerate() {
            let (from, _, has_second) = self.locate(patch);
            let [rows, columns] = [0, 1].map(|k| {
                let apart = self.sides[k].apart[0];
                [0, apart, 2 * apart, apart * (2 + isize::from(has_second[k]))]
            });
            for channel in (0..self.channels).step_by(S::f32s::LEN) {
                // SAFETY: the caller's promise.
                unsafe {
                    let (from, to) = (pixels.offset(from).add(channel), to.add(index * row + channel));
                    let mut lines = [[zero; 4]; 4];
                    unrolled!(i in [0 1 2 3] below 4 => {
                        unrolled!(j in [0 1 2 3] below 4 => lines[i][j] = load(simd, from.offset(rows[i] + columns[j])));
                        lines[i] = spread::<S>(lines[i]);
                    });
                    unrolled!(j in [0 1 2 3] below 4 => {
                        let column = spread::<S>([lines[0][j], lines[1][j], lines[2][j], lines[3][j]]);
                        unrolled!(i in [0 1 2 3] below 4 => store(to.add((4 * i + j) * plane), column[i]));
                    });
                }
            }
        }
    }

    /// # Safety
    /// As for `run_part`; `bank` must be the first tap of `BREADTH` filters with `depth` channels.
    #[inline(always)]
    unsafe fn transform_filters<S: Isa>(&self, simd: S, bank: *mut f32, depth: usize, to: *mut f32) {
        let ([down, across, by_channel], half) = (self.bank_strides, S::f32s::splat(simd, 0.5));
        for channel in 0..depth {
            for filter in (0..BREADTH).step_by(S::f32s::LEN) {
                // SAFETY: the caller's promise.
                unsafe {
                    let from = bank.offset(channel as isize * by_channel).add(filter);
                    let (to, mut lines) = (to.add(channel * BREADTH + filter), [[half; 4]; 3]);
                    unrolled!(i in [0 1 2] below 3 => {
                        let mut taps = [half; 3];
                        unrolled!(j in [0 1 2] below 3 => {
                            let tap = from.offset(i as isize * down + j as isize * across);
                            prefetch(tap.wrapping_offset(CHANNELS_AHEAD * by_channel));
                            taps[j] = load(simd, tap);
                        });
                        lines[i] = widened::<S>(taps, half);
                    });
                    unrolled!(j in [0 1 2 3] below 4 => {
                        let column = widened::<S>([lines[0][j], lines[1][j], lines[2][j]], half);
                        unrolled!(i in [0 1 2 3] below 4 => store(to.add((4 * i + j) * FILTERS_PLANE), column[i]));
                    });
                }
            }
        }
    }

    /// # Safety
    /// As for `run_part`; `out` and `bias` must be those of the first of `BREADTH` filters.
    #[inline(always)]
    unsafe fn store_results<S: Isa>(
        &self,
        simd: S,
        sums: *mut f32,
        patches: Range<usize>,
        out: *mut f32,
        bias: *mut f32,
    ) {
        let ([down, across], zero) = ([0, 1].map(|k| self.sides[k].apart[1]), S::f32s::splat(simd, 0.0));
        let floor = if self.rectify { zero } else { S::f32s::splat(simd, f32::NAN) };
        for (index, patch) in patches.enumerate() {
            let (_, to, [has_row, has_column]) = self.locate(patch);
            for filter in (0..BREADTH).step_by(S::f32s::LEN) {
                // SAFETY: the caller's promise.
                unsafe {
                    let (from, to) = (sums.add(index * BREADTH + filter), out.offset(to).add(filter));
                    let bias = if self.has_bias { load(simd, bias.add(filter)) } else { zero };
                    let mut lines = [[zero; 2]; 4];
                    unrolled!(i in [0 1 2 3] below 4 => {
                        let mut line = [zero; 4];
                        unrolled!(j in [0 1 2 3] below 4 => line[j] = load(simd, from.add((4 * i + j) * SUMS_PLANE)));
                        lines[i] = gathered::<S>(line);
                    });
                    unrolled!(j in [0 1] below 2 => {
                        let column = gathered::<S>([lines[0][j], lines[1][j], lines[2][j], lines[3][j]]);
                        unrolled!(i in [0 1] below 2 => if (i == 0 || has_row) && (j == 0 || has_column) {
                            store(to.offset(i as isize * down + j as isize * across), rectified(column[i] + bias, floor));
                        });
                    });
                }
            }
        }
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

#[inline(always)]
fn widened<S: Isa>([a, b, c]: [S::f32s; 3], half: S::f32s) -> [S::f32s; 4] {
    [a, (a + c + b) * half, (a + c - b) * half, c]
}

/// A bank of `[3, 3, channels, filters]` as `F32` whose filters are neighbours, and the sweep that makes it so.
fn laid_out(bank: Access, [channels, filters]: [usize; 2], slots: &mut Slots) -> (Option<SweepTask>, Access) {
    if bank.dtype == DType::F32 && bank.strides[3] == 1 {
        return (None, bank);
    }
    let space = Shape::of(&[3, 3, channels, filters]);
    let slot = slots.add(DType::F32, space.size());
    let copy = Access {
        slot,
        dtype: DType::F32,
        offset: 0,
        strides: dense_strides(&space, [2, 0, 1, 3].into_iter()),
    };
    let cast = bank.dtype.is_half().then(|| Term::Apply(Func::Cast(DType::F32.into()), [0].into()));
    let terms = [Term::Load(bank)].into_iter().chain(cast).collect();
    (Some(SweepTask::new(space, terms, copy.clone(), Mode::Store)), copy)
}

/// Each of 16 planes of patches by its matrix of filters. They lie so that neither is packed.
fn products(channels: usize, add_into: bool) -> Multiplier {
    let (mut slots, [row, plane]) = (Slots::default(), patch_strides(channels));
    let mut access = |strides: [usize; 4]| {
        let slot = slots.add(DType::F32, 16 * strides[0]);
        Access { slot, dtype: DType::F32, offset: 0, strides: strides.map(|stride| stride as isize).into() }
    };
    let task = ProductTask {
        space: Shape::of(&[16, PATCHES, BREADTH, DEPTH]),
        summand: Summand::Product,
        operands: [access([plane, row, 0, 1]), access([FILTERS_PLANE, 0, 1, BREADTH])],
        to: access([SUMS_PLANE, BREADTH, 1, 0]),
        add_into,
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
