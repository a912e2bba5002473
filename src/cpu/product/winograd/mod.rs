//! Convolutions by 3 × 3 filters, and their gradients, with 2.25 times fewer multiplications: Winograd's F(2 × 2, 3 × 3).
//!
//! A patch of 4 × 4 pixels, its 2 × 2 results and a filter each become 16 numbers by sums and differences. Any of the
//! three follows from the 16 products of the other two. Those differences would turn an infinity into NaN, and could
//! carry a NaN out of its window. So where a number is not finite, the plain product does the work.

mod suiting;
mod transforms;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::prelude::*;

use super::blocks::Variants;
use super::groups::Groups;
use super::{Multiplier, Share, plan_groups};
use crate::cpu::memory::Scratch;
use crate::cpu::threads::{self, for_each, share_of};
use crate::cpu::vector::{Isa, WIDEST, vectorised, with_isa};
use crate::cpu::{Pointers, first_error};
use crate::error::Result;
use crate::ir::task::{Access, Mode, ProductTask, Slots, Summand, SweepTask, Term};
use crate::ir::{DType, Fold, Func};
use crate::shape::{Shape, Strides, dense_strides};
use suiting::{Convolution, Images, Role};
use transforms::{Bank, Planes};

/// A block has so many patches, columns and summed numbers, so that all that is made of it stays in the cache.
const PATCHES: usize = 54;
const BREADTH: usize = 32;
const DEPTH: usize = 128;
/// So many blocks of patches are added in turn into the filters' gradient, which then does not drift.
const MOST_SUMMED_BLOCKS: usize = 128;

pub(in crate::cpu) struct Winograd {
    computed: Role,
    /// The pixels, the results, the filters and the bias. The filters' gradient goes to `sums` copies, end to end.
    accesses: [Access; 4],
    sums: usize,
    images: Images,
    /// The channels or filters that fill vectors, and the others.
    breadth: usize,
    depth: usize,
    has_bias: bool,
    rectify: bool,
    /// The 16 products of a first block, and of a later one, which adds to them.
    products: [Multiplier; 2],
    /// It adds to what it computes.
    plain: Multiplier,
    /// The numbers in the results. They lie end to end, unless the filters are computed.
    results_len: usize,
}

/// The distances between rows of `len` numbers, and between matrices of them. The extra keeps them off one cache set.
const fn spacing(rows: usize, len: usize) -> [usize; 2] {
    let row = if len > BREADTH { len.next_multiple_of(WIDEST) + WIDEST } else { BREADTH };
    [row, rows * row + WIDEST]
}

