//! The outer loops of a product: blocks that fit the cache, and the copies that make them quick to read.

use std::mem::MaybeUninit;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::groups::{BIAS, LEFT, OUT, Offsets, RIGHT, each};
use super::tile::{self, Panels};
use super::{Multiplier, Share};
use crate::cpu::caches::CACHES;
use crate::cpu::memory::LINE;
use crate::cpu::vector::{Float, Isa, Vector, prefetch, store, transpose, with_isa};
use crate::cpu::widen::Widens;
use crate::ir::DType;

/// How many rows are located at a time. Every height of tile divides it.
pub(super) const ROWS_AT_ONCE: usize = 48;

/// What planning needs to know of an instruction set and an element type.
pub(super) struct Variants {
    pub width: usize,
    pub broadest: usize,
    pub height: fn(usize) -> usize,
    /// The bytes of the right operand that stay in the second-level cache while the rows pass by.
    pub block_bytes: usize,
    pub run_share: unsafe fn(&Multiplier, &Share, [*mut u8; 4], *mut u8),
}

impl Variants {
    pub fn of<S: Isa, T: Float, const DISTANCE: bool>() -> Variants {
        Variants {
            width: Vector::<S, T>::LEN,
            broadest: tile::broadest::<S, T, DISTANCE>(),
            height: tile::height::<S, T, DISTANCE>,
            block_bytes: (CACHES.own / 2 - CACHES.own.min(512 << 10) / 8).clamp(96 << 10, 512 << 10),
            run_share: run_share::<S, T, DISTANCE>,
        }
    }
}

/// # Safety
/// `bases` must hold all that the product accesses, and one more vector; `scratch`, its `scratch_bytes`.
unsafe fn run_share<S: Isa, T: Float, const DISTANCE: bool>(
    product: &Multiplier,
    share: &Share,
    bases: [*mut u8; 4],
    scratch: *mut u8,
) {
    // SAFETY: variants are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    let cut = |whole: &Range<usize>, start: usize, len: usize| start..whole.end.min(start + len);
    simd.vectorize(
        #[inline(always)]
        || {
            let mut batches = product.batch.walk(share.batch.start);
            for matrix in share.batch.clone() {
                let batch = batches.step();
                let bases = each(|i| match i == RIGHT && product.is_packed_ahead {
                    true => bases[i].cast::<T>().wrapping_add(matrix * product.packed_matrix_len()),
                    false => bases[i].wrapping_offset(batch[i] * product.bytes[i]).cast::<T>(),
                });
                let mut vectors = cut(&share.vectors, share.vectors.start, product.block);
                while !vectors.is_empty() {
                    let mut depth = cut(&share.depth, share.depth.start, product.depth.block);
                    while !depth.is_empty() {
                        // SAFETY: the caller's promise, for one block of the share.
                        unsafe {
                            run_block::<S, T, DISTANCE>(
                                simd,
                                product,
                                share,
                                bases,
                                &vectors,
                                &depth,
                                scratch.cast(),
                            )
                        };
                        depth = cut(&share.depth, depth.end, product.depth.block);
                    }
                    vectors = cut(&share.vectors, vectors.end, product.block);
                }
            }
        },
    );
}

