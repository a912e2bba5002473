//! Elimination and substitution for tiny matrices, several at once: each has one lane of every number.
//!
//! No lane's bits depend on another's, so a matrix gives the same result in any batch.

use std::array::from_fn;

use faer::{MatMut, MatRef};

use super::Fault;
use super::matrix::Real;
use super::triangular::Triangle;
use crate::ir::MatrixOp;

pub(super) const LANES: usize = 8;
/// The most rows of a matrix, and columns of a right side.
const SIDE: usize = 8;

type Lanes<T> = [T; LANES];

/// Room for the matrices of all lanes, by rows.
pub(super) struct Tiny<T> {
    n: usize,
    /// The row after the last holds the row that each was swapped with.
    a: [[Lanes<T>; SIDE]; SIDE + 1],
    b: [[Lanes<T>; SIDE]; SIDE],
}

impl<T: Real> Tiny<T> {
    /// For matrices of `n` columns, and results of so many `columns`.
    pub fn suits(op: MatrixOp, n: usize, columns: usize) -> bool {
        let squares = matches!(
            op,
            MatrixOp::Qr | MatrixOp::PseudoInverse | MatrixOp::Eigh { .. } | MatrixOp::Svd { .. }
        );
        !squares && n.max(columns) <= SIDE
    }

    pub fn new(n: usize) -> Tiny<T> {
        let row = [[T::default(); LANES]; SIDE];
        Tiny { n, a: [row; SIDE + 1], b: [row; SIDE] }
    }

    pub fn load(&mut self, lane: usize, a: MatRef<'_, T>, b: Option<MatRef<'_, T>>) {
        copy_in(a, &mut self.a, lane);
        if let Some(b) = b {
            copy_in(b, &mut self.b, lane);
        }
    }

    /// Works on all lanes, and gives a bit for each whose matrix has no result, with the reason.
    pub fn apply(&mut self, op: MatrixOp, columns: usize) -> (u8, Fault) {
        match op {
            MatrixOp::Cholesky => return (self.cholesky(), Fault::Indefinite),
            MatrixOp::Lu | MatrixOp::Det | MatrixOp::LogAbsDet => self.eliminate(),
            MatrixOp::Inverse => {
                self.eliminate();
                for (i, row) in self.b[..self.n].iter_mut().enumerate() {
                    *row = from_fn(|j| [T::from(i == j); LANES]);
                }
                self.solve(false, columns)
            }
            MatrixOp::Solve { transposed } => self.solve(transposed, columns),
            MatrixOp::SolveTriangular { lower } => {
                self.substitute(Triangle { lower, unit: false }, false, columns)
            }
            _ => unreachable!("it does not suit"),
        }
        let is_singular = |lane: usize| (0..self.n).any(|k| self.a[k][k][lane] == T::default());
        let needs_inverse = !matches!(op, MatrixOp::Det | MatrixOp::LogAbsDet);
        (if needs_inverse { bits(from_fn(is_singular)) } else { 0 }, Fault::Singular)
    }

    pub fn store(&self, op: MatrixOp, lane: usize, mut to: MatMut<'_, T>) {
        let from = match op {
            MatrixOp::Det | MatrixOp::LogAbsDet => {
                return to[(0, 0)] = super::lu::determinant(op, self.n, |i, j| self.a[i][j][lane]);
            }
            MatrixOp::Lu | MatrixOp::Cholesky => &self.a[..],
            _ => &self.b[..],
        };
        for (i, row) in from[..to.nrows()].iter().enumerate() {
            for (j, number) in row[..to.ncols()].iter().enumerate() {
                to[(i, j)] = number[lane];
            }
        }
    }

    fn eliminate(&mut self) {
        let (n, a) = (self.n, &mut self.a);
        for k in 0..n {
            let (mut most, mut best) = (a[k][k].map(T::size), [T::from(k as u8); LANES]);
            for (i, row) in a.iter().enumerate().take(n).skip(k + 1) {
                let size = row[k].map(T::size);
                // The first NaN beats any number.
                let wins = from_fn(|lane| most[lane].is_number() & !size[lane].is_at_most(most[lane]));
                (most, best) = (chosen(wins, size, most), chosen(wins, [T::from(i as u8); LANES], best));
            }
            a[n][k] = best;
            swap_rows(&mut a[..n], k, best, n);
            let (done, later) = a[..n].split_at_mut(k + 1);
            let (top, pivot) = (&done[k], done[k][k]);
            for row in later {
                let is_zero = from_fn(|lane| pivot[lane] == T::default());
                let factor = chosen(is_zero, row[k], from_fn(|lane| row[k][lane] / pivot[lane]));
                row[k] = factor;
                take_multiple(&mut row[k + 1..n], factor, &top[k + 1..n]);
            }
        }
    }

