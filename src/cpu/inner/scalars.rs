//! Loops written a number at a time: integers, casts and users' functions.
//! The compiler turns the contiguous case into vector instructions where it can.

use fearless_simd::Fallback;
use half::{bf16, f16};
use itertools::iproduct;

use super::{Action, InnerLoop, Tile, moves};
use crate::cpu::vector::Isa;
use crate::cpu::{Element, random::mix};
use crate::error::Error;
use crate::ir::{DType, Fold, Func, Kind, Scalar, failure, nearest_integer, with_functions};

/// Applies `f`, which also says whether its answer is wrong.
///
/// # Safety
/// The contract of all inner loops.
#[inline(always)]
unsafe fn map<S: Isa, A: Element, B: Element, const N: usize>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    f: impl Fn([A; N]) -> (B, bool),
) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    unsafe { S::assume() }.vectorize(
        #[inline(always)]
        // SAFETY: only elements of the tile are touched.
        || unsafe {
            let (to, to_row, to_col) = tile.operand::<B>(0);
            let from: [_; N] = std::array::from_fn(|k| tile.operand::<A>(k + 1));
            let contiguous = to_col == 1 && from.iter().all(|&(.., col)| col == 1);
            let mut any_wrong = false;
            for row in 0..rows as isize {
                let mut step = |to_at: isize, args: [A; N]| {
                    let (answer, wrong) = f(args);
                    *to.offset(row * to_row + to_at) = answer;
                    any_wrong |= wrong;
                };
                if contiguous {
                    (0..cols as isize).for_each(|i| step(i, from.map(|(x, r, _)| *x.offset(row * r + i))));
                } else {
                    (0..cols as isize)
                        .for_each(|i| step(i * to_col, from.map(|(x, r, c)| *x.offset(row * r + i * c))));
                }
            }
            !any_wrong
        },
    )
}

macro_rules! inner_loop {
    ($from:ty => $to:ty, |$args:pat_param| $body:expr) => {
        // SAFETY: the contract of all inner loops passes on to `map`.
        |tile, rows, cols| unsafe { map::<S, $from, $to, _>(tile, rows, cols, |$args| $body) }
    };
}

pub(super) fn cast<S: Isa>(from: DType, to: DType) -> InnerLoop {
    fn round(x: f64) -> (i64, bool) {
        nearest_integer(x).map_or((0, true), |whole| (whole, false))
    }
    match (from, to) {
        (DType::F32, DType::F64) => inner_loop!(f32 => f64, |[x]| (x.into(), false)),
        (DType::F64, DType::F32) => inner_loop!(f64 => f32, |[x]| (x as f32, false)),
        (DType::I64, DType::F32) => inner_loop!(i64 => f32, |[x]| (x as f32, false)),
        (DType::I64, DType::F64) => inner_loop!(i64 => f64, |[x]| (x as f64, false)),
        (DType::F32, DType::I64) => inner_loop!(f32 => i64, |[x]| round(x.into())),
        (DType::F64, DType::I64) => inner_loop!(f64 => i64, |[x]| round(x)),
        (DType::F32, DType::F32) | (DType::F64, DType::F64) | (DType::I64, DType::I64) => {
            Action::Copy.inner_loop(from)
        }
        (DType::BF16, DType::F32) => moves::widen::<S, bf16>,
        (DType::F16, DType::F32) => moves::widen::<S, f16>,
        (DType::F32, DType::BF16) => inner_loop!(f32 => bf16, |[x]| (bf16::from_f32(x), false)),
        (DType::F32, DType::F16) => inner_loop!(f32 => f16, |[x]| (f16::from_f32(x), false)),
        (DType::BF16, DType::BF16) | (DType::F16, DType::F16) => inner_loop!(f16 => f16, |[x]| (x, false)),
        (DType::BF16 | DType::F16, _) | (_, DType::BF16 | DType::F16) => {
            unreachable!("a half float is cast to or from f32")
        }
    }
}

pub(super) fn integer<S: Isa>(action: &Action) -> InnerLoop {
    let func = match action {
        Action::Apply(func) => func,
        Action::Across(how) => return fold::<true, false>(*how),
        Action::Down(how) => return fold::<false, true>(*how),
        Action::Accumulate(how) => return fold::<false, false>(*how),
        _ => unreachable!("{action:?} is for floats"),
    };
    macro_rules! of_func {
        ([] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
            match func {
                // SAFETY: the contract of all inner loops passes on to `map`.
                $($(Func::$func => |tile, rows, cols| unsafe { map::<S, i64, i64, _>(tile, rows, cols, $integer) },)?)*
                Func::Mix => inner_loop!(i64 => i64, |[a, b]| (mix(a, b), false)),
                Func::Position(_) => position::<S>,
                _ => unreachable!("{} is no function of integers", func.name()),
            }
        };
    }
    with_functions!(of_func)
}

