//! Functions of floats, a vector at a time.

use fearless_simd::prelude::*;

use super::{Action, InnerLoop, Tile, folds, scalars};
use crate::cpu::math::Math;
use crate::cpu::vector::{
    Float, Isa, Vector, larger, load, load_first, rectified, smaller, store, store_first,
};
use crate::ir::{COSTLY, Func, with_functions};

/// Applies `f` to `N` arguments. `UNROLL` vectors go at once while they last, which pays for a cheap `f`.
///
/// # Safety
/// The contract of all inner loops.
#[inline(always)]
pub(super) unsafe fn map<S: Isa, T: Float, const N: usize, const UNROLL: usize>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    f: impl Fn(S, [Vector<S, T>; N]) -> Vector<S, T>,
) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: loads stay within a vector of the tile's rows, and stores within the rows themselves.
        move || unsafe {
            let width = Vector::<S, T>::LEN;
            let zero = Vector::<S, T>::splat(simd, T::default());
            let (mut to, to_row, _) = tile.operand::<T>(0);
            let mut from = [(to, 0, 0); N];
            for (k, from) in from.iter_mut().enumerate() {
                *from = tile.operand::<T>(k + 1);
            }
            if const { UNROLL > 0 && !S::IS_SCALAR } && cols <= width {
                for _ in 0..rows {
                    let mut args = [zero; N];
                    for (arg, (first, row, col)) in args.iter_mut().zip(&mut from) {
                        *arg = if *col == 0 {
                            Vector::<S, T>::splat(simd, **first)
                        } else {
                            load_first(simd, *first, cols)
                        };
                        *first = first.wrapping_offset(*row);
                    }
                    store_first(to, f(simd, args), cols);
                    to = to.wrapping_offset(to_row);
                }
                return true;
            }
            let (mut spare, mut last, (whole, rest)) = ([zero; N], zero, (cols / width, cols % width));
            let (spare, last) = (spare.as_mut_ptr(), (&raw mut last).cast::<T>());
            for _ in 0..rows {
                let mut at = [(to, 0); N];
                for (k, (first, row, col)) in from.iter_mut().enumerate() {
                    at[k] = (*first, *col as usize * width);
                    // A number that the whole row shares is read as a vector that never advances.
                    if *col == 0 {
                        spare.add(k).write(Vector::<S, T>::splat(simd, **first));
                        at[k].0 = spare.add(k).cast();
                    }
                    *first = first.wrapping_offset(*row);
                }
                let (mut next, mut left) = (to, whole);
                while const { UNROLL > 0 && !S::IS_SCALAR } && left >= UNROLL {
                    for _ in 0..UNROLL {
                        store(next, f(simd, advance(simd, &mut at, zero)));
                        next = next.add(width);
                    }
                    left -= UNROLL;
                }
                // The end of the row takes the same loop by way of spare vectors, so that `f` is compiled once.
                let mut is_at_end = false;
                loop {
                    for _ in 0..left {
                        store(next, f(simd, advance(simd, &mut at, zero)));
                        next = next.add(width);
                    }
                    if is_at_end {
                        store_first(to.add(cols - rest), load::<S, Vector<S, T>>(simd, last), rest);
                    }
                    if is_at_end || rest == 0 {
                        break;
                    }
                    for (k, (pointer, _)) in at.iter_mut().enumerate() {
                        // What lies past the row might be denormal, and slow.
                        spare.add(k).write(load_first(simd, *pointer, rest));
                        *pointer = spare.add(k).cast();
                    }
                    (next, left, is_at_end) = (last, 1, true);
                }
                to = to.wrapping_offset(to_row);
            }
            true
        },
    )
}

/// # Safety
/// A vector must be readable at each pointer.
#[inline(always)]
unsafe fn advance<S: Isa, V: SimdBase<S>, const N: usize>(
    simd: S,
    at: &mut [(*mut V::Element, usize); N],
    blank: V,
) -> [V; N] {
    let mut vectors = [blank; N];
    for (vector, (pointer, step)) in vectors.iter_mut().zip(at) {
        // SAFETY: the caller's promise.
        *vector = unsafe { load(simd, *pointer) };
        *pointer = pointer.wrapping_add(*step);
    }
    vectors
}

#[inline(always)]
pub(super) fn all<S: Isa, T: Float>(simd: S, value: u8) -> Vector<S, T> {
    Vector::<S, T>::splat(simd, T::from(value))
}

#[inline(always)]
pub(super) fn ones_where<S: Isa, T: Float>(
    simd: S,
    mask: <Vector<S, T> as SimdBase<S>>::Mask,
) -> Vector<S, T> {
    mask.select(all::<S, T>(simd, 1), all::<S, T>(simd, 0))
}

#[inline(always)]
pub(super) fn flushed<S: Isa, T: Float>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    x.abs().simd_lt(Vector::<S, T>::splat(simd, T::SMALLEST_NORMAL)).select(all::<S, T>(simd, 0), x)
}

/// How many vectors a function of this cost takes at once.
const fn unrolling(cost: usize) -> usize {
    match cost {
        ..=1 => 4,
        2..COSTLY => 2,
        COSTLY.. => 0,
    }
}

pub(super) fn float<S: Isa, T: Math>(action: &Action) -> InnerLoop {
    macro_rules! inner_loop {
        ($unroll:expr, |$simd:pat_param, $args:pat_param| $body:expr) => {
            // SAFETY: the contract of all inner loops passes on to `map`.
            |tile, rows, cols| unsafe {
                map::<S, T, _, { $unroll }>(
                    tile,
                    rows,
                    cols,
                    #[inline(always)]
                    |$simd, $args| $body,
                )
            }
        };
    }
    macro_rules! of_func {
        ([$wanted:ident] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
            match $wanted {
                $(
                    // Without vectors, the standard library's approximations are the quicker ones.
                    // SAFETY: the contract of all inner loops passes on.
                    Func::$func if const { S::IS_SCALAR && $cost >= COSTLY } => |tile, rows, cols| unsafe {
                        scalars::one_by_one::<T, _>(tile, rows, cols, |[$($arg),+]| {
                            #[allow(unused_variables, reason = "few rows need it")]
                            let $smallest = f64::MIN_POSITIVE;
                            $float
                        })
                    },
                    #[allow(unused_variables, reason = "few rows need `simd`")]
                    Func::$func => inner_loop!(unrolling($cost), |$simd, [$($arg),+]| $vector),
                )*
                Func::Whole => scalars::whole::<T>,
                Func::Prim(_) => scalars::prim::<T>,
                Func::Cast(_) | Func::Position(_) | Func::Mix => unreachable!("{} is no function of floats", $wanted.name()),
            }
        };
    }
    match action {
        Action::Apply(func) => with_functions!(of_func, func),
        Action::MulAdd => inner_loop!(4, |_, [a, b, c]| a * b + c),
        Action::Blend => inner_loop!(4, |_, [a, b, c, d]| a * b + c * d),
        Action::Clamp => inner_loop!(4, |_, [a, b, c]| smaller(larger(a, b), c)),
        Action::Choose(Func::Less) => inner_loop!(4, |_, [a, b, c, d]| a.simd_lt(b).select(c, d)),
        Action::Choose(Func::LessEqual) => inner_loop!(4, |_, [a, b, c, d]| a.simd_le(b).select(c, d)),
        Action::Choose(Func::Equal) => inner_loop!(4, |_, [a, b, c, d]| a.simd_eq(b).select(c, d)),
        fold => folds::float::<S, T>(fold),
    }
}