impl Winograd {
    /// The kernel, between the sweeps that lay out the filters as it reads them, and that finish their gradient.
    pub fn suiting(
        task: &ProductTask,
        slots: &mut Slots,
    ) -> Option<(Option<SweepTask>, Winograd, Option<SweepTask>)> {
        let Convolution { computed, accesses: [pixels, results, bank], taps, mut inner, images } =
            Convolution::of(task)?;
        if computed == Role::Pixels {
            inner.reverse();
        }
        let axes = [taps[0], taps[1], inner[0], inner[1]];
        let space: Shape = axes.iter().map(|&axis| task.space[axis]).collect();
        let (given, depth, breadth) =
            (Access { strides: axes.map(|axis| bank.strides[axis]).into(), ..*bank }, space[2], space[3]);
        let sums = match computed {
            // Few filters cannot be shared among threads, so their patches are.
            Role::Filters => (images.patches().div_ceil(PATCHES * MOST_SUMMED_BLOCKS)).next_multiple_of(
                if breadth <= 4 * BREADTH && images.patches() >= 16 * PATCHES { 2 } else { 1 },
            ),
            _ => 1,
        };
        let (mut before, mut after, mut plain) = (None, None, task.clone());
        let strides = dense_strides(&space, [2, 0, 1, 3].into_iter());
        let mut bank = given.clone();
        if computed != Role::Results || given.dtype != DType::F32 || given.strides[3] != 1 {
            bank = Access {
                slot: slots.add(DType::F32, sums * space.size()),
                dtype: DType::F32,
                offset: 0,
                strides,
            };
            if computed == Role::Filters {
                plain.to = Access { strides: Strides::from_elem(0, task.space.len()), ..bank };
                axes.iter().zip(&bank.strides).for_each(|(&axis, &stride)| plain.to.strides[axis] = stride);
                after = Some(total(&bank, sums, &space, given, task.add_into));
            } else {
                let cast =
                    given.dtype.is_half().then(|| Term::Apply(Func::Cast(DType::F32.into()), [0].into()));
                let terms = [Term::Load(given)].into_iter().chain(cast).collect();
                before = Some(SweepTask::new(space, terms, bank.clone(), Mode::Store));
            }
        }
        plain.add_into = true;
        let winograd = Winograd {
            computed,
            accesses: [pixels, results, &bank, task.bias.as_ref().unwrap_or(results)].map(Access::clone),
            has_bias: task.bias.is_some(),
            rectify: task.rectify,
            products: [false, true].map(|add_into| products(computed, depth, add_into)),
            plain: super::plan(&plain, slots, &|_| false).0,
            results_len: results.met_in(&task.space),
            sums,
            images,
            breadth,
            depth,
        };
        Some((before, winograd, after))
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.accesses.iter().map(|access| access.slot).chain(self.plain.slots())
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and one more vector.
    pub unsafe fn run(&self, slots: Pointers<'_>) -> Result<()> {
        let [results, bank] = [(1, self.results_len), (2, self.sums * 9 * self.breadth * self.depth)]
            .map(|(role, len)| (slots.start::<f32>(&self.accesses[role]), len));
        // SAFETY: the caller's promise. A gradient's bank is a slot of its own; and nothing else writes to either meanwhile.
        unsafe {
            let is_finite = |(start, len): (*mut f32, usize)| {
                vectorised(
                    #[inline(always)]
                    || std::slice::from_raw_parts(start, len).iter().fold(true, |all, x| all & x.is_finite()),
                )
            };
            // What has been added to the pixels could not be taken back.
            let may_try = self.computed != Role::Pixels || (is_finite(bank) && is_finite(results));
            if may_try && (self.run_parts(slots)? || self.computed == Role::Pixels) {
                return Ok(());
            }
            match self.computed {
                Role::Results => results.0.write_bytes(0, results.1),
                Role::Filters => bank.0.write_bytes(0, bank.1),
                Role::Pixels => {}
            }
            self.plain.run(slots, Scratch::new(self.plain.scratch_bytes())?.start())
        }
    }

    /// Whether all that it computed is finite.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn run_parts(&self, slots: Pointers<'_>) -> Result<bool> {
        let (count, threads, breadths) =
            (self.images.patches(), threads::count(), self.breadth.div_ceil(BREADTH));
        let (units, wanted) = match self.computed {
            Role::Results => (count, count.div_ceil(PATCHES)),
            Role::Pixels => {
                (self.images.count(), self.images.count().min((count / (8 * PATCHES)).max(threads)))
            }
            Role::Filters => (count, self.sums),
        };
        // Each block of patches transforms all the filters, so threads share a few blocks by their columns.
        let [runs, shares] = match (wanted >= 4 * threads || wanted.is_multiple_of(threads), self.computed) {
            (true, Role::Results) => [wanted.next_multiple_of(threads), 1],
            (true, _) => [wanted, 1],
            (false, _) => [wanted, threads.min(breadths)],
        };
        let kept = if self.computed == Role::Filters {
            breadths.div_ceil(shares) * spacing(self.depth, BREADTH)[1]
        } else {
            spacing(DEPTH, BREADTH)[1]
        };
        let bytes =
            16 * (spacing(PATCHES, self.depth)[1] + spacing(PATCHES, BREADTH)[1] + kept) * size_of::<f32>();
        let is_finite = AtomicBool::new(true);
        first_error(|report| {
            for_each(runs * shares, |part| {
                let (run, mut bases) =
                    (part % runs, self.accesses.each_ref().map(|access| slots.start::<f32>(access)));
                let (own, breadths) = (share_of(units, run, runs), share_of(breadths, part / runs, shares));
                let patches = own.start * (count / units)..own.end * (count / units);
                bases[2] = bases[2].wrapping_add(run % self.sums * 9 * self.breadth * self.depth);
                // SAFETY: the caller's promise; and no two parts write to one place.
                let run = |own: Scratch| unsafe {
                    with_isa!(S => self.run_part::<S>(bases, patches, breadths, own.start().cast()))
                };
                report(Scratch::new(bytes).map(|own| _ = is_finite.fetch_and(run(own), Ordering::Relaxed)));
            })
        })?;
        Ok(is_finite.into_inner())
    }

