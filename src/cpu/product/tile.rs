//! The inner loops of a product. A tile of results stays in registers while the depth passes through it.

use std::mem::MaybeUninit;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::groups::{BIAS, Columns, LEFT, OUT, Offsets};
use crate::cpu::vector::{
    Float, Isa, Vector, has_many_registers, load, load_only, prefetch, rectified, store, store_first,
    unrolled,
};

/// The rows of the tile that takes what the tall ones leave.
const SHORT: usize = 4;

/// The most vectors in a tile's row.
pub(super) const fn broadest<S: Isa, T: Float, const DISTANCE: bool>() -> usize {
    match S::IS_SCALAR {
        true => 1,
        false if has_many_registers::<S, T>() && !DISTANCE => 4,
        false => 2,
    }
}

/// The rows of a tall tile that is so many vectors broad, as `cover` chooses them.
pub(super) const fn height<S: Isa, T: Float, const DISTANCE: bool>(breadth: usize) -> usize {
    if breadth > 1 && breadth == broadest::<S, T, DISTANCE>() { 6 } else { 8 }
}

/// Some panels of equal breadth, over one stretch of the depth.
pub(super) struct Panels<'a, T> {
    pub columns: &'a Columns,
    pub vectors: Range<usize>,
    pub left: *const T,
    /// The first panel, whose vectors are neighbours, and how far it is to the next.
    pub right: *const T,
    pub panel_step: usize,
    /// For each step along the depth, its offset in the left operand and in a panel.
    pub steps: &'a [[isize; 2]],
    pub out: *mut T,
    pub bias: Option<*const T>,
    /// Earlier stretches of the depth, or other positions, have left sums in the result.
    pub adds: bool,
    pub rectify: bool,
    /// The result is too large to be waiting in the cache.
    pub is_far: bool,
}

/// Covers `rows` of panels that are `breadth` vectors broad.
///
/// # Safety
/// The operands must be readable, the right one a vector further, and the result writable.
#[inline(always)]
pub(super) unsafe fn cover<S: Isa, T: Float, const DISTANCE: bool>(
    simd: S,
    panels: &Panels<'_, T>,
    breadth: usize,
    rows: &[Offsets],
) {
    macro_rules! cover_with {
        ($tall:literal, $breadth:literal) => {{
            let rest = match rows.len() % $tall {
                // Two short tiles waste less than a tall one and a nearly empty one.
                rest @ (1 | 2) if $tall + rest <= 2 * SHORT && rows.len() > $tall => $tall + rest,
                rest => {
                    if rest <= SHORT {
                        rest
                    } else {
                        0
                    }
                }
            };
            let (most, rest) = rows.split_at(rows.len() - rest);
            // SAFETY: the caller's promise.
            unsafe {
                if !most.is_empty() {
                    tiles::<S, T, DISTANCE, $tall, $breadth>(simd, panels, most);
                }
                if !rest.is_empty() {
                    tiles::<S, T, DISTANCE, SHORT, $breadth>(simd, panels, rest);
                }
            }
        }};
    }
    if const { S::IS_SCALAR } {
        cover_with!(4, 1)
    } else if breadth == 1 {
        cover_with!(8, 1)
    } else if const { broadest::<S, T, DISTANCE>() == 2 } {
        cover_with!(6, 2)
    } else {
        match breadth {
            2 => cover_with!(8, 2),
            3 => cover_with!(8, 3),
            _ => cover_with!(6, 4),
        }
    }
}

