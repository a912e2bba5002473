//! The loops of a product. A tile of results stays in registers while the depth passes through it.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::groups::{BIAS, ColumnVector, LEFT, OUT, Offsets, RIGHT};
use super::{Product, Share};
use crate::kernel::vector::{
    Float, Isa, Vector, WIDEST, copy_few, load, rectified, store, store_few, transpose,
};

/// The most rows in a tile.
pub(super) const TALLEST: usize = 8;
/// The most vectors in a tile's row.
const BROADEST: usize = 4;

pub(super) struct Routines {
    pub width: usize,
    pub widest_panel: usize,
    pub run_share: unsafe fn(&Product, &Share, [*mut u8; 4], *mut u8),
}

impl Routines {
    pub fn of<S: Isa, T: Float, const DISTANCE: bool>() -> Routines {
        let widest_panel = if has_many_registers::<S, T>() { BROADEST } else { 2 };
        Routines { width: Vector::<S, T>::LEN, widest_panel, run_share: run_share::<S, T, DISTANCE> }
    }
}

const fn has_many_registers<S: Isa, T: Float>() -> bool {
    cfg!(target_arch = "aarch64") || size_of::<Vector<S, T>>() == 64
}

/// One operand of a tile: where each row or vector starts, and the offsets along the depth.
/// A packed operand has no offsets, and moves on by `step`.
#[derive(Clone, Copy)]
struct Feed<'a, T, const N: usize> {
    starts: [*const T; N],
    offsets: &'a [isize],
    step: isize,
}

/// Where a tile's sums go.
struct Sink<'a, T> {
    product: &'a Product,
    out: *mut T,
    bias: *const T,
    rows: &'a [Offsets],
    first_vector: usize,
    /// Earlier stretches of the depth, or other positions, have left sums there.
    adds: bool,
    has_bias: bool,
    rectify: bool,
}

/// # Safety
/// `bases` must hold all that the product accesses, and one more vector; `scratch`, its `scratch_bytes`.
unsafe fn run_share<S: Isa, T: Float, const DISTANCE: bool>(
    product: &Product,
    share: &Share,
    bases: [*mut u8; 4],
    scratch: *mut u8,
) {
    let mut batches = product.batch.walk(share.batch.start);
    for _ in share.batch.clone() {
        let batch = batches.step();
        let bases = [0, 1, 2, 3].map(|i| bases[i].cast::<T>().wrapping_offset(batch[i]));
        let mut vector = share.vectors.start;
        while vector < share.vectors.end {
            let vectors = vector..share.vectors.end.min(vector + product.block);
            let mut deep = share.depth.start;
            while deep < share.depth.end {
                let depth = deep..share.depth.end.min(deep + product.depth.block);
                deep = depth.end;
                // SAFETY: the caller's promise, for one block of the share.
                unsafe {
                    run_block::<S, T, DISTANCE>(product, share, bases, vectors.clone(), depth, scratch.cast())
                };
            }
            vector = vectors.end;
        }
    }
}

