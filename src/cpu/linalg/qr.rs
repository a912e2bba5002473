//! QR by `faer`'s Householder reflections.
//!
//! Its own loop over them takes a column for dependent if what is left of it is below 16 roundings for each row, and
//! drops that rest. In a tall `f32` matrix, that is a good part of the data. So the loop is here.

use faer::linalg::householder::{
    apply_block_householder_on_the_left_in_place_scratch,
    apply_block_householder_on_the_left_in_place_with_conj,
    apply_block_householder_transpose_on_the_left_in_place_with_conj, make_householder_in_place,
    upgrade_householder_factor,
};
use faer::linalg::matmul::dot::inner_prod;
use faer::{Conj, MatMut, MatRef, Par};

use super::matrix::{Matrix, Real, by_columns, column, fill, with_stack};
use crate::cpu::first_error;
use crate::cpu::vector::vectorised;
use crate::error::Result;

/// So many reflections are applied together, as products.
const BLOCK: usize = 48;
/// Within a block, so many are found one by one.
const PANEL: usize = 8;

/// An orthogonal matrix, as a product of reflections `I - v vᵀ / τ`.
#[derive(Clone, Copy)]
pub(super) struct Reflections<'a, T> {
    /// Each `v` lies below the diagonal, where it has a 1.
    pub vectors: MatRef<'a, T>,
    pub taus: &'a [T],
}

impl<T: Real> Reflections<'_, T> {
    /// The triangle that lets `faer` apply all of them at once.
    fn joined(self) -> Result<Matrix<T>> {
        let count = self.taus.len();
        let mut triangle =
            Matrix::from_fn(count, count, |i, j| if i == j { self.taus[i] } else { T::default() })?;
        upgrade_householder_factor(triangle.as_mut(), self.vectors, count, 1, Par::Seq);
        Ok(triangle)
    }

    fn apply_at_once(self, to: MatMut<'_, T>, transposed: bool) -> Result<()> {
        if to.ncols() == 0 {
            return Ok(());
        }
        let (triangle, (rows, count)) = (self.joined()?, self.vectors.shape());
        let (vectors, triangle) = (self.vectors, triangle.as_ref());
        first_error(|report| {
            by_columns(to, 2 * count, |_, band| {
                let needed =
                    apply_block_householder_on_the_left_in_place_scratch::<T>(rows, count, band.ncols());
                report(with_stack(needed, |stack| match transposed {
                    true => apply_block_householder_transpose_on_the_left_in_place_with_conj(
                        vectors,
                        triangle,
                        Conj::No,
                        band,
                        Par::Seq,
                        stack,
                    ),
                    false => apply_block_householder_on_the_left_in_place_with_conj(
                        vectors,
                        triangle,
                        Conj::No,
                        band,
                        Par::Seq,
                        stack,
                    ),
                }))
            })
        })
    }

    /// Multiplies `to` by the orthogonal matrix. If it `is_upper` triangular, its zeros are passed over.
    pub fn apply(self, mut to: MatMut<'_, T>, is_upper: bool) -> Result<()> {
        (0..self.taus.len()).step_by(BLOCK).rev().try_for_each(|first| {
            let end = self.taus.len().min(first + BLOCK);
            let block =
                Reflections { vectors: self.vectors.get(first.., first..end), taus: &self.taus[first..end] };
            block.apply_at_once(to.as_mut().get_mut(first.., if is_upper { first } else { 0 }..), false)
        })
    }
}

/// R on and above the diagonal, and the reflections of Q below it.
pub(super) struct Qr<T> {
    both: Matrix<T>,
    taus: Vec<T>,
}

impl<T: Real> Qr<T> {
    /// Of `a` in this unit.
    pub fn of(a: MatRef<'_, T>, unit: T) -> Result<Qr<T>> {
        let ((m, n), scale) = (a.shape(), T::from(true) / unit);
        let (mut both, mut taus) =
            (Matrix::from_fn(m, n, |i, j| a[(i, j)] * scale)?, vec![T::default(); m.min(n)]);
        reflect(both.as_mut(), &mut taus, &[BLOCK, PANEL])?;
        Ok(Qr { both, taus })
    }

    pub fn q(&self) -> Reflections<'_, T> {
        Reflections { vectors: self.both.as_ref().get(.., ..self.taus.len()), taus: &self.taus }
    }

    pub fn r(&self) -> impl Fn(usize, usize) -> T + Sync {
        let both = self.both.as_ref();
        move |i, j| if i <= j { both[(i, j)] } else { T::default() }
    }
}

/// Clears as many columns below the diagonal as there are `taus`, in blocks within blocks of these widths.
fn reflect<T: Real>(mut a: MatMut<'_, T>, taus: &mut [T], widths: &[usize]) -> Result<()> {
    let Some((&width, narrower)) = widths.split_first() else {
        taus.iter_mut().enumerate().for_each(|(k, tau)| *tau = reflect_first(a.as_mut().get_mut(k.., k..)));
        return Ok(());
    };
    for (first, taus) in (0..).step_by(width).zip(taus.chunks_mut(width)) {
        let (mut block, later) = a.as_mut().get_mut(first.., first..).split_at_col_mut(taus.len());
        reflect(block.as_mut(), taus, narrower)?;
        Reflections { vectors: block.as_ref(), taus }.apply_at_once(later, true)?;
    }
    Ok(())
}

/// Clears the first column, and gives the `τ` of that reflection.
fn reflect_first<T: Real>(a: MatMut<'_, T>) -> T {
    let (mut corner, mut tops, mut tail, mut rest) = a.split_at_mut(1, 1);
    let tau = make_householder_in_place(&mut corner[(0, 0)], tail.as_mut().col_mut(0)).tau;
    for j in 0..if rest.nrows() > 0 { rest.ncols() } else { 0 } {
        let along = inner_prod(tail.as_ref().col(0).transpose(), Conj::No, rest.as_ref().col(j), Conj::No);
        let share = (tops[(0, j)] + along) / tau;
        tops[(0, j)] -= share;
        let (numbers, vector) = (column(rest.as_mut(), j), column(tail.as_mut(), 0));
        vectorised(
            #[inline(always)]
            || {
                for (x, &v) in numbers.iter_mut().zip(&*vector) {
                    *x -= share * v;
                }
            },
        );
    }
    tau
}

/// Gives Q above Rᵀ, with nothing negative on the diagonal of R.
pub(super) fn factorise<T: Real>(a: MatRef<'_, T>, unit: T, to: MatMut<'_, T>) -> Result<()> {
    let (qr, (mut q, rt)) = (Qr::of(a, unit)?, to.split_at_row_mut(a.nrows()));
    let r = qr.r();
    let signs = Vec::from_fn(q.ncols(), |k| T::from(if r(k, k) < T::default() { -1i8 } else { 1 }));
    fill(rt, |j, i| if i <= j { r(i, j) * signs[i] * unit } else { T::default() });
    fill(q.as_mut(), |i, j| if i == j { signs[j] } else { T::default() });
    qr.q().apply(q, true)
}
