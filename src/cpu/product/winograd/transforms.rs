//! The sums and differences that turn pixels, filters and results into 16 planes, and their transposes.
//!
//! All work on whole vectors of channels or filters. Lanes past the last hold anything, and are never stored.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::suiting::{Images, Role};
use crate::cpu::vector::{
    Isa, first_lanes, load, load_only, prefetch, rectified, store, store_first, unrolled,
};

/// The filters of one channel are too short a run for the processor to foresee, so later ones are asked for.
const ROWS_AHEAD: isize = 4;

/// Sixteen matrices, with the distances between their rows and between each other.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    pub start: *mut f32,
    pub row: usize,
    pub plane: usize,
}

impl Planes {
    #[inline(always)]
    fn at(self, row: usize, lane: usize, i: usize, j: usize) -> *mut f32 {
        self.start.wrapping_add((4 * i + j) * self.plane + row * self.row + lane)
    }
}

/// A bank of filters: its first number, and its strides down a filter, across it, and from row to row of the planes.
#[derive(Clone, Copy)]
pub(super) struct Bank(pub *mut f32, pub [isize; 3]);

impl Bank {
    #[inline(always)]
    fn at(self, row: usize, lane: usize, i: usize, j: usize) -> *mut f32 {
        let Bank(start, [down, across, by_row]) = self;
        start
            .wrapping_offset(i as isize * down + j as isize * across + row as isize * by_row)
            .wrapping_add(lane)
    }
}

/// Applies `$step`, from `$from` numbers to `$to`, along both axes of a square. `$i` and `$j` are the row and the column.
macro_rules! square {
    ($simd:ident, $i:ident, $j:ident, $from:literal: $read:expr, $step:ident, $to:literal: |$value:ident| $write:expr) => {{
        let zero = S::f32s::splat($simd, 0.0);
        let mut lines = [[zero; $to]; 4];
        unrolled!($i in [0 1 2 3] below $from => {
            let mut line = [zero; 4];
            unrolled!($j in [0 1 2 3] below $from => line[$j] = $read);
            lines[$i] = $step::<S>(line);
        });
        unrolled!($j in [0 1 2 3] below $to => {
            let mut line = [zero; 4];
            unrolled!($i in [0 1 2 3] below $from => line[$i] = lines[$i][$j % $to]);
            let column = $step::<S>(line);
            unrolled!($i in [0 1 2 3] below $to => {
                let $value = column[$i % $to];
                $write
            });
        });
    }};
}

type Line<S, const N: usize> = [<S as Simd>::f32s; N];

#[inline(always)]
fn from_pixels<S: Isa>([a, b, c, d]: Line<S, 4>) -> Line<S, 4> {
    [a - c, b + c, c - b, b - d]
}

#[inline(always)]
fn to_pixels<S: Isa>([a, b, c, d]: Line<S, 4>) -> Line<S, 4> {
    [a, b - c + d, b + c - a, -d]
}

#[inline(always)]
fn from_results<S: Isa>([a, b, ..]: Line<S, 4>) -> Line<S, 4> {
    [a, a + b, a - b, -b]
}

#[inline(always)]
fn to_results<S: Isa>([a, b, c, d]: Line<S, 4>) -> Line<S, 2> {
    [a + b + c, b - c - d]
}

#[inline(always)]
fn from_filters<S: Isa>([a, b, c, _]: Line<S, 4>) -> Line<S, 4> {
    [a, (a + c + b) * 0.5, (a + c - b) * 0.5, c]
}

#[inline(always)]
fn to_filters<S: Isa>([a, b, c, d]: Line<S, 4>) -> Line<S, 3> {
    [a + (b + c) * 0.5, (b - c) * 0.5, (b + c) * 0.5 + d]
}

/// And NaN if not, in each of the first `count` lanes.
#[inline(always)]
fn zero_if_finite<S: Isa>(simd: S, x: S::f32s, count: usize) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    first_lanes::<S, f32, S::f32s>(simd, count).select(x * zero, zero)
}