/// # Safety
/// As for `run_share`.
#[inline(always)]
unsafe fn run_block<S: Isa, T: Float, const DISTANCE: bool>(
    product: &Product,
    share: &Share,
    bases: [*mut T; 4],
    vectors: Range<usize>,
    depth: Range<usize>,
    scratch: *mut T,
) {
    // SAFETY: routines are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    let (width, len) = (Vector::<S, T>::LEN, depth.len());
    let (left_start, left_offsets) = product.depth.stretch(LEFT, depth.clone());
    let (right_start, right_offsets) = product.depth.stretch(RIGHT, depth.clone());
    let (left, right) = (bases[LEFT].wrapping_offset(left_start), bases[RIGHT].wrapping_offset(right_start));
    let packed_left = scratch.wrapping_add(if product.packs_right { product.block * width * len } else { 0 });
    if product.packs_right {
        // SAFETY: scratch memory has room for a block.
        unsafe { pack_right::<S, T>(simd, product, right, right_offsets, vectors.clone(), scratch) };
    }
    let is_last = depth.end == share.depth.end;
    let (mut walk, mut rows_left) = (product.rows.walk(share.rows.start), share.rows.len());
    while rows_left > 0 {
        let height = match rows_left {
            ..=4 => 4,
            _ if product.panel == 1 => TALLEST,
            7 | 8 => 4,
            _ => 6,
        };
        let (mut rows, count) = ([[0; 4]; TALLEST], rows_left.min(height));
        let mut lefts = Feed { starts: [left.cast_const(); TALLEST], offsets: left_offsets, step: 0 };
        for row in 0..height {
            // Spare rows repeat the first, and are not stored.
            rows[row] = if row < count { walk.step() } else { rows[0] };
            lefts.starts[row] = left.wrapping_offset(rows[row][LEFT]);
        }
        if product.packs_left {
            // SAFETY: scratch memory has room for a tile's rows after the block.
            lefts = unsafe { pack_left(lefts, height, packed_left) };
        }
        let mut sink = Sink {
            product,
            out: bases[OUT],
            bias: bases[BIAS],
            rows: &rows[..count],
            first_vector: vectors.start,
            adds: product.add_into || depth.start > share.depth.start,
            has_bias: is_last && product.has_bias,
            rectify: is_last && product.rectify,
        };
        while sink.first_vector < vectors.end {
            let breadth = breadth(product, sink.first_vector..vectors.end);
            let mut rights = Feed { starts: [right.cast_const(); BROADEST], offsets: right_offsets, step: 0 };
            for (i, start) in rights.starts.iter_mut().enumerate().take(breadth) {
                *start = match product.packs_right {
                    true => scratch.wrapping_add(((sink.first_vector - vectors.start) * len + i) * width),
                    false => right.wrapping_offset(product.columns.vectors[sink.first_vector + i].at[RIGHT]),
                };
            }
            if product.packs_right {
                rights.step = (breadth * width) as isize;
            }
            // SAFETY: the feeds and the sink lie within the product's accesses.
            unsafe {
                match (height, breadth) {
                    (6, 4) if has_many_registers::<S, T>() => {
                        tile::<S, T, DISTANCE, 6, 4>(simd, &lefts, &rights, &sink)
                    }
                    (4, 4) if has_many_registers::<S, T>() => {
                        tile::<S, T, DISTANCE, 4, 4>(simd, &lefts, &rights, &sink)
                    }
                    (6, 2) => tile::<S, T, DISTANCE, 6, 2>(simd, &lefts, &rights, &sink),
                    (4, 2) => tile::<S, T, DISTANCE, 4, 2>(simd, &lefts, &rights, &sink),
                    (8, 1) => tile::<S, T, DISTANCE, 8, 1>(simd, &lefts, &rights, &sink),
                    (6, 1) => tile::<S, T, DISTANCE, 6, 1>(simd, &lefts, &rights, &sink),
                    (4, 1) => tile::<S, T, DISTANCE, 4, 1>(simd, &lefts, &rights, &sink),
                    _ => unreachable!("there is a tile for each height and breadth"),
                }
            }
            sink.first_vector += breadth;
        }
        rows_left -= count;
    }
}

/// How many of `vectors` the next tile takes.
#[inline(always)]
fn breadth(product: &Product, vectors: Range<usize>) -> usize {
    product.panel.min(1 << vectors.len().ilog2())
}

/// Copies a tile's rows so that each step of the depth is contiguous.
///
/// # Safety
/// `rows` must be readable, and `to` have room for `TALLEST` numbers at each step.
#[inline(always)]
unsafe fn pack_left<'a, T: Copy>(
    rows: Feed<'a, T, TALLEST>,
    height: usize,
    to: *mut T,
) -> Feed<'a, T, TALLEST> {
    for (step, &offset) in rows.offsets.iter().enumerate() {
        for row in 0..height {
            // SAFETY: the caller's promise.
            unsafe { *to.add(step * TALLEST + row) = *rows.starts[row].offset(offset) };
        }
    }
    Feed {
        starts: std::array::from_fn(|row| to.wrapping_add(row).cast_const()),
        step: TALLEST as isize,
        ..rows
    }
}

/// Copies a block of the right operand, panel by panel, in the order in which tiles read it.
///
/// # Safety
/// The block must be readable, and one more vector; `to` must have room for it.
unsafe fn pack_right<S: Isa, T: Float>(
    simd: S,
    product: &Product,
    right: *const T,
    offsets: &[isize],
    vectors: Range<usize>,
    to: *mut T,
) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            let (width, columns, len) = (Vector::<S, T>::LEN, &product.columns, offsets.len());
            let mut first = vectors.start;
            while first < vectors.end {
                let breadth = breadth(product, first..vectors.end);
                let (panel, step) = (to.add((first - vectors.start) * len * width), breadth * width);
                if columns.is_right_contiguous {
                    for (k, &offset) in offsets.iter().enumerate() {
                        for (i, vector) in columns.vectors[first..first + breadth].iter().enumerate() {
                            let numbers: Vector<S, T> = load(simd, right.offset(vector.at[RIGHT] + offset));
                            store(panel.add(k * step + i * width), numbers);
                        }
                    }
                }
                for i in (0..breadth).filter(|_| !columns.is_right_contiguous) {
                    let (lanes, to) = (&columns.lanes[(first + i) * width..][..width], panel.add(i * width));
                    let mut k = 0;
                    while k < len {
                        let from = right.wrapping_offset(offsets[k]);
                        let is_run =
                            |run: &[isize]| run.iter().zip(run[0]..).all(|(&offset, next)| offset == next);
                        if offsets.get(k..k + width).is_some_and(is_run) {
                            transpose::<S, Vector<S, T>>(
                                #[inline(always)]
                                |lane| load(simd, from.offset(lanes[lane][RIGHT])),
                                #[inline(always)]
                                |ahead, numbers| store(to.add((k + ahead) * step), numbers),
                            );
                            k += width;
                        } else {
                            for (lane, at) in lanes.iter().enumerate() {
                                *to.add(k * step + lane) = *from.offset(at[RIGHT]);
                            }
                            k += 1;
                        }
                    }
                }
                first += breadth;
            }
        },
    )
}

