//! Elimination with partial pivoting.
//!
//! Products and substitutions, which are `faer`'s, do nearly all the work. The narrow panels between them have a loop of
//! their own. It divides by a pivot where `faer` multiplies by its inverse, so that equal rows leave an exact 0.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use smallvec::SmallVec;

use super::matrix::{Real, by_columns, column, fill, most_size_bits};
use super::triangular::Triangle;
use crate::cpu::vector::vectorised;
use crate::ir::MatrixOp;

const PANEL: usize = 8;
/// A matrix up to this size is one panel.
const SMALL: usize = 16;

type Swaps = SmallVec<usize, SMALL>;

/// Gives L and U in one matrix, above the row that each row was swapped with.
pub(super) fn factorise<T: Real>(a: MatRef<'_, T>, to: MatMut<'_, T>) {
    let n = a.ncols();
    let ((mut factors, mut last), mut swaps) = (to.split_at_row_mut(n), Swaps::from_iter(0..n));
    fill(factors.as_mut(), |i, j| a[(i, j)]);
    if n <= SMALL {
        eliminate(factors, &mut swaps)
    } else {
        by_halves(factors, &mut swaps)
    }
    swaps.into_iter().enumerate().for_each(|(k, row)| last[(0, k)] = T::rounded(row as f64));
}

fn by_halves<T: Real>(a: MatMut<'_, T>, swaps: &mut [usize]) {
    if a.ncols() <= PANEL {
        return vectorised(
            #[inline(always)]
            || eliminate(a, swaps),
        );
    }
    let half = (a.ncols() / 2).next_multiple_of(PANEL);
    let ((mut left, mut right), (early, late)) = (a.split_at_col_mut(half), swaps.split_at_mut(half));
    by_halves(left.as_mut(), early);
    let (corner, below) = left.as_ref().split_at_row(half);
    by_columns(right.as_mut(), half, |_, mut band| {
        swap_rows(band.as_mut(), early.iter().copied().enumerate());
        let (mut top, bottom) = band.split_at_row_mut(half);
        Triangle { lower: true, unit: true }.solve(corner, top.as_mut());
        matmul(bottom, Accum::Add, below, top.as_ref(), T::from(-1i8), Par::Seq);
    });
    by_halves(right.get_mut(half.., ..), late);
    by_columns(left.get_mut(half.., ..), 8, |_, band| swap_rows(band, late.iter().copied().enumerate()));
    late.iter_mut().for_each(|row| *row += half);
}

#[inline(always)]
fn eliminate<T: Real>(mut a: MatMut<'_, T>, swaps: &mut [usize]) {
    for (k, swap) in swaps.iter_mut().enumerate() {
        let candidates = &column(a.as_mut(), k)[k..];
        let most = most_size_bits(candidates);
        *swap = k + candidates.iter().position(|x| x.size_bits() == most).expect("one is the largest");
        swap_rows(a.as_mut(), std::iter::once((k, *swap)));
        let (done, mut later) = a.as_mut().split_at_col_mut(k + 1);
        let (&mut pivot, factors) = column(done, k)[k..].split_first_mut().expect("it is no wider than high");
        if pivot != T::default() {
            for factor in factors.iter_mut() {
                *factor /= pivot;
            }
        }
        for j in 0..later.ncols() {
            let (&mut top, rest) =
                column(later.as_mut(), j)[k..].split_first_mut().expect("it is no wider than high");
            for (x, &factor) in rest.iter_mut().zip(&*factors) {
                *x -= factor * top;
            }
        }
    }
}

#[inline(always)]
fn swap_rows<T>(mut a: MatMut<'_, T>, pairs: impl Iterator<Item = (usize, usize)> + Clone) {
    for j in 0..a.ncols() {
        let numbers = column(a.as_mut(), j);
        pairs.clone().for_each(|(row, other)| numbers.swap(row, other));
    }
}

/// Replaces `b` by the `x` with `a x = b`, or with `aᵀ x = b`.
pub(super) fn solve<T: Real>(factors: MatRef<'_, T>, transposed: bool, b: MatMut<'_, T>) {
    let n = factors.ncols();
    let (both, swaps) =
        (factors.get(..n, ..), Swaps::from_iter((0..n).map(|k| factors[(n, k)].wide() as usize)));
    let (both, swaps) = (if transposed { both.transpose() } else { both }, swaps.iter().copied().enumerate());
    by_columns(b, n, |_, mut band| {
        if !transposed {
            swap_rows(band.as_mut(), swaps.clone());
        }
        Triangle { lower: true, unit: !transposed }.solve(both, band.as_mut());
        Triangle { lower: false, unit: transposed }.solve(both, band.as_mut());
        if transposed {
            swap_rows(band, swaps.clone().rev());
        }
    });
}

/// `Det` or `LogAbsDet`, from the `factors` of `n` columns.
pub(super) fn determinant<T: Real>(op: MatrixOp, n: usize, factors: impl Fn(usize, usize) -> T) -> T {
    // As a fraction and a power of two, it neither overflows nor underflows.
    let (fraction, power) = (0..n).fold((1.0, 0), |(fraction, power), k| {
        let (pivot, own) = libm::frexp(factors(k, k).wide());
        let (fraction, carried) = libm::frexp(fraction * pivot);
        (if factors(n, k).wide() == k as f64 { fraction } else { -fraction }, power + own + carried)
    });
    T::rounded(match op {
        MatrixOp::Det => libm::ldexp(fraction, power),
        _ => fraction.abs().ln() + f64::from(power) * std::f64::consts::LN_2,
    })
}
