//! Loops written a number at a time: integers, casts, powers and users' functions.
//! The compiler turns the contiguous case into vector instructions where it can.

use fearless_simd::Fallback;
use itertools::iproduct;

use super::{Action, Lane, Tile};
use crate::error::Error;
use crate::kernel::vector::Isa;
use crate::kernel::{Element, integer_error, random::mix};
use crate::op::{Among, DType, Fold, Func, Kind, Scalar, nearest_integer};

/// Applies `f`, which also says whether its answer is wrong.
///
/// # Safety
/// The contract of all lanes.
#[inline(always)]
unsafe fn map<S: Isa, A: Element, B: Element, const N: usize>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    f: impl Fn([A; N]) -> (B, bool),
) -> bool {
    // SAFETY: lanes are made only for the instruction set in use.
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

macro_rules! lane {
    ($from:ty => $to:ty, |$args:pat_param| $body:expr) => {
        // SAFETY: the contract of all lanes passes on to `map`.
        |tile, rows, cols| unsafe { map::<S, $from, $to, _>(tile, rows, cols, |$args| $body) }
    };
}

pub(super) fn cast<S: Isa>(from: DType, to: DType) -> Lane {
    fn round(x: f64) -> (i64, bool) {
        nearest_integer(x).map_or((0, true), |whole| (whole, false))
    }
    match (from, to) {
        (DType::F32, DType::F64) => lane!(f32 => f64, |[x]| (x.into(), false)),
        (DType::F64, DType::F32) => lane!(f64 => f32, |[x]| (x as f32, false)),
        (DType::I64, DType::F32) => lane!(i64 => f32, |[x]| (x as f32, false)),
        (DType::I64, DType::F64) => lane!(i64 => f64, |[x]| (x as f64, false)),
        (DType::F32, DType::I64) => lane!(f32 => i64, |[x]| round(x.into())),
        (DType::F64, DType::I64) => lane!(f64 => i64, |[x]| round(x)),
        _ => Action::Copy.lane(from),
    }
}

pub(super) fn integer<S: Isa>(action: &Action) -> Lane {
    let func = match action {
        Action::Apply(func) => func,
        Action::Across(how) => return fold::<true, false>(*how),
        Action::Down(how) => return fold::<false, true>(*how),
        Action::Accumulate(how) => return fold::<false, false>(*how),
        _ => unreachable!("{action:?} is for floats"),
    };
    match func {
        Func::Neg => lane!(i64 => i64, |[x]| (x.wrapping_neg(), x == i64::MIN)),
        Func::Abs => lane!(i64 => i64, |[x]| (x.wrapping_abs(), x == i64::MIN)),
        Func::Sqr => lane!(i64 => i64, |[x]| x.overflowing_mul(x)),
        Func::Rectify => lane!(i64 => i64, |[x]| (x.max(0), false)),
        Func::Add => lane!(i64 => i64, |[a, b]| (a.wrapping_add(b), (a.wrapping_add(b) < a) != (b < 0))),
        Func::Sub => lane!(i64 => i64, |[a, b]| (a.wrapping_sub(b), (a.wrapping_sub(b) < a) != (b > 0))),
        Func::Mul => lane!(i64 => i64, |[a, b]| a.overflowing_mul(b)),
        Func::Max => lane!(i64 => i64, |[a, b]| (a.max(b), false)),
        Func::Min => lane!(i64 => i64, |[a, b]| (a.min(b), false)),
        Func::Equal => lane!(i64 => i64, |[a, b]| ((a == b).into(), false)),
        Func::NotEqual => lane!(i64 => i64, |[a, b]| ((a != b).into(), false)),
        Func::Less => lane!(i64 => i64, |[a, b]| ((a < b).into(), false)),
        Func::LessEqual => lane!(i64 => i64, |[a, b]| ((a <= b).into(), false)),
        Func::Mix => lane!(i64 => i64, |[a, b]| (mix(a, b), false)),
        Func::Select => lane!(i64 => i64, |[condition, a, b]| (if condition != 0 { a } else { b }, false)),
        Func::Position(_) => position,
        _ => unreachable!("{} is no function of integers", func.name()),
    }
}

fn fold<const ACROSS: bool, const DOWN: bool>(how: Fold) -> Lane {
    // SAFETY: the contract of all lanes passes on to `fold_with`.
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
/// The contract of all lanes.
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
/// The contract of all lanes.
unsafe fn position(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    let Some(Func::Position(among)) = tile.operands.func else {
        unreachable!("a lane gets its own function")
    };
    // A bad index stays as it is, for the error to name.
    let resolve =
        |[index]: [i64; 1]| among.position(index).map_or((index, true), |found| (found as i64, false));
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, _, _, 1>(tile, rows, cols, resolve) }
}

/// Why a lane had no right answer for this tile.
///
/// # Safety
/// The lane must have just run on it.
#[cold]
pub(in crate::kernel) unsafe fn error_in(tile: Tile<'_>, rows: usize, cols: usize) -> Error {
    let Some(Func::Position(among)) = tile.operands.func else {
        return integer_error(tile.operands.func.as_ref());
    };
    // SAFETY: the caller's promise; only elements of the tile are read.
    let bad = unsafe {
        let (first, row, col) = tile.operand::<i64>(1);
        let mut indices =
            iproduct!(0..rows as isize, 0..cols as isize).map(|(r, c)| *first.offset(r * row + c * col));
        indices.find(|&index| among.position(index).is_none()).expect("the lane met a bad index")
    };
    let (cause, help) = match among {
        Among::Elements(0) => (
            format!("index {bad} is out of range for a length of 0"),
            "check the axis's length first".to_owned(),
        ),
        Among::Elements(len) => (
            format!("index {bad} is out of range for a length of {len}"),
            format!("use an index from -{len} to {}", len - 1),
        ),
        Among::Classes(count) => (
            format!("label {bad} is out of range for {count} classes"),
            "number the classes from 0, and give `one_hot` their count".to_owned(),
        ),
    };
    Error::new("index", cause, help)
}

#[inline(always)]
fn through_f64<T: Element, const N: usize>(args: [T; N], f: impl Fn([f64; N]) -> f64) -> (T, bool) {
    (T::from_scalar(Scalar::float(Kind::F64, f(args.map(|x| x.to_scalar().to_f64())))), false)
}

/// # Safety
/// The contract of all lanes.
pub(super) unsafe fn one_by_one<T: Element>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    f: fn(f64) -> f64,
) -> bool {
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, T, T, 1>(tile, rows, cols, |args| through_f64(args, |[x]| f(x))) }
}

/// # Safety
/// The contract of all lanes.
pub(super) unsafe fn pow<T: Element>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    let power = |[a, b]: [f64; 2]| match T::DTYPE {
        DType::F32 => (a as f32).powf(b as f32).into(),
        _ => a.powf(b),
    };
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, T, T, 2>(tile, rows, cols, |args| through_f64(args, power)) }
}

/// # Safety
/// The contract of all lanes, with three arguments.
pub(super) unsafe fn prim<T: Element>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    let Some(Func::Prim(prim)) = &tile.operands.func else { unreachable!("a lane gets its own function") };
    // SAFETY: the caller's promise.
    unsafe { map::<Fallback, T, T, 3>(tile, rows, cols, |args| through_f64(args, &prim.0.value)) }
}