    /// # Safety
    /// As for `run`, with room at `scratch` for the planes that `run_parts` counts. `S` must be in use.
    unsafe fn run_part<S: Isa>(
        &self,
        bases: [*mut f32; 4],
        all: Range<usize>,
        breadths: Range<usize>,
        scratch: *mut f32,
    ) -> bool {
        let planes = |start: *mut f32, [row, plane]: [usize; 2]| Planes { start, row, plane };
        let after = |planes: Planes| planes.start.wrapping_add(16 * planes.plane);
        let deep = planes(scratch, spacing(PATCHES, self.depth));
        let broad = planes(after(deep), spacing(PATCHES, BREADTH));
        let sums = |index: usize| {
            let spacing = spacing(self.depth, BREADTH);
            planes(after(broad).wrapping_add(16 * index * spacing[1]), spacing)
        };
        let strides = &self.accesses[2].strides;
        let bank = |row: usize, first: usize| {
            let start = bases[2].wrapping_offset(row as isize * strides[2]).wrapping_add(first);
            Bank(start, [strides[0], strides[1], strides[2]])
        };
        let columns =
            breadths.map(|index| (index * BREADTH, BREADTH.min(self.breadth - index * BREADTH))).enumerate();
        let [read, other] = if self.computed == Role::Pixels {
            [Role::Results, Role::Pixels]
        } else {
            [Role::Pixels, Role::Results]
        };
        let (blocks, floor) = (all.len().div_ceil(PATCHES), if self.rectify { 0.0 } else { f32::NAN });
        // SAFETY: the caller's promise; and a block has no more than `PATCHES`.
        unsafe {
            let (simd, mut is_finite) = (S::assume(), true);
            let multiply = |adds: bool, [rows, len, depth]: [usize; 3], [left, right, to]: [*mut f32; 3]| {
                let share = Share {
                    batch: 0..16,
                    rows: 0..rows,
                    vectors: 0..len.div_ceil(S::f32s::LEN),
                    depth: 0..depth,
                };
                let products = &self.products[usize::from(adds)];
                (products.run_share)(
                    products,
                    &share,
                    [left, right, to, to].map(<*mut f32>::cast),
                    std::ptr::null_mut(),
                );
            };
            for block in 0..blocks {
                let patches = share_of(all.len(), block, blocks);
                let patches = all.start + patches.start..all.start + patches.end;
                self.images.gather(simd, read, bases[read as usize], patches.clone(), self.depth, deep);
                for (index, (first, len)) in columns.clone() {
                    let others = bases[other as usize].add(first);
                    if self.computed == Role::Filters {
                        self.images.gather(simd, other, others, patches.clone(), len, broad);
                        multiply(
                            block > 0,
                            [self.depth, len, patches.len()],
                            [deep.start, broad.start, sums(index).start],
                        );
                        continue;
                    }
                    let filters = planes(after(broad), spacing(DEPTH, BREADTH));
                    for row in (0..self.depth).step_by(DEPTH) {
                        let depth = DEPTH.min(self.depth - row);
                        bank(row, first).gather(simd, depth, len, filters);
                        multiply(
                            row > 0,
                            [patches.len(), len, depth],
                            [deep.start.add(row), filters.start, broad.start],
                        );
                    }
                    let bias = self.has_bias.then(|| bases[3].add(first));
                    is_finite &=
                        self.images.scatter(simd, other, others, patches.clone(), len, broad, (bias, floor));
                }
            }
            for (index, (first, len)) in columns.filter(|_| self.computed == Role::Filters) {
                is_finite &= bank(0, first).scatter(simd, self.depth, len, sums(index));
            }
            is_finite
        }
    }
}

/// The sweep that adds up so many `copies` of a bank.
fn total(from: &Access, copies: usize, space: &Shape, mut to: Access, add_into: bool) -> SweepTask {
    let mut from = from.clone();
    from.strides.insert(0, space.size() as isize);
    to.strides.insert(0, 0);
    let mode = if add_into { Mode::AddInto } else { Mode::Fold(Fold::Sum) };
    SweepTask::new(Shape::joined(&[copies], space), vec![Term::Load(from)], to, mode)
}

/// The products of 16 pairs of planes. They lie so that neither is packed.
fn products(computed: Role, depth: usize, add_into: bool) -> Multiplier {
    let (mut slots, [row, deep], [_, broad]) =
        (Slots::default(), spacing(PATCHES, depth), spacing(PATCHES, BREADTH));
    let (space, strides) = match computed {
        Role::Filters => (
            [16, depth, BREADTH, PATCHES],
            [[deep, 1, 0, row], [broad, 0, 1, BREADTH], [spacing(depth, BREADTH)[1], BREADTH, 1, 0]],
        ),
        _ => (
            [16, PATCHES, BREADTH, DEPTH],
            [[deep, row, 0, 1], [spacing(DEPTH, BREADTH)[1], 0, 1, BREADTH], [broad, BREADTH, 1, 0]],
        ),
    };
    let [left, right, to] = strides.map(|strides| {
        let slot = slots.add(DType::F32, 16 * strides[0]);
        Access { slot, dtype: DType::F32, offset: 0, strides: strides.map(|stride| stride as isize).into() }
    });
    let task = ProductTask {
        space: Shape::of(&space),
        summand: Summand::Product,
        operands: [left, right],
        to,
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
