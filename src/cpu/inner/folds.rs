//! Sums and extremes of floats: along rows, down columns, and into a destination.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;

use super::sparse::Sparse;
use super::{Action, InnerLoop, Tile};
use crate::cpu::vector::{
    Float, Isa, Vector, WIDEST, are_numbers, first_lanes, larger, load, load_only, smaller, store_first,
    unrolled,
};
use crate::ir::Fold;

// `Fold` as a constant parameter.
const SUM: u8 = Fold::Sum as u8;
const MAX: u8 = Fold::Max as u8;
const MIN: u8 = Fold::Min as u8;

pub(super) fn float<S: Isa, T: Float>(action: &Action) -> InnerLoop {
    match action {
        Action::Across(Fold::Sum) => across::<S, T, SUM, false>,
        Action::Across(Fold::Max) => across::<S, T, MAX, false>,
        Action::Across(Fold::Min) => across::<S, T, MIN, false>,
        Action::Extremes => extremes::<S, T>,
        Action::Dot => across::<S, T, SUM, true>,
        Action::Down(Fold::Sum) => down::<S, T, SUM, false>,
        Action::Down(Fold::Max) => down::<S, T, MAX, false>,
        Action::Down(Fold::Min) => down::<S, T, MIN, false>,
        Action::DotDown => down::<S, T, SUM, true>,
        Action::Accumulate(Fold::Sum) => accumulate::<S, T, SUM>,
        Action::Accumulate(Fold::Max) => accumulate::<S, T, MAX>,
        Action::Accumulate(Fold::Min) => accumulate::<S, T, MIN>,
        _ => unreachable!("{action:?} is no fold"),
    }
}

#[inline(always)]
fn identity<S: Isa, T: Float, const HOW: u8>(simd: S) -> Vector<S, T> {
    let value = match HOW {
        SUM => T::default(),
        MAX => -T::INFINITY,
        _ => T::INFINITY,
    };
    Vector::<S, T>::splat(simd, value)
}

#[inline(always)]
fn combine<S: Isa, V: SimdFloat<S, Element: Float>, const HOW: u8>(a: V, b: V) -> V {
    match HOW {
        SUM => a + b,
        MAX => larger(a, b),
        _ => smaller(a, b),
    }
}

/// Like `combine`, in one instruction. An extreme may lose a NaN.
#[inline(always)]
fn hasty<S: Isa, V: SimdFloat<S, Element: Float>, const HOW: u8>(a: V, b: V) -> V {
    match HOW {
        SUM => a + b,
        MAX => a.max(b),
        _ => a.min(b),
    }
}

#[inline(always)]
fn combine_four<S: Isa, V: SimdFloat<S, Element: Float>, const HOW: u8>([a, b, c, d]: [V; 4]) -> V {
    combine::<S, V, HOW>(combine::<S, V, HOW>(a, b), combine::<S, V, HOW>(c, d))
}

/// A vector whose inner loop `i` is the fold of `at(i)`, below `count`. Folding many at once takes far fewer steps for each.
#[inline(always)]
fn fold_each<S: Isa, V: SimdFloat<S, Element: Float>, const HOW: u8>(
    count: usize,
    at: impl Fn(usize) -> V,
) -> V {
    let mut level = [at(0); WIDEST];
    macro_rules! halve {
        ($to:expr, $a:expr, $b:expr) => {{
            let (even, odd) = level[$a].deinterleave(level[$b]);
            level[$to] = combine::<S, V, HOW>(even, odd);
        }};
    }
    if count == 1 {
        unrolled!(_round in [0 1 2 3] below V::LEN.ilog2() => halve!(0, 0, 0));
        return level[0];
    }
    unrolled!(i in [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] below V::LEN => level[i] = at(i.min(count - 1)));
    unrolled!(i in [0 1 2 3 4 5 6 7] below V::LEN / 2 => halve!(i, 2 * i, 2 * i + 1));
    unrolled!(i in [0 1 2 3] below V::LEN / 4 => halve!(i, 2 * i, 2 * i + 1));
    unrolled!(i in [0 1] below V::LEN / 8 => halve!(i, 2 * i, 2 * i + 1));
    unrolled!(i in [0] below V::LEN / 16 => halve!(i, 2 * i, 2 * i + 1));
    level[0]
}

