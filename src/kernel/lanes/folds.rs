//! Sums and extremes of floats: along rows, down columns, and into a destination.

use fearless_simd::prelude::*;

use super::{Action, Lane, Tile};
use crate::kernel::vector::{Float, Isa, Vector, first_lanes, larger, load, smaller, store, store_few};
use crate::op::Fold;

// `Fold` as a constant parameter.
const SUM: u8 = Fold::Sum as u8;
const MAX: u8 = Fold::Max as u8;
const MIN: u8 = Fold::Min as u8;

pub(super) fn float<S: Isa, T: Float>(action: &Action) -> Lane {
    match action {
        Action::Across(Fold::Sum) => across::<S, T, SUM, false>,
        Action::Across(Fold::Max) => across::<S, T, MAX, false>,
        Action::Across(Fold::Min) => across::<S, T, MIN, false>,
        Action::Dot => across::<S, T, SUM, true>,
        Action::Down(Fold::Sum) => down::<S, T, SUM>,
        Action::Down(Fold::Max) => down::<S, T, MAX>,
        Action::Down(Fold::Min) => down::<S, T, MIN>,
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
fn combine<S: Isa, V: SimdFloat<S>, const HOW: u8>(a: V, b: V) -> V {
    match HOW {
        SUM => a + b,
        MAX => larger(a, b),
        _ => smaller(a, b),
    }
}

#[inline(always)]
fn combine_four<S: Isa, V: SimdFloat<S>, const HOW: u8>([a, b, c, d]: [V; 4]) -> V {
    combine::<S, V, HOW>(combine::<S, V, HOW>(a, b), combine::<S, V, HOW>(c, d))
}

/// # Safety
/// The contract of all lanes.
unsafe fn across<S: Isa, T: Float, const HOW: u8, const DOT: bool>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
) -> bool {
    // SAFETY: lanes are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: loads stay within a vector of the tile's rows, and one number is stored for each row.
        || unsafe {
            let (width, blank) = (Vector::<S, T>::LEN, identity::<S, T, HOW>(simd));
            let (mut to, to_row, _) = tile.operand::<T>(0);
            let (mut left, left_row, _) = tile.operand::<T>(1);
            let (mut right, right_row, _) = tile.operand::<T>(1 + usize::from(DOT));
            let inside = first_lanes::<S, T, Vector<S, T>>(simd, cols % width);
            for _ in 0..rows {
                macro_rules! at {
                    ($col:expr) => {{
                        let x: Vector<S, T> = load(simd, left.add($col));
                        if DOT { x * load::<S, Vector<S, T>>(simd, right.add($col)) } else { x }
                    }};
                }
                let (mut total, mut done) = (blank, 0);
                // Short runs in four accumulators hide the latency of each step, and keep sums from drifting.
                while done + 4 * width <= cols {
                    let (mut four, end) = ([blank; 4], cols.min(done + 64 * width));
                    while done + 4 * width <= end {
                        for partial in &mut four {
                            *partial = combine::<S, _, HOW>(*partial, at!(done));
                            done += width;
                        }
                    }
                    total = combine::<S, _, HOW>(total, combine_four::<S, _, HOW>(four));
                }
                for _ in 0..3 {
                    if done + width > cols {
                        break;
                    }
                    total = combine::<S, _, HOW>(total, at!(done));
                    done += width;
                }
                if done < cols {
                    total = combine::<S, _, HOW>(total, inside.select(at!(done), blank));
                }
                *to = match HOW {
                    SUM => total.reduce_sum(),
                    _ if total.is_nan().any_true() => T::NAN,
                    MAX => total.reduce_max(),
                    _ => total.reduce_min(),
                };
                to = to.wrapping_offset(to_row);
                (left, right) = (left.wrapping_offset(left_row), right.wrapping_offset(right_row));
            }
            true
        },
    )
}

/// # Safety
/// The contract of all lanes.
unsafe fn down<S: Isa, T: Float, const HOW: u8>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: lanes are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: loads stay within a vector of the tile's rows, and stores within the destination's one row.
        || unsafe {
            let (width, blank) = (Vector::<S, T>::LEN, identity::<S, T, HOW>(simd));
            let ((to, ..), (from, from_row, _)) = (tile.operand::<T>(0), tile.operand::<T>(1));
            let mut done = 0;
            while done < cols {
                let (mut four, mut at) = ([blank; 4], from.add(done));
                for _ in 0..rows / 4 {
                    for partial in &mut four {
                        *partial = combine::<S, _, HOW>(*partial, load(simd, at));
                        at = at.wrapping_offset(from_row);
                    }
                }
                for _ in 0..rows % 4 {
                    four[0] = combine::<S, _, HOW>(four[0], load(simd, at));
                    at = at.wrapping_offset(from_row);
                }
                let (total, left) = (combine_four::<S, _, HOW>(four), cols - done);
                if left < width {
                    store_few(to.add(done), total, left)
                } else {
                    store(to.add(done), total)
                }
                done += width;
            }
            true
        },
    )
}

/// # Safety
/// The contract of all lanes.
unsafe fn accumulate<S: Isa, T: Float, const HOW: u8>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: lanes are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: only elements of the tile are touched. Rows go in order, so overlapping ones add up rightly.
        || unsafe {
            let width = Vector::<S, T>::LEN;
            let (mut to, to_row, to_col) = tile.operand::<T>(0);
            let (mut from, from_row, from_col) = tile.operand::<T>(1);
            let whole = if to_col == 1 && from_col == 1 { cols / width } else { 0 };
            for _ in 0..rows {
                for col in (0..whole).map(|vector| vector * width) {
                    let held: Vector<S, T> = load(simd, to.add(col));
                    store(to.add(col), combine::<S, _, HOW>(held, load(simd, from.add(col))));
                }
                for col in (whole * width) as isize..cols as isize {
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
