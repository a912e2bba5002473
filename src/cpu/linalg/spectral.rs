//! Eigenvalues and singular values, by `faer`'s divide and conquer, and the pseudo-inverse that rests on them.

use faer::diag::{DiagMut, DiagRef};
use faer::linalg::evd::{
    ComputeEigenvectors, SelfAdjointEvdParams, self_adjoint_evd_scratch, tridiagonal_self_adjoint_evd,
};
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::{Accum, Auto, MatMut, MatRef, Par};

use super::matrix::{Matrix, Real, by_columns, column, fill, with_stack};
use super::qr::Qr;
use super::triangular::Triangle;
use super::tridiagonal::Tridiagonal;
use super::{Done, Fault};
use crate::cpu::mix;

/// A smaller problem is not divided further.
const SMALLEST_DIVIDED: usize = 32;

/// Lets `faer` share the work on a large matrix. It is always told of the same number of threads, because it cuts its
/// sums by that; the pool's threads then run the parts.
fn with_threads<R: Send>(is_worth_it: bool, work: impl FnOnce(Par) -> R + Send) -> R {
    match is_worth_it {
        #[cfg(not(target_arch = "wasm32"))]
        true => {
            const PARTS: usize = 4;
            spindle::with_lock(PARTS, || work(Par::rayon(PARTS)))
        }
        _ => work(Par::Seq),
    }
}