impl Images {
    /// Fills a row of the planes for each patch, with `len` of its pixels' channels or of its results' filters.
    ///
    /// # Safety
    /// Those must be readable `from` there on, and a vector more; and the planes must have room for whole vectors.
    pub unsafe fn gather<S: Isa>(
        &self,
        simd: S,
        role: Role,
        from: *mut f32,
        patches: Range<usize>,
        len: usize,
        to: Planes,
    ) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise. Where a patch has no second result, a row or column is read twice instead.
            || unsafe {
                for (row, patch) in patches.enumerate() {
                    let (start, [down, across], has_second) = self.locate(patch, role);
                    let (from, [more_rows, more_columns]) = (from.offset(start), has_second.map(isize::from));
                    for lane in (0..len).step_by(S::f32s::LEN) {
                        let from = from.add(lane);
                        if role == Role::Pixels {
                            let rows = [0, down, 2 * down, (2 + more_rows) * down];
                            let columns = [0, across, 2 * across, (2 + more_columns) * across];
                            square!(simd, i, j, 4: load(simd, from.offset(rows[i] + columns[j])), from_pixels,
                                4: |x| store(to.at(row, lane, i, j), x));
                        } else {
                            square!(simd, i, j, 2: match (i == 0 || has_second[0]) && (j == 0 || has_second[1]) {
                                true => load(simd, from.offset(i as isize * down + j as isize * across)),
                                false => S::f32s::splat(simd, 0.0),
                            }, from_results, 4: |x| store(to.at(row, lane, i, j), x));
                        }
                    }
                }
            },
        )
    }

    /// The opposite of `gather`. It adds to pixels, which patches share. It stores results, with their `bias`, and with
    /// `floor` in place of each that is not above it, and says whether their sums were all finite.
    ///
    /// # Safety
    /// As for `gather`, with `len` numbers writable in each place, and those of `bias` readable, and a vector more.
    #[expect(clippy::too_many_arguments, reason = "each caller has them apart")]
    pub unsafe fn scatter<S: Isa>(
        &self,
        simd: S,
        role: Role,
        to: *mut f32,
        patches: Range<usize>,
        len: usize,
        from: Planes,
        (bias, floor): (Option<*mut f32>, f32),
    ) -> bool {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe {
                let (zero, floor) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, floor));
                let mut nothing = zero;
                for (row, patch) in patches.enumerate() {
                    let (start, [down, across], [has_row, has_column]) = self.locate(patch, role);
                    for lane in (0..len).step_by(S::f32s::LEN) {
                        let (to, count) = (to.offset(start).add(lane), S::f32s::LEN.min(len - lane));
                        let at = |i: usize, j: usize| to.wrapping_offset(i as isize * down + j as isize * across);
                        if role == Role::Pixels {
                            square!(simd, i, j, 4: load(simd, from.at(row, lane, i, j)), to_pixels,
                                4: |x| if (i < 3 || has_row) && (j < 3 || has_column) {
                                    store_first(at(i, j), load_only::<S, S::f32s>(simd, at(i, j), count) + x, count)
                                });
                        } else {
                            let mut all = zero;
                            let bias = if let Some(bias) = bias { load(simd, bias.add(lane)) } else { zero };
                            square!(simd, i, j, 4: load(simd, from.at(row, lane, i, j)), to_results,
                                2: |x| if (i == 0 || has_row) && (j == 0 || has_column) {
                                    all += x;
                                    store_first(at(i, j), rectified(x + bias, floor), count)
                                });
                            nothing += zero_if_finite(simd, all, count);
                        }
                    }
                }
                nothing.simd_eq(zero).all_true()
            },
        )
    }
}

impl Bank {
    /// Fills so many `rows` of the planes, with `len` numbers in each.
    ///
    /// # Safety
    /// Those must be readable, and a vector more; and the planes must have room for whole vectors.
    pub unsafe fn gather<S: Isa>(self, simd: S, rows: usize, len: usize, to: Planes) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe {
                for row in 0..rows {
                    for lane in (0..len).step_by(S::f32s::LEN) {
                        square!(simd, i, j, 3: {
                            prefetch(self.at(row, lane, i, j).wrapping_offset(ROWS_AHEAD * self.1[2]));
                            load(simd, self.at(row, lane, i, j))
                        }, from_filters, 4: |x| store(to.at(row, lane, i, j), x));
                    }
                }
            },
        )
    }

    /// The opposite of `gather`. It says whether all were finite.
    ///
    /// # Safety
    /// As for `gather`, with `len` numbers writable in each place.
    pub unsafe fn scatter<S: Isa>(self, simd: S, rows: usize, len: usize, from: Planes) -> bool {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe {
                let zero = S::f32s::splat(simd, 0.0);
                let mut nothing = zero;
                for row in 0..rows {
                    for lane in (0..len).step_by(S::f32s::LEN) {
                        let (mut all, count) = (zero, S::f32s::LEN.min(len - lane));
                        square!(simd, i, j, 4: load(simd, from.at(row, lane, i, j)), to_filters, 3: |x| {
                            all += x;
                            store_first(self.at(row, lane, i, j), x, count)
                        });
                        nothing += zero_if_finite(simd, all, count);
                    }
                }
                nothing.simd_eq(zero).all_true()
            },
        )
    }
}