/// # Safety
/// As for `run_share`.
#[inline(always)]
unsafe fn run_block<S: Isa, T: Float, const DISTANCE: bool>(
    simd: S,
    product: &Multiplier,
    share: &Share,
    bases: [*mut T; 4],
    vectors: &Range<usize>,
    depth: &Range<usize>,
    scratch: *mut T,
) {
    let (columns, panel, width) = (&product.columns, product.panel, Vector::<S, T>::LEN);
    let stretch = product.depth.stretch(depth);
    let start = |k: usize| bases[k].wrapping_byte_offset(stretch.start[k] * product.bytes[k]).cast_const();
    let (left, right) = (start(LEFT), start(RIGHT));
    let (right, panel_step) = if product.is_packed_ahead {
        (
            bases[RIGHT].wrapping_add(product.packed_at(vectors, depth)).cast_const(),
            panel * width * depth.len(),
        )
    } else if product.packs[RIGHT] {
        // SAFETY: scratch memory has room for a block.
        unsafe {
            (product.pack_right)(product, right.cast(), stretch.offsets, vectors.clone(), scratch.cast())
        };
        (scratch.cast_const(), panel * width * depth.len())
    } else {
        (right.wrapping_offset(columns.vectors[vectors.start].at[RIGHT]), panel * width)
    };
    let packed_left = scratch.wrapping_add(product.packed_right_len());
    let is_last = depth.end == share.depth.end;
    let mut panels = Panels {
        columns,
        vectors: 0..0,
        left: if product.packs[LEFT] { packed_left } else { left },
        right,
        panel_step,
        steps: stretch.steps,
        out: bases[OUT],
        bias: (is_last && product.has_bias).then_some(bases[BIAS]),
        adds: product.add_into || depth.start > share.depth.start,
        rectify: is_last && product.rectify,
        is_far: product.is_far,
    };
    let whole = if vectors.len() <= panel { 0 } else { (vectors.len() as u32 / panel as u32) as usize };
    let (mut walk, mut left_over) = (product.rows.walk(share.rows.start), share.rows.clone());
    while !left_over.is_empty() {
        let mut located = [MaybeUninit::<Offsets>::uninit(); ROWS_AT_ONCE];
        let rows = product.listed_rows.get(left_over.clone()).unwrap_or_else(
            #[inline(always)]
            || {
                let rows = walk.fill(&mut located[..left_over.len().min(ROWS_AT_ONCE)]);
                if product.packs[LEFT] {
                    // SAFETY: scratch memory has room for these rows after the block.
                    unsafe {
                        match tile::height::<S, T, DISTANCE>(panel) {
                            6 => pack_left::<T, 6>(left, rows, stretch.offsets, packed_left),
                            _ => pack_left::<T, 8>(left, rows, stretch.offsets, packed_left),
                        }
                    };
                }
                rows
            },
        );
        left_over.start += rows.len();
        let rest = vectors.start + whole * panel..vectors.end;
        for (range, breadth, skipped) in
            [(vectors.start..rest.start, panel, 0), (rest.clone(), rest.len(), whole)]
        {
            if !range.is_empty() {
                (panels.vectors, panels.right) = (range, right.wrapping_add(skipped * panel_step));
                // SAFETY: the panels and the rows lie within the product's accesses, or in what was packed.
                unsafe { tile::cover::<S, T, DISTANCE>(simd, &panels, breadth, rows) };
            }
        }
    }
}

/// Copies some rows so that all that a tile of this `HEIGHT` reads is one run, and points `rows` at the copy.
///
/// # Safety
/// The rows must be readable; `to` must have room for `ROWS_AT_ONCE` numbers at each step.
#[inline(never)]
unsafe fn pack_left<T: Float, const HEIGHT: usize>(
    left: *const T,
    rows: &mut [Offsets],
    offsets: &[[isize; 2]],
    to: *mut T,
) {
    let are_neighbours = rows.iter().zip(rows[0][LEFT]..).all(|(row, next)| row[LEFT] == next);
    let (tiles, pitch) = (if are_neighbours { rows.len() / HEIGHT } else { 0 }, HEIGHT * offsets.len());
    let place = |row: usize| row / HEIGHT * pitch + row % HEIGHT;
    for (step, offset) in offsets.iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe {
            let (from, to) = (left.wrapping_offset(offset[LEFT]), to.add(step * HEIGHT));
            let first = from.offset(rows[0][LEFT]);
            // The steps lie too far apart for the processor to foresee, so the next rows are asked for.
            for line in 0..ROWS_AT_ONCE * size_of::<T>() / LINE {
                prefetch(first.wrapping_add(ROWS_AT_ONCE).wrapping_byte_add(line * LINE));
            }
            for tile in 0..tiles {
                to.add(tile * pitch).copy_from_nonoverlapping(first.add(tile * HEIGHT), HEIGHT);
            }
            (tiles * HEIGHT..rows.len()).for_each(|row| *to.add(place(row)) = *from.offset(rows[row][LEFT]));
        }
    }
    rows.iter_mut().enumerate().for_each(|(index, row)| row[LEFT] = place(index) as isize);
}