/// The lanes of a row's last vector that lie within it, and where that vector starts.
#[inline(always)]
fn row_end<S: Isa, T: Float>(simd: S, cols: usize) -> (<Vector<S, T> as SimdBase<S>>::Mask, usize) {
    let width = Vector::<S, T>::LEN;
    (first_lanes::<S, T, Vector<S, T>>(simd, (cols + width - 1) % width + 1), (cols - 1) / width * width)
}

/// Folds a row, or the products of two, into the lanes of one vector.
///
/// # Safety
/// Each row must be readable, and one more vector.
#[inline(always)]
unsafe fn along_row<S: Isa, T: Float, const HOW: u8, const DOT: bool>(
    simd: S,
    [left, right]: [*mut T; 2],
    cols: usize,
) -> Vector<S, T> {
    let (width, blank, (inside, tail)) =
        (Vector::<S, T>::LEN, identity::<S, T, HOW>(simd), row_end::<S, T>(simd, cols));
    macro_rules! at {
        ($col:expr) => {{
            // SAFETY: the caller's promise.
            let x: Vector<S, T> = unsafe { load(simd, left.add($col)) };
            // SAFETY: as above.
            let y: Vector<S, T> = unsafe { load(simd, right.add($col)) };
            if DOT { x * y } else { x }
        }};
    }
    let (mut total, mut done) = (inside.select(at!(tail), blank), 0);
    // Short runs in four accumulators hide the latency of each step, and keep sums from drifting.
    while done + 4 * width <= tail {
        let (mut four, end) = ([blank; 4], tail.min(done + 64 * width));
        let mut is_clean = are_numbers(blank, blank);
        while done + 4 * width <= end {
            unrolled!(k in [0 2] below 4 => {
                let (x, y) = (at!(done + k * width), at!(done + (k + 1) * width));
                (four[k], four[k + 1]) = (hasty::<S, _, HOW>(four[k], x), hasty::<S, _, HOW>(four[k + 1], y));
                is_clean &= are_numbers(x, y);
            });
            done += 4 * width;
        }
        total = combine::<S, _, HOW>(total, combine_four::<S, _, HOW>(four));
        if HOW != SUM {
            total = is_clean.select(total, Vector::<S, T>::splat(simd, T::NAN));
        }
    }
    unrolled!(k in [0 1 2] below 3 => if done + k * width < tail {
        total = combine::<S, _, HOW>(total, at!(done + k * width));
    });
    total
}

/// What `across` gives for one row, with no tile to set up.
///
/// # Safety
/// `len` numbers, 1 or more, must be readable, and one more vector. `S` must be the instruction set in use.
#[inline(always)]
pub(in crate::cpu) unsafe fn sum_of_run<S: Isa, T: Float>(first: *mut T, len: usize) -> T {
    // SAFETY: the caller's promise.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        move || {
            // SAFETY: the caller's promise.
            let total = unsafe { along_row::<S, T, SUM, false>(simd, [first; 2], len) };
            fold_each::<S, _, SUM>(
                1,
                #[inline(always)]
                |_| total,
            )[0]
        },
    )
}

