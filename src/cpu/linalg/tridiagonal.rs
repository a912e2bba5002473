//! Reflects a symmetric matrix to a tridiagonal one, which is a third of `faer`'s time for its eigenvectors.
//!
//! Each reflection takes one pass over the lower triangle, which applies the one before it and multiplies by its own
//! vector. The blocks on the diagonal are held whole, so that the pass meets only whole vectors.

use faer::linalg::householder::make_householder_in_place;
use faer::{ColMut, MatMut, MatRef};
use fearless_simd::prelude::*;

use super::matrix::{Matrix, Real, column};
use super::qr::Reflections;
use crate::cpu::threads::for_each_of;
use crate::cpu::vector::{Isa, Vector, WIDEST, load, store, unrolled, with_isa};
use crate::error::Result;

/// So many columns share each load of the vectors.
const ABREAST: usize = 4;

pub(super) struct Tridiagonal<T> {
    pub diagonal: Vec<T>,
    /// The numbers beside the diagonal, and then a 0.
    pub beside: Vec<T>,
    /// It has the reflections below those, and is padded with zeros to whole vectors.
    worked: Matrix<T>,
    taus: Vec<T>,
}

/// One pass: `a -= v wᵀ + w vᵀ`, and then `a u`. Each vector is as long as `a`, and 0 where that is finished.
struct Pass<'a, T> {
    a: MatMut<'a, T>,
    first: usize,
    vectors: [&'a [T]; 3],
}

impl<T: Real> Tridiagonal<T> {
    /// Of `(a + aᵀ) / 2` in this unit.
    pub fn of(a: MatRef<'_, T>, unit: T) -> Result<Tridiagonal<T>> {
        let (n, zero, scale) = (a.nrows(), T::default(), T::rounded(0.5) / unit);
        let padded = n.next_multiple_of(WIDEST);
        let number = |i: usize, j: usize| {
            if i.max(j) < n && i + WIDEST > j { a[(i, j)] * scale + a[(j, i)] * scale } else { zero }
        };
        let mut worked = Matrix::from_fn(padded, padded, number)?;
        let [mut diagonal, mut beside, mut taus] = [n, n, n - 1].map(|len| vec![zero; len]);
        let [mut u, mut v, mut w] = [(); 3].map(|()| vec![zero; padded]);
        let mut sums = vec![zero; 4 * padded];
        for k in 0..n {
            let own = &mut column(worked.as_mut(), k)[k..n];
            let (v_k, w_k) = (std::mem::take(&mut v[k]), std::mem::take(&mut w[k]));
            diagonal[k] = own[0] - (v_k * w_k + w_k * v_k);
            own.iter_mut().zip(v[k..].iter().zip(&w[k..])).for_each(|(x, (&v, &w))| *x -= v * w_k + w * v_k);
            let [_, head, tail @ ..] = own else { break };
            taus[k] = make_householder_in_place(head, ColMut::from_slice_mut(tail)).tau;
            (beside[k], u[k + 1]) = (*head, T::from(true));
            u[k + 2..n].copy_from_slice(tail);
            u[..=k].fill(zero);

            let parts = ((n - k) / 160).clamp(1, 2) << usize::from(n - k >= 800);
            let pass = Pass { a: worked.as_mut(), first: k + 1, vectors: [&u, &v, &w] };
            // SAFETY: each part has its own columns and sums, and `with_isa` names the instruction set in use.
            for_each_of(sums.chunks_mut(padded).take(parts).enumerate(), |(part, sums)| unsafe {
                with_isa!(S => pass.run::<S>(part, parts, sums))
            });
            let (product, others) = sums.split_at_mut(padded);
            for other in others.chunks(padded).take(parts - 1) {
                product[k + 1..].iter_mut().zip(&other[k + 1..]).for_each(|(sum, &x)| *sum += x);
            }
            let (product, vector, inverse) = (&product[k + 1..n], &u[k + 1..n], T::from(true) / taus[k]);
            let along = dot(product, vector) * inverse * T::rounded(0.5);
            w[k + 1..]
                .iter_mut()
                .zip(product.iter().zip(vector))
                .for_each(|(w, (&p, &u))| *w = (p - along * u) * inverse);
            std::mem::swap(&mut u, &mut v);
        }
        Ok(Tridiagonal { diagonal, beside, worked, taus })
    }

    /// They turn all rows but the first.
    pub fn reflections(&self) -> Reflections<'_, T> {
        Reflections {
            vectors: self.worked.as_ref().get(1..self.diagonal.len(), ..self.taus.len()),
            taus: &self.taus,
        }
    }
}

fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let (a, b) = (faer::RowRef::from_slice(a), faer::ColRef::from_slice(b));
    faer::linalg::matmul::dot::inner_prod(a, faer::Conj::No, b, faer::Conj::No)
}

impl<T: Real> Pass<'_, T> {
    /// One part of the columns, whose share of `a u` replaces `sums`. A column stays with its part, and so in one cache.
    ///
    /// # Safety
    /// No two calls at once may have the same `part`, and `S` must be in use.
    unsafe fn run<S: Isa>(&self, part: usize, parts: usize, sums: &mut [T]) {
        let (len, width, [u, v, w]) = (self.a.nrows(), Vector::<S, T>::LEN, self.vectors);
        assert!(
            len.is_multiple_of(WIDEST) && [u.len(), v.len(), w.len(), sums.len()] == [len; 4],
            "all is padded alike"
        );
        // SAFETY: the caller's promise.
        let simd = unsafe { S::assume() };
        sums[self.first / WIDEST * WIDEST..].fill(T::default());
        simd.vectorize(
            #[inline(always)]
            || {
                for left in (self.first / ABREAST..len / ABREAST).filter(|group| group % parts == part).map(|group| group * ABREAST) {
                    let zero = Vector::<S, T>::splat(simd, T::default());
                    let (mut own, mut dots) = ([[zero; 3]; ABREAST], [zero; ABREAST]);
                    unrolled!(j in [0 1 2 3] below ABREAST => unrolled!(k in [0 1 2] below 3 => {
                        own[j][k] = Vector::<S, T>::splat(simd, self.vectors[k][left + j])
                    }));
                    let (block, first) = (width.max(ABREAST), self.a.as_ref().ptr_at(0, left).cast_mut());
                    let top = left / block * block;
                    for row in (top..len).step_by(width) {
                        // SAFETY: whole vectors fill the columns, and these columns are this part's.
                        unsafe {
                            let (at, sum) = (|x: &[T]| x.as_ptr().add(row), sums.as_mut_ptr().add(row));
                            let [u, v, w, mut total]: [Vector<S, T>; 4] = [load(simd, at(u)), load(simd, at(v)), load(simd, at(w)), load(simd, sum)];
                            unrolled!(j in [0 1 2 3] below ABREAST => {
                                let (place, [u_j, v_j, w_j]) = (first.add(j * len + row), own[j]);
                                let x = (-w).mul_add(v_j, (-v).mul_add(w_j, load::<S, Vector<S, T>>(simd, place)));
                                store(place, x);
                                (dots[j], total) = (x.mul_add(u, dots[j]), x.mul_add(u_j, total));
                            });
                            // Below its block on the diagonal, a number also stands for its mirror image.
                            if row >= top + block {
                                store(sum, total);
                            }
                        }
                    }
                    unrolled!(j in [0 1 2 3] below ABREAST => sums[left + j] += dots[j].reduce_sum());
                }
            },
        );
    }
}