pub(super) type PackRight = unsafe fn(&Multiplier, *const u8, &[[isize; 2]], Range<usize>, *mut u8);

/// `pack_right`, for an operand that is stored as `dtype`.
pub(super) fn packer(dtype: DType) -> PackRight {
    with_isa!(S => match dtype {
        DType::F32 => pack_right::<S, f32, f32>,
        DType::F64 => pack_right::<S, f64, f64>,
        DType::BF16 => pack_right::<S, f32, half::bf16>,
        DType::F16 => pack_right::<S, f32, half::f16>,
        DType::I64 => unreachable!("products of integers are sweeps"),
    })
}

/// Copies a block of the right operand, panel by panel, in the order in which tiles read it.
///
/// # Safety
/// The block must be readable, and one more vector; `to` must have room for it.
unsafe fn pack_right<S: Isa, T: Float, Stored: Widens<T>>(
    product: &Multiplier,
    right: *const u8,
    offsets: &[[isize; 2]],
    vectors: Range<usize>,
    to: *mut u8,
) {
    // SAFETY: packers are made only for the instruction set in use.
    let (simd, right, to) = (unsafe { S::assume() }, right.cast::<Stored>(), to.cast::<T>());
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            let (width, columns, len) = (Vector::<S, T>::LEN, &product.columns, offsets.len());
            let step = product.panel * width;
            if columns.is_right_contiguous {
                // A few steps of every panel at a time, so that both sides are read and written in runs.
                for (first, chunk) in (0..).step_by(8).zip(offsets.chunks(8)) {
                    // The runs are too short for the processor to foresee, so those of the next steps are asked for.
                    let ahead = offsets.get(first + 8).map_or(0, |next| next[RIGHT] - chunk[0][RIGHT]);
                    for (p, panel) in columns.vectors[vectors.clone()].chunks(product.panel).enumerate() {
                        for (k, offset) in chunk.iter().enumerate() {
                            prefetch(right.wrapping_offset(panel[0].at[RIGHT] + offset[RIGHT] + ahead));
                            for (i, vector) in panel.iter().enumerate() {
                                let numbers: Vector<S, T> =
                                    Stored::load(simd, right.offset(vector.at[RIGHT] + offset[RIGHT]));
                                store(to.add((p * len + first + k) * step + i * width), numbers);
                            }
                        }
                    }
                }
                return;
            }
            let (mut panel, mut place) = (to, 0);
            for lanes in columns.right_lanes[vectors.start * width..vectors.end * width].chunks_exact(width) {
                let (to, mut k) = (panel.add(place * width), 0);
                // So many short runs side by side are more than the processor foresees, so the next are asked for.
                let to_next = (lanes[1] - lanes[0]) * width as isize;
                while k < len {
                    let (from, most) = (right.wrapping_offset(offsets[k][RIGHT]), width.min(len - k));
                    let follows = |(offset, next): &(&[isize; 2], isize)| offset[RIGHT] == *next;
                    let run = if product.depth.is_right_contiguous {
                        most
                    } else {
                        offsets[k..k + most].iter().zip(offsets[k][RIGHT]..).take_while(follows).count()
                    };
                    if run > 2 {
                        transpose::<S, Vector<S, T>>(
                            #[inline(always)]
                            |lane| {
                                let column = from.offset(lanes[lane]);
                                prefetch(column.wrapping_offset(to_next));
                                Stored::load(simd, column)
                            },
                            #[inline(always)]
                            |ahead, numbers| {
                                if ahead < run {
                                    store(to.add((k + ahead) * step), numbers);
                                }
                            },
                        );
                        k += run;
                    } else {
                        lanes.iter().enumerate().for_each(|(lane, at)| {
                            *to.add(k * step + lane) = from.offset(*at).read().widened()
                        });
                        k += 1;
                    }
                }
                (panel, place) =
                    if place + 1 == product.panel { (panel.add(len * step), 0) } else { (panel, place + 1) };
            }
        },
    )
}