fn fold<const ACROSS: bool, const DOWN: bool>(how: Fold) -> InnerLoop {
    // SAFETY: the contract of all inner loops passes on to `fold_with`.
    unsafe {
        match how {
            Fold::Sum => |t, r, c| fold_with::<ACROSS, DOWN>(t, r, c, 0, i64::overflowing_add),
            Fold::Max => |t, r, c| fold_with::<ACROSS, DOWN>(t, r, c, i64::MIN, |a, b| (a.max(b), false)),
            Fold::Min => |t, r, c| fold_with::<ACROSS, DOWN>(t, r, c, i64::MAX, |a, b| (a.min(b), false)),
        }
    }
}

/// Folds along rows, down columns, or else into the destination.
///
/// # Safety
/// The contract of all inner loops.
#[inline(always)]
unsafe fn fold_with<const ACROSS: bool, const DOWN: bool>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    identity: i64,
    combine: impl Fn(i64, i64) -> (i64, bool),
) -> bool {
    let mut any_wrong = false;
    // SAFETY: only elements of the tile are touched.
    unsafe {
        let ((to, to_row, to_col), (from, from_row, from_col)) =
            (tile.operand::<i64>(0), tile.operand::<i64>(1));
        for row in 0..rows as isize {
            let mut total = identity;
            for col in 0..cols as isize {
                let place = to.wrapping_offset(if DOWN { 0 } else { row * to_row } + col * to_col);
                let held = if ACROSS || (DOWN && row == 0) { total } else { *place };
                let (folded, wrong) = combine(held, *from.offset(row * from_row + col * from_col));
                any_wrong |= wrong;
                if ACROSS { total = folded } else { *place = folded }
            }
            if ACROSS {
                *to.offset(row * to_row) = total;
            }
        }
    }
    !any_wrong
}

/// # Safety
/// The contract of all inner loops.
unsafe fn position<S: Isa>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    let Some(Func::Position(among)) = tile.operands.func else {
        unreachable!("an inner loop gets its own function")
    };
    // A bad index stays as it is, for the error to name.
    let resolve =
        |[index]: [i64; 1]| among.position(index).map_or((index, true), |found| (found as i64, false));
    // SAFETY: the caller's promise.
    unsafe { map::<S, _, _, 1>(tile, rows, cols, resolve) }
}

/// Why an inner loop had no right answer for this tile.
///
/// # Safety
/// The inner loop must have just run on it.
#[cold]
pub(in crate::cpu) unsafe fn error_in(tile: Tile<'_>, rows: usize, cols: usize) -> Error {
    let Some(Func::Position(among)) = tile.operands.func else {
        return failure(tile.operands.func.as_ref(), 0);
    };
    // SAFETY: the caller's promise; only elements of the tile are read.
    let bad = unsafe {
        let (first, row, col) = tile.operand::<i64>(1);
        let mut indices =
            iproduct!(0..rows as isize, 0..cols as isize).map(|(r, c)| *first.offset(r * row + c * col));
        indices.find(|&index| among.position(index).is_none()).expect("the inner loop met a bad index")
    };
    failure(tile.operands.func.as_ref(), bad)
}

#[inline(always)]
fn through_f64<T: Element, const N: usize>(args: [T; N], f: impl Fn([f64; N]) -> f64) -> (T, bool) {
    (T::from_scalar(Scalar::float(Kind::F64, f(args.map(|x| x.to_scalar().to_f64())))), false)
}

/// # Safety
/// The contract of all inner loops.
pub(super) unsafe fn one_by_one<T: Element, const N: usize>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    f: fn([f64; N]) -> f64,
) -> bool {
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, T, T, N>(tile, rows, cols, |args| through_f64(args, f)) }
}

/// # Safety
/// The contract of all inner loops.
pub(super) unsafe fn whole<T: Element>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, T, T, 1>(tile, rows, cols, |[x]| (x, x.to_scalar().to_f64().fract() != 0.0)) }
}

/// # Safety
/// The contract of all inner loops, with three arguments.
pub(super) unsafe fn prim<T: Element>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    let Some(Func::Prim(prim)) = &tile.operands.func else {
        unreachable!("an inner loop gets its own function")
    };
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, T, T, 3>(tile, rows, cols, |args| through_f64(args, &prim.0.value)) }
}