/// # Safety
/// As for `cover`.
#[inline(always)]
unsafe fn tiles<S: Isa, T: Float, const DISTANCE: bool, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    panels: &Panels<'_, T>,
    rows: &[Offsets],
) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            let (width, zero) = (Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::default()));
            let &Panels { columns, left, steps, out, bias, adds, .. } = panels;
            // Nothing is at most NaN, so with that floor nothing is rectified.
            let floor = if panels.rectify { zero } else { Vector::<S, T>::splat(simd, T::NAN) };
            for rows in rows.chunks(ROWS) {
                // Spare rows repeat the last, and are not stored.
                let lefts: [_; ROWS] = std::array::from_fn(|r| left.offset(rows[r.min(rows.len() - 1)][LEFT]));
                let (mut right, mut first) = (panels.right, panels.vectors.start);
                while first < panels.vectors.end {
                    let vectors: &[_; VECTORS] = columns.vectors[first..].first_chunk().expect("panels are whole");
                    if panels.is_far {
                        for row in rows {
                            vectors.iter().for_each(|vector| prefetch(out.offset(row[OUT] + vector.at[OUT])));
                        }
                    }
                    let mut sums = [[zero; VECTORS]; ROWS];
                    for &[i, j] in steps {
                        let mut rights = [zero; VECTORS];
                        unrolled!(v in [0 1 2 3] below VECTORS => rights[v] = load(simd, right.offset(j).add(v * width)));
                        unrolled!(r in [0 1 2 3 4 5 6 7] below ROWS => {
                            let left = Vector::<S, T>::splat(simd, *lefts[r].offset(i));
                            for (sum, &right) in sums[r].iter_mut().zip(&rights) {
                                *sum = if DISTANCE { (left - right).mul_add(left - right, *sum) } else { left.mul_add(right, *sum) };
                            }
                        });
                    }
                    macro_rules! finish {
                        (|$to:ident, $count:ident| $load:expr, |$sum:ident| $store:expr) => {{
                            let mut biases = [zero; VECTORS];
                            match bias {
                                Some(bias) if columns.is_bias_by_row => {
                                    unrolled!(r in [0 1 2 3 4 5 6 7] below ROWS => if let Some(row) = rows.get(r) {
                                        unrolled!(v in [0 1 2 3] below VECTORS => {
                                            sums[r][v] += load::<S, Vector<S, T>>(simd, bias.offset(row[BIAS] + vectors[v].at[BIAS]))
                                        });
                                    });
                                }
                                Some(bias) => {
                                    unrolled!(v in [0 1 2 3] below VECTORS => biases[v] = load(simd, bias.offset(vectors[v].at[BIAS])));
                                }
                                None => {}
                            }
                            let places = vectors.map(|vector| (vector.at[OUT], vector.count));
                            unrolled!(r in [0 1 2 3 4 5 6 7] below ROWS => if let Some(row) = rows.get(r) {
                                unrolled!(v in [0 1 2 3] below VECTORS => {
                                    let is_whole = !S::HAS_MASKS && v + 1 < VECTORS;
                                    let ($to, $count) = (out.offset(row[OUT] + places[v].0), if is_whole { width } else { places[v].1 });
                                    let sum = if adds { sums[r][v] + $load } else { sums[r][v] };
                                    let $sum = rectified(sum + biases[v], floor);
                                    $store
                                });
                            });
                        }};
                    }
                    // A masked store cannot hand its numbers straight on to the load of an overlapping row.
                    if columns.is_out_contiguous && vectors.iter().all(|vector| vector.count == width) {
                        finish!(|to, _count| load::<S, Vector<S, T>>(simd, to), |sum| store(to, sum))
                    } else if const { !S::IS_SCALAR } && columns.is_out_contiguous && (S::HAS_MASKS || vectors[..VECTORS - 1].iter().all(|vector| vector.count == width)) {
                        finish!(|to, count| load_only::<S, Vector<S, T>>(simd, to, count), |sum| store_first(to, sum, count))
                    } else {
                        // A copy, because `sums` stays in registers only while every index into it is constant.
                        let mut spilled = MaybeUninit::<[[Vector<S, T>; VECTORS]; ROWS]>::uninit();
                        let spilled = spilled.as_mut_ptr().cast::<T>();
                        unrolled!(r in [0 1 2 3 4 5 6 7] below ROWS => {
                            unrolled!(v in [0 1 2 3] below VECTORS => store(spilled.add((r * VECTORS + v) * width), sums[r][v]));
                        });
                        store_slowly::<S, T>(simd, panels, rows, first..first + VECTORS, spilled);
                    }
                    (right, first) = (right.wrapping_add(panels.panel_step), first + VECTORS);
                }
            }
        },
    )
}

/// Stores a tile whose vectors are not whole, or whose columns are not neighbours.
///
/// # Safety
/// `sums` must hold the tile, row by row, and the result must be writable.
#[inline(never)]
unsafe fn store_slowly<S: Isa, T: Float>(
    simd: S,
    panels: &Panels<'_, T>,
    rows: &[Offsets],
    vectors: Range<usize>,
    sums: *const T,
) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe {
            let &Panels { columns, out, bias, adds, .. } = panels;
            let (width, floor) = (Vector::<S, T>::LEN, if panels.rectify { T::default() } else { T::NAN });
            for (r, row) in rows.iter().enumerate() {
                for (v, vector) in vectors.clone().enumerate() {
                    let (sums, whole) = (sums.add((r * vectors.len() + v) * width), columns.vectors[vector]);
                    if columns.is_out_contiguous {
                        let (to, mut sum) =
                            (out.offset(row[OUT] + whole.at[OUT]), load::<S, Vector<S, T>>(simd, sums));
                        if adds {
                            sum += load_only::<S, Vector<S, T>>(simd, to, whole.count);
                        }
                        if let Some(bias) = bias {
                            sum += load::<S, Vector<S, T>>(simd, bias.offset(row[BIAS] + whole.at[BIAS]));
                        }
                        store_first(to, rectified(sum, Vector::<S, T>::splat(simd, floor)), whole.count);
                        continue;
                    }
                    for (lane, at) in columns.out_lanes[vector * width..][..whole.count].iter().enumerate() {
                        let (to, mut sum) = (out.offset(row[OUT] + at[OUT]), *sums.add(lane));
                        if adds {
                            sum += *to;
                        }
                        if let Some(bias) = bias {
                            sum += *bias.offset(row[BIAS] + at[BIAS]);
                        }
                        *to = std::hint::select_unpredictable(sum <= floor, floor, sum);
                    }
                }
            }
        },
    )
}