/// # Safety
/// The contract of all inner loops.
unsafe fn across<S: Isa, T: Float, const HOW: u8, const DOT: bool>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: loads stay within a vector of the tile's rows, and one number is stored for each row.
        move || unsafe {
            let (width, blank) = (Vector::<S, T>::LEN, identity::<S, T, HOW>(simd));
            let (mut to, to_row, _) = tile.operand::<T>(0);
            let (mut left, left_row, _) = tile.operand::<T>(1);
            let (mut right, right_row, _) = tile.operand::<T>(1 + usize::from(DOT));
            let (inside, tail) = row_end::<S, T>(simd, cols);
            let mut totals = MaybeUninit::<[Vector<S, T>; WIDEST]>::uninit();
            let (totals, mut rows_left) = (totals.as_mut_ptr().cast::<Vector<S, T>>(), rows);
            if const { !S::IS_SCALAR && !DOT } && rows >= width && to_row == 1 && left_row == cols as isize && Sparse::<S, T>::suits(left_row) {
                let sparse = Sparse::<S, T>::new(simd);
                while rows_left >= width {
                    let columns = sparse.columns(simd, left, cols);
                    let mut folded = columns[0];
                    unrolled!(k in [1 2 3] below 4 => if k < cols {
                        folded = combine::<S, _, HOW>(folded, columns[k]);
                    });
                    store_first(to, folded, width);
                    (to, left, rows_left) = (to.add(width), left.add(cols * width), rows_left - width);
                }
            }
            // Short rows go side by side, with their numbers in the order that each would have alone.
            while const { !S::IS_SCALAR } && rows_left >= width && tail < 4 * width && to_row == 1 {
                let mut abreast = [blank; WIDEST];
                macro_rules! each_row {
                    ($col:expr, |$total:ident, $x:ident| $next:expr) => {
                        unrolled!(row in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] below Vector::<S, T>::LEN => {
                            let x: Vector<S, T> = load(simd, left.offset(row as isize * left_row).add($col));
                            let $x = if DOT { x * load::<S, Vector<S, T>>(simd, right.offset(row as isize * right_row).add($col)) } else { x };
                            let $total = abreast[row];
                            abreast[row] = $next;
                        })
                    };
                }
                each_row!(tail, |blank, x| inside.select(x, blank));
                for col in (0..tail).step_by(width) {
                    each_row!(col, |total, x| combine::<S, _, HOW>(total, x));
                }
                let folded = fold_each::<S, _, HOW>(width, #[inline(always)] |row| abreast[row]);
                store_first(to, folded, width);
                (left, right) = (left.wrapping_offset(left_row * width as isize), right.wrapping_offset(right_row * width as isize));
                (to, rows_left) = (to.add(width), rows_left - width);
            }
            while rows_left > 0 {
                let count = rows_left.min(width);
                for row in 0..count {
let total = along_row::<S, T, HOW, DOT>(simd, [left, right], cols);
                    totals.add(row).write(total);
                    (left, right) = (left.wrapping_offset(left_row), right.wrapping_offset(right_row));
                }
                let folded = fold_each::<S, _, HOW>(count, #[inline(always)] |row| *totals.add(row));
                if to_row == 1 {
                    store_first(to, folded, count);
                } else {
                    folded.as_slice()[..count].iter().zip(0..).for_each(|(&total, row)| *to.offset(row * to_row) = total);
                }
                (to, rows_left) = (to.wrapping_offset(to_row * count as isize), rows_left - count);
            }
            true
        },
    )
}