/// Gives the vectors, if there is room for them, above the values.
pub(super) fn eigh<T: Real>(a: MatRef<'_, T>, unit: T, to: MatMut<'_, T>, is_alone: bool) -> Done {
    let (n, rows) = (a.nrows(), to.nrows() - 1);
    let ((mut vectors, mut last), reduced, mut values) =
        (to.split_at_row_mut(rows), Tridiagonal::of(a, unit)?, vec![T::default(); n]);
    let params = SelfAdjointEvdParams { recursion_threshold: SMALLEST_DIVIDED, ..Auto::<T>::auto() }.into();
    let wanted = if rows > 0 { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let done = with_threads(is_alone && rows >= 96, |par| {
        with_stack(self_adjoint_evd_scratch::<T>(n, wanted, par, params), |stack| {
            let [diagonal, beside] =
                [&reduced.diagonal, &reduced.beside].map(|numbers| DiagRef::from_slice(numbers));
            let (values, vectors) =
                (DiagMut::from_slice_mut(&mut values), (rows > 0).then(|| vectors.as_mut()));
            tridiagonal_self_adjoint_evd(diagonal, beside, values, vectors, par, stack, params)
        })
    });
    done?.map_err(|_| Fault::Unconverged)?;
    values.into_iter().enumerate().for_each(|(k, value)| last[(0, k)] = value * unit);
    if rows > 0 {
        reduced.reflections().apply(vectors.as_mut().get_mut(1.., ..), false)?;
        choose_signs(vectors, 0);
    }
    Ok(())
}

/// Gives U above V, if there is room for them, above the values.
pub(super) fn svd<T: Real>(a: MatRef<'_, T>, unit: T, to: MatMut<'_, T>, is_alone: bool) -> Done {
    let ((m, n), rows) = (a.shape(), to.nrows() - 1);
    let (mut vectors, mut last) = to.split_at_row_mut(rows);
    let sides = (rows > 0).then(|| vectors.as_mut().split_at_row_mut(m));
    let values = match m >= n {
        true => svd_of_tall(a, unit, sides, is_alone)?,
        false => svd_of_tall(a.transpose(), unit, sides.map(|(u, v)| (v, u)), is_alone)?,
    };
    values.into_iter().enumerate().for_each(|(k, value)| last[(0, k)] = value * unit);
    if rows > 0 {
        choose_signs(vectors, m);
    }
    Ok(())
}

type Sides<'a, T> = Option<(MatMut<'a, T>, MatMut<'a, T>)>;

/// The singular values in this unit.
fn svd_of_tall<T: Real>(
    a: MatRef<'_, T>,
    unit: T,
    sides: Sides<'_, T>,
    is_alone: bool,
) -> Result<Vec<T>, Fault> {
    let ((m, n), scale) = (a.shape(), T::from(true) / unit);
    // Past 11 to 6, `faer` would take its own QR first.
    if 2 * m <= 3 * n {
        return svd_by_faer(Matrix::from_fn(m, n, |i, j| a[(i, j)] * scale)?.as_ref(), sides, is_alone);
    }
    let qr = Qr::of(a, unit)?;
    let r = Matrix::from_fn(n, n, qr.r())?;
    let Some((mut u, v)) = sides else { return svd_by_faer(r.as_ref(), None, is_alone) };
    let (top, mut bottom) = u.as_mut().split_at_row_mut(n);
    let values = svd_by_faer(r.as_ref(), Some((top, v)), is_alone)?;
    bottom.fill(T::default());
    qr.q().apply(u, false)?;
    Ok(values)
}

/// Where singular values crowd together, `faer` 0.24's divide and conquer can lose all but six digits of the matrix.
/// Its QR iteration does not, but takes several times as long over the vectors. So that runs only where it is needed.
fn svd_by_faer<T: Real>(a: MatRef<'_, T>, sides: Sides<'_, T>, is_alone: bool) -> Result<Vec<T>, Fault> {
    let ((m, n), (mut u, mut v)) = (a.shape(), sides.unzip());
    let wanted = if u.is_some() { ComputeSvdVectors::Thin } else { ComputeSvdVectors::No };
    let is_shared = is_alone && n >= if u.is_some() { 96 } else { 256 };
    let divided_from = |recursion_threshold: usize, u: Option<MatMut<'_, T>>, v: Option<MatMut<'_, T>>| {
        let (params, mut values) =
            (SvdParams { recursion_threshold, ..Auto::<T>::auto() }.into(), vec![T::default(); n]);
        let done = with_threads(is_shared, |par| {
            with_stack(svd::svd_scratch::<T>(m, n, wanted, wanted, par, params), |stack| {
                svd::svd(a, DiagMut::from_slice_mut(&mut values), u, v, par, stack, params)
            })
        });
        done?.map(|()| values).map_err(|_| Fault::Unconverged)
    };
    if let (Some(u), Some(v), SMALLEST_DIVIDED..) = (&mut u, &mut v, n)
        && let Ok(values) = divided_from(SMALLEST_DIVIDED, Some(u.as_mut()), Some(v.as_mut()))
        && rebuilds(a, u.as_ref(), &values, v.as_ref())?
    {
        return Ok(values);
    }
    divided_from(n + 1, u, v)
}

/// Whether `u diag(values) vᵀ` does to a few vectors of random signs what `a` does, up to rounding.
fn rebuilds<T: Real>(
    a: MatRef<'_, T>,
    u: MatRef<'_, T>,
    values: &[T],
    v: MatRef<'_, T>,
) -> Result<bool, Fault> {
    const PROBES: usize = 4;
    let ((m, n), one) = (a.shape(), T::from(true));
    let probes = Matrix::from_fn(n, PROBES, |i, j| if mix(j as i64, i as i64) < 0 { -one } else { one })?;
    let (mut turned, mut misses) = (Matrix::new(n, PROBES)?, Matrix::new(m, PROBES)?);
    matmul(turned.as_mut(), Accum::Replace, v.transpose(), probes.as_ref(), one, Par::Seq);
    (0..PROBES)
        .for_each(|j| column(turned.as_mut(), j).iter_mut().zip(values).for_each(|(x, &value)| *x *= value));
    matmul(misses.as_mut(), Accum::Replace, a, probes.as_ref(), one, Par::Seq);
    matmul(misses.as_mut(), Accum::Add, u, turned.as_ref(), -one, Par::Seq);
    Ok(misses.length() <= 32.0 * T::EPSILON * values[0].wide() * probes.length())
}

/// Turns each column so that its largest number from row `first` on is positive.
fn choose_signs<T: Real>(vectors: MatMut<'_, T>, first: usize) {
    by_columns(vectors, 16, |_, mut band| {
        for j in 0..band.ncols() {
            let numbers = column(band.as_mut(), j);
            if numbers[first..].iter().rev().max_by_key(|x| x.size_bits()).is_some_and(|&x| x < T::default())
            {
                numbers.iter_mut().for_each(|x| *x = -*x);
            }
        }
    });
}

/// For a matrix that is no wider than high.
pub(super) fn pseudo_inverse<T: Real>(
    a: MatRef<'_, T>,
    unit: T,
    mut to: MatMut<'_, T>,
    is_alone: bool,
) -> Done {
    let ((m, n), qr) = (a.shape(), Qr::of(a, unit)?);
    let (r, least_share) = (Matrix::from_fn(n, n, qr.r())?, m as f64 * T::EPSILON);
    let mut inverse = Matrix::from_fn(n, n, |i, j| T::from(i == j))?;
    by_columns(inverse.as_mut(), n / 2, |_, band| {
        Triangle { lower: false, unit: false }.solve(r.as_ref(), band)
    });
    // These norms bound the condition number. Where that shows that no singular value is dropped, they are not needed.
    let is_clear = r.length() * inverse.length() * least_share < 1.0;
    if !is_clear {
        let (mut u, mut v) = (Matrix::new(n, n)?, Matrix::new(n, n)?);
        let values = svd_by_faer(r.as_ref(), Some((u.as_mut(), v.as_mut())), is_alone)?;
        let rank = values.partition_point(|value| value.wide() > values[0].wide() * least_share);
        (0..rank).for_each(|k| column(v.as_mut(), k).iter_mut().for_each(|x| *x /= values[k]));
        let (u, v) = (u.as_ref().get(.., ..rank), v.as_ref().get(.., ..rank));
        matmul(inverse.as_mut(), Accum::Replace, v, u.transpose(), T::from(true), Par::Seq);
    }
    let inverse = inverse.as_ref();
    fill(to.as_mut(), |i, j| if j < n { inverse[(i, j)] / unit } else { T::default() });
    Ok(qr.q().apply(to.transpose_mut(), false)?)
}