    fn solve(&mut self, transposed: bool, columns: usize) {
        let n = self.n;
        for k in (0..n).filter(|_| !transposed) {
            swap_rows(&mut self.b[..n], k, self.a[n][k], columns);
        }
        for lower in [true, false] {
            self.substitute(Triangle { lower, unit: lower != transposed }, transposed, columns);
        }
        for k in (0..n).rev().filter(|_| transposed) {
            swap_rows(&mut self.b[..n], k, self.a[n][k], columns);
        }
    }

    fn substitute(&mut self, triangle: Triangle, transposed: bool, columns: usize) {
        for (k, later) in triangle.steps(self.n) {
            for x in self.b[k][..columns].iter_mut().filter(|_| !triangle.unit) {
                *x = from_fn(|lane| x[lane] / self.a[k][k][lane]);
            }
            for i in later {
                let [row, known] = self.b.get_disjoint_mut([i, k]).expect("they are two rows");
                take_multiple(
                    &mut row[..columns],
                    if transposed { self.a[k][i] } else { self.a[i][k] },
                    known,
                );
            }
        }
    }

    fn cholesky(&mut self) -> u8 {
        let (n, a, half, mut failed) = (self.n, &mut self.a, T::rounded(0.5), 0);
        for j in 0..n {
            for i in j..n {
                let mut rest: Lanes<T> = from_fn(|lane| a[i][j][lane] * half + a[j][i][lane] * half);
                for (left, top) in a[i][..j].iter().zip(&a[j]) {
                    rest = from_fn(|lane| rest[lane] - left[lane] * top[lane]);
                }
                a[j][i] = [T::default(); LANES];
                a[i][j] = if i == j {
                    failed |= bits(rest.map(|x| !(x > T::default() && x < T::INFINITY)));
                    rest.map(T::root)
                } else {
                    from_fn(|lane| rest[lane] / a[j][j][lane])
                };
            }
        }
        failed
    }
}

#[inline(always)]
fn copy_in<T: Real>(from: MatRef<'_, T>, to: &mut [[Lanes<T>; SIDE]], lane: usize) {
    for (i, row) in to[..from.nrows()].iter_mut().enumerate() {
        for (j, number) in row[..from.ncols()].iter_mut().enumerate() {
            number[lane] = from[(i, j)];
        }
    }
}

#[inline(always)]
fn chosen<T: Real>(holds: Lanes<bool>, yes: Lanes<T>, no: Lanes<T>) -> Lanes<T> {
    from_fn(|lane| std::hint::select_unpredictable(holds[lane], yes[lane], no[lane]))
}

#[inline(always)]
fn bits(holds: Lanes<bool>) -> u8 {
    (0..LANES).map(|lane| u8::from(holds[lane]) << lane).sum()
}

#[inline(always)]
fn take_multiple<T: Real>(row: &mut [Lanes<T>], factor: Lanes<T>, other: &[Lanes<T>]) {
    for (x, y) in row.iter_mut().zip(other) {
        *x = from_fn(|lane| x[lane] - factor[lane] * y[lane]);
    }
}

/// Swaps row `k` with a later one, which each lane names for itself.
#[inline(always)]
fn swap_rows<T: Real>(rows: &mut [[Lanes<T>; SIDE]], k: usize, other: Lanes<T>, columns: usize) {
    let (own, later) = rows[k..].split_first_mut().expect("it is one of them");
    for (row, i) in later.iter_mut().zip(k + 1..) {
        let is_named = from_fn(|lane| other[lane] == T::from(i as u8));
        for (x, y) in own[..columns].iter_mut().zip(row) {
            (*x, *y) = (chosen(is_named, *y, *x), chosen(is_named, *x, *y));
        }
    }
}