/// # Safety
/// The contract of all inner loops, and a row must fill a vector.
unsafe fn extremes<S: Isa, T: Float>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: only elements of the tile are read, and two numbers are stored for each row.
        move || unsafe {
            let (width, nan) = (Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::NAN));
            let [(least, least_row, _), (from, from_row, _), (most, most_row, _)] =
                [tile.operand::<T>(0), tile.operand(1), tile.operand(2)];
            for row in 0..rows as isize {
                // It does no harm to meet a number twice.
                let from = from.offset(row * from_row);
                let ends: [Vector<S, T>; 2] = [
                    load(simd, from.add(cols - width)),
                    load(simd, from.add(cols.saturating_sub(2 * width))),
                ];
                let (mut low, mut high, mut is_clean) = (ends, ends, are_numbers(ends[0], ends[1]));
                for pair in 0..(cols - 1) / (2 * width) {
                    let (x, y): (Vector<S, T>, _) = (
                        load(simd, from.add(2 * pair * width)),
                        load(simd, from.add((2 * pair + 1) * width)),
                    );
                    (low, high) = ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
                    is_clean &= are_numbers(x, y);
                }
                let (low, high) =
                    (is_clean.select(low[0].min(low[1]), nan), is_clean.select(high[0].max(high[1]), nan));
                // The largest of the negated numbers is the least, so one fold serves both.
                let both = fold_each::<S, _, MAX>(
                    2,
                    #[inline(always)]
                    |k| if k == 0 { -low } else { high },
                );
                (*least.offset(row * least_row), *most.offset(row * most_row)) = (-both[0], both[1]);
            }
            true
        },
    )
}

/// # Safety
/// The contract of all inner loops.
unsafe fn down<S: Isa, T: Float, const HOW: u8, const DOT: bool>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: loads stay within a vector of the tile's rows, and stores within the destination's one row.
        || unsafe {
            let (width, blank) = (Vector::<S, T>::LEN, identity::<S, T, HOW>(simd));
            let ((to, ..), (from, from_row, _)) = (tile.operand::<T>(0), tile.operand::<T>(1));
            let (factors, factors_row, factors_col) = tile.operand::<T>(1 + usize::from(DOT));
            let mut done = 0;
            while done < cols {
                let (mut four, mut at, mut factor) =
                    ([blank; 4], from.add(done), factors.add(done * factors_col as usize));
                macro_rules! fold_into {
                    ($partial:expr) => {{
                        let x: Vector<S, T> = load(simd, at);
                        let x = match (DOT, factors_col) {
                            (false, _) => x,
                            (true, 0) => x * Vector::<S, T>::splat(simd, *factor),
                            (true, _) => x * load::<S, Vector<S, T>>(simd, factor),
                        };
                        $partial = combine::<S, _, HOW>($partial, x);
                        (at, factor) = (at.wrapping_offset(from_row), factor.wrapping_offset(factors_row));
                    }};
                }
                for _ in 0..rows / 4 {
                    unrolled!(k in [0 1 2 3] below 4 => fold_into!(four[k]));
                }
                for _ in 0..rows % 4 {
                    fold_into!(four[0]);
                }
                store_first(to.add(done), combine_four::<S, _, HOW>(four), width.min(cols - done));
                done += width;
            }
            true
        },
    )
}

/// # Safety
/// The contract of all inner loops.
unsafe fn accumulate<S: Isa, T: Float, const HOW: u8>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: only elements of the tile are touched. Rows go in order, so overlapping ones add up rightly.
        || unsafe {
            let width = Vector::<S, T>::LEN;
            let (mut to, to_row, to_col) = tile.operand::<T>(0);
            let (mut from, from_row, from_col) = tile.operand::<T>(1);
            let vectorised = if to_col == 1 && from_col == 1 { cols } else { 0 };
            for _ in 0..rows {
                for col in (0..vectorised).step_by(width) {
                    let count = width.min(cols - col);
                    let held: Vector<S, T> = load_only(simd, to.add(col), count);
                    store_first(to.add(col), combine::<S, _, HOW>(held, load(simd, from.add(col))), count);
                }
                for col in vectorised as isize..cols as isize {
                    let (held, x) = (&mut *to.offset(col * to_col), *from.offset(col * from_col));
                    let is_nan = x.partial_cmp(&x).is_none();
                    match HOW {
                        SUM => *held += x,
                        MAX if x > *held || is_nan => *held = x,
                        MIN if x < *held || is_nan => *held = x,
                        _ => {}
                    }
                }
                (to, from) = (to.wrapping_offset(to_row), from.wrapping_offset(from_row));
            }
            true
        },
    )
}