/// Sums `ROWS` by `VECTORS` results over one stretch of the depth.
///
/// # Safety
/// The feeds must be readable, those of vectors one vector further, and the sink writable.
#[inline(always)]
unsafe fn tile<S: Isa, T: Float, const DISTANCE: bool, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    lefts: &Feed<'_, T, TALLEST>,
    rights: &Feed<'_, T, BROADEST>,
    sink: &Sink<'_, T>,
) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            let (width, zero) = (Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::default()));
            let mut sums = [[zero; VECTORS]; ROWS];
            macro_rules! step {
                (|$row:ident| $left:expr, |$vector:ident| $right:expr) => {{
                    let mut right = [zero; VECTORS];
                    for $vector in 0..VECTORS {
                        right[$vector] = load(simd, $right);
                    }
                    for $row in 0..ROWS {
                        let left = Vector::<S, T>::splat(simd, *$left);
                        for (sum, right) in sums[$row].iter_mut().zip(right) {
                            let gap = left - right;
                            *sum = if DISTANCE { gap.mul_add(gap, *sum) } else { left.mul_add(right, *sum) };
                        }
                    }
                }};
            }
            let (rows, vectors) = (lefts.starts, rights.starts);
            match (lefts.step, rights.step) {
                (0, 0) => {
                    for (&i, &j) in lefts.offsets.iter().zip(rights.offsets) {
                        step!(|r| rows[r].offset(i), |v| vectors[v].offset(j));
                    }
                }
                (0, _) => {
                    for (k, &i) in lefts.offsets.iter().enumerate() {
                        step!(|r| rows[r].offset(i), |v| vectors[0].add((k * VECTORS + v) * width));
                    }
                }
                (_, packed) => {
                    debug_assert!(packed != 0, "the left operand is packed only with the right");
                    for k in 0..lefts.offsets.len() {
                        step!(|r| rows[0].add(k * TALLEST + r), |v| vectors[0]
                            .add((k * VECTORS + v) * width));
                    }
                }
            }
            let columns = &sink.product.columns;
            let vectors = &columns.vectors[sink.first_vector..][..VECTORS];
            if !columns.is_out_contiguous {
                let spilled = sums;
                return scatter(sink, spilled.as_ptr().cast(), VECTORS, width);
            }
            for (v, &ColumnVector { at, count }) in vectors.iter().enumerate() {
                for (r, sums) in sums.iter().enumerate() {
                    let Some(row) = sink.rows.get(r) else { break };
                    let (to, mut sum) = (sink.out.offset(row[OUT] + at[OUT]), sums[v]);
                    if sink.adds && count == width {
                        sum += load::<S, Vector<S, T>>(simd, to);
                    } else if sink.adds {
                        // What lies past the columns may belong to another thread.
                        let mut held = [T::default(); WIDEST];
                        copy_few(to, held.as_mut_ptr(), count, width);
                        sum += load::<S, Vector<S, T>>(simd, held.as_ptr());
                    }
                    if sink.has_bias {
                        sum += load::<S, Vector<S, T>>(simd, sink.bias.offset(row[BIAS] + at[BIAS]));
                    }
                    if sink.rectify {
                        sum = rectified(sum, zero);
                    }
                    if count == width { store(to, sum) } else { store_few(to, sum, count) }
                }
            }
        },
    )
}

/// Stores a tile whose columns are not neighbours, a number at a time.
///
/// # Safety
/// `sums` must hold `breadth` vectors for each row of the sink, which must be writable.
#[inline(never)]
unsafe fn scatter<T: Float>(sink: &Sink<'_, T>, sums: *const T, breadth: usize, width: usize) {
    let (columns, zero) = (&sink.product.columns, T::default());
    for v in 0..breadth {
        let vector = sink.first_vector + v;
        for (lane, at) in columns.lanes[vector * width..][..columns.vectors[vector].count].iter().enumerate()
        {
            for (r, row) in sink.rows.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe {
                    let (to, mut sum) =
                        (sink.out.offset(row[OUT] + at[OUT]), *sums.add((r * breadth + v) * width + lane));
                    if sink.adds {
                        sum += *to;
                    }
                    if sink.has_bias {
                        sum += *sink.bias.offset(row[BIAS] + at[BIAS]);
                    }
                    *to = if sink.rectify && sum <= zero { zero } else { sum };
                }
            }
        }
    }
}
