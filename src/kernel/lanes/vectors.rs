//! Functions of floats, a vector at a time.

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use super::{Action, Lane, Tile, folds, scalars};
use crate::kernel::math::Math;
use crate::kernel::vector::{
    Float, Isa, Vector, larger, load, load_first, rectified, smaller, store, store_first,
};
use crate::op::Func;

/// Applies `f` to `N` arguments. `UNROLL` vectors go at once while they last, which pays for a cheap `f`.
///
/// # Safety
/// The contract of all lanes.
#[inline(always)]
pub(super) unsafe fn map<S: Isa, T: Float, const N: usize, const UNROLL: usize>(
    tile: Tile<'_>,
    rows: usize,
    cols: usize,
    f: impl Fn(S, [Vector<S, T>; N]) -> Vector<S, T>,
) -> bool {
    // SAFETY: lanes are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: loads stay within a vector of the tile's rows, and stores within the rows themselves.
        || unsafe {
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
            let mut repeated = [zero; N];
            let repeated = repeated.as_mut_ptr();
            for _ in 0..rows {
                let mut at = [(to, 0); N];
                for (k, (first, row, col)) in from.iter_mut().enumerate() {
                    at[k] = (*first, *col as usize * width);
                    // A number that the whole row shares is read as a vector that never advances.
                    if *col == 0 {
                        repeated.add(k).write(Vector::<S, T>::splat(simd, **first));
                        at[k].0 = repeated.add(k).cast();
                    }
                    *first = first.wrapping_offset(*row);
                }
                let mut done = 0;
                while const { UNROLL > 0 && !S::IS_SCALAR } && done + UNROLL * width <= cols {
                    for _ in 0..UNROLL {
                        store(to.add(done), f(simd, advance(simd, &mut at, zero)));
                        done += width;
                    }
                }
                while done < cols {
                    let (mut args, count) = ([zero; N], width.min(cols - done));
                    for (arg, (pointer, step)) in args.iter_mut().zip(&mut at) {
                        // What lies past the row might be denormal, and slow.
                        *arg = if count == width {
                            load(simd, *pointer)
                        } else {
                            load_first(simd, *pointer, count)
                        };
                        *pointer = pointer.wrapping_add(*step);
                    }
                    let result = f(simd, args);
                    if count == width {
                        store(to.add(done), result)
                    } else {
                        store_first(to.add(done), result, count)
                    }
                    done += width;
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
fn all<S: Isa, T: Float>(simd: S, value: u8) -> Vector<S, T> {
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

#[inline(always)]
pub(super) fn gated<S: Isa, T: Float>(simd: S, z: Vector<S, T>, opening: Vector<S, T>) -> Vector<S, T> {
    opening.simd_gt(all::<S, T>(simd, 0)).select(z, all::<S, T>(simd, 0))
}

pub(super) fn float<S: Isa, T: Math>(action: &Action) -> Lane {
    macro_rules! lane {
        ($unroll:literal, |$simd:pat_param, $args:pat_param| $body:expr) => {
            // SAFETY: the contract of all lanes passes on to `map`.
            |tile, rows, cols| unsafe {
                map::<S, T, _, $unroll>(
                    tile,
                    rows,
                    cols,
                    #[inline(always)]
                    |$simd, $args| $body,
                )
            }
        };
    }
    macro_rules! costly {
        ($on_vectors:ident, $on_numbers:expr) => {
            if const { S::IS_SCALAR } {
                // SAFETY: the contract of all lanes passes on.
                |tile, rows, cols| unsafe { scalars::one_by_one::<T>(tile, rows, cols, $on_numbers) }
            } else {
                lane!(0, |s, [x]| T::$on_vectors(s, x))
            }
        };
    }
    let func = match action {
        Action::Apply(func) => func,
        Action::MulAdd => return lane!(4, |_, [a, b, c]| a * b + c),
        Action::Blend => return lane!(4, |_, [a, b, c, d]| a * b + c * d),
        Action::Clamp => return lane!(4, |_, [a, b, c]| smaller(larger(a, b), c)),
        fold => return folds::float::<S, T>(fold),
    };
    match func {
        Func::Neg => lane!(4, |_, [x]| -x),
        Func::Abs => lane!(4, |_, [x]| x.abs()),
        Func::Sqr => lane!(4, |_, [x]| x * x),
        Func::Cube => lane!(4, |_, [x]| x * x * x),
        Func::Sqrt => lane!(2, |_, [x]| x.sqrt()),
        Func::Exp => costly!(exp, |x| x.exp()),
        Func::Log => costly!(log, |x| x.ln()),
        Func::Sin => costly!(sin, |x| x.sin()),
        Func::Cos => costly!(cos, |x| x.cos()),
        Func::Tanh => costly!(tanh, |x| x.tanh()),
        Func::Sigmoid => costly!(sigmoid, |x| x.min(0.0).exp() / (1.0 + (-x.abs()).exp())),
        Func::Softplus => costly!(softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p()),
        Func::NormalCdf => costly!(normal_cdf, |x| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2)),
        Func::Rectify => lane!(4, |s, [x]| rectified(x, all::<S, T>(s, 0))),
        Func::Flush => lane!(4, |s, [x]| flushed::<S, T>(s, x)),
        Func::Add => lane!(4, |_, [a, b]| a + b),
        Func::Sub => lane!(4, |_, [a, b]| a - b),
        Func::Mul => lane!(4, |_, [a, b]| a * b),
        Func::Div => lane!(2, |_, [a, b]| a / b),
        Func::Max => lane!(4, |_, [a, b]| larger(a, b)),
        Func::Min => lane!(4, |_, [a, b]| smaller(a, b)),
        Func::Equal => lane!(2, |s, [a, b]| ones_where::<S, T>(s, a.simd_eq(b))),
        Func::NotEqual => lane!(2, |s, [a, b]| ones_where::<S, T>(s, !a.simd_eq(b))),
        Func::Less => lane!(2, |s, [a, b]| ones_where::<S, T>(s, a.simd_lt(b))),
        Func::LessEqual => lane!(2, |s, [a, b]| ones_where::<S, T>(s, a.simd_le(b))),
        Func::Gate => lane!(4, |s, [z, y]| gated::<S, T>(s, z, y)),
        Func::Select => lane!(2, |s, [condition, a, b]| condition.simd_eq(all::<S, T>(s, 0)).select(b, a)),
        Func::Pow if const { S::IS_SCALAR } => scalars::pow::<T>,
        Func::Pow => lane!(0, |s, [a, b]| T::pow(s, a, b)),
        Func::Prim(_) => scalars::prim::<T>,
        Func::Cast(_) | Func::Position(_) | Func::Mix => {
            unreachable!("{} is no function of floats", func.name())
        }
    }
}
