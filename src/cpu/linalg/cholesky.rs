//! The Cholesky factor. `faer` factorises the blocks on the diagonal, and threads share the work between those.

use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{BlockStructure, matmul as triangular_matmul};
use faer::{Accum, MatMut, MatRef, Par};

use super::matrix::{Real, by_columns, fill, with_stack};
use super::triangular::Triangle;
use super::{Done, Fault};
use crate::cpu::threads::for_each_of;

const BLOCK: usize = 128;

pub(super) fn factorise<T: Real>(a: MatRef<'_, T>, mut to: MatMut<'_, T>) -> Done {
    let half = T::rounded(0.5);
    fill(to.as_mut(), |i, j| if i < j { T::default() } else { a[(i, j)] * half + a[(j, i)] * half });
    by_halves(to)
}

fn by_halves<T: Real>(mut a: MatMut<'_, T>) -> Done {
    let n = a.nrows();
    if n <= BLOCK {
        let needed = cholesky_in_place_scratch::<T>(n, Par::Seq, Default::default());
        let done = with_stack(needed, |stack| {
            cholesky_in_place(a.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        });
        done?.map_err(|_| Fault::Indefinite)?;
        // `faer` may leave anything above the diagonal.
        (1..n).for_each(|j| a.as_mut().col_mut(j).get_mut(..j).fill(T::default()));
        return Ok(());
    }
    let half = (n / 2).next_multiple_of(16);
    let (mut corner, _, mut below, mut rest) = a.split_at_mut(half, half);
    by_halves(corner.as_mut())?;
    let (corner, lower) = (corner.as_ref(), Triangle { lower: true, unit: false });
    by_columns(below.as_mut().transpose_mut(), half / 2, |_, rows| lower.solve(corner, rows));
    subtract_squares(rest.as_mut(), below.as_ref());
    by_halves(rest)
}

/// Takes `rows rowsᵀ` from the lower triangle, in four parts of equal work: two triangles and the square between them.
fn subtract_squares<T: Real>(a: MatMut<'_, T>, rows: MatRef<'_, T>) {
    let half = a.nrows() / 2;
    let ((first, _, square, last), (top, bottom)) = (a.split_at_mut(half, half), rows.split_at_row(half));
    let ((left, right), (top_left, top_right)) =
        (square.split_at_col_mut(half / 2), top.split_at_row(half / 2));
    let parts = [
        (first, top, None),
        (left, bottom, Some(top_left)),
        (right, bottom, Some(top_right)),
        (last, bottom, None),
    ];
    let (whole, minus) = (BlockStructure::Rectangular, T::from(-1i8));
    for_each_of(parts, |(part, rows, others)| match others {
        Some(others) => matmul(part, Accum::Add, rows, others.transpose(), minus, Par::Seq),
        None => triangular_matmul(
            part,
            BlockStructure::TriangularLower,
            Accum::Add,
            rows,
            whole,
            rows.transpose(),
            whole,
            minus,
            Par::Seq,
        ),
    });
}
