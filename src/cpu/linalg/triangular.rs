//! Substitution, forwards and backwards.

use std::ops::Range;

use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place,
    solve_unit_upper_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{MatMut, MatRef, Par};

use super::matrix::Real;
use super::{Done, Fault};

/// With no more multiplications than this, a plain loop is quicker than the way into `faer`.
const FEW: usize = 512;

/// The part of a matrix that is read.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub lower: bool,
    /// Its diagonal is taken to be ones.
    pub unit: bool,
}

impl Triangle {
    /// Each row in the order in which it is solved, with those that are still to come.
    #[inline(always)]
    pub fn steps(self, n: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        (0..n).map(move |step| if self.lower { (step, step + 1..n) } else { (n - 1 - step, 0..n - 1 - step) })
    }

    /// Replaces `b` by the `x` with `a x = b`.
    #[inline]
    pub fn solve<T: Real>(self, a: MatRef<'_, T>, mut b: MatMut<'_, T>) {
        let (n, cols) = b.shape();
        if n * n * cols > FEW {
            return self.solve_large(a, b);
        }
        for (k, later) in self.steps(n) {
            for j in 0..cols {
                let x = if self.unit { b[(k, j)] } else { b[(k, j)] / a[(k, k)] };
                b[(k, j)] = x;
                later.clone().for_each(|i| b[(i, j)] -= a[(i, k)] * x);
            }
        }
    }

    #[inline(never)]
    fn solve_large<T: Real>(self, a: MatRef<'_, T>, b: MatMut<'_, T>) {
        match (self.lower, self.unit) {
            (true, true) => solve_unit_lower_triangular_in_place(a, b, Par::Seq),
            (true, false) => solve_lower_triangular_in_place(a, b, Par::Seq),
            (false, true) => solve_unit_upper_triangular_in_place(a, b, Par::Seq),
            (false, false) => solve_upper_triangular_in_place(a, b, Par::Seq),
        }
    }
}

#[inline]
pub(super) fn check_diagonal<T: Real>(a: MatRef<'_, T>) -> Done {
    (0..a.ncols()).all(|k| a[(k, k)] != T::default()).ok_or(Fault::Singular)
}
