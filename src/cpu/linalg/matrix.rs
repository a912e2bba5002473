//! Column-major matrices in pooled memory, and the ways to share work on one between threads.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use faer::dyn_stack::{MemStack, StackReq};
use faer::traits::RealField;
use faer::{MatMut, MatRef};

use crate::cpu::Buffer;
use crate::cpu::threads::{for_each_of, parts_for, share_of};
use crate::cpu::vector::{Float, vectorised};
use crate::error::Result;
use crate::ir::DType;

pub(super) trait Real: Float + RealField + Into<f64> {
    const EPSILON: f64;

    fn rounded(x: f64) -> Self;

    /// Bits that are in the order of its size, with NaN after infinity.
    fn size_bits(self) -> u64;

    fn size(self) -> Self;

    fn root(self) -> Self;

    fn is_number(self) -> bool;

    /// False where either is NaN.
    #[inline(always)]
    fn is_at_most(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn wide(self) -> f64 {
        self.into()
    }
}

macro_rules! reals {
    ($($float:ty),*) => {$(
        impl Real for $float {
            const EPSILON: f64 = <$float>::EPSILON as f64;

            #[inline(always)]
            fn rounded(x: f64) -> $float {
                x as $float
            }

            #[inline(always)]
            fn size_bits(self) -> u64 {
                self.abs().to_bits().into()
            }

            #[inline(always)]
            fn size(self) -> $float {
                self.abs()
            }

            #[inline(always)]
            fn root(self) -> $float {
                self.sqrt()
            }

            #[inline(always)]
            fn is_number(self) -> bool {
                !self.is_nan()
            }
        }
    )*};
}
reals!(f32, f64);

pub(super) struct Matrix<T> {
    buffer: Buffer,
    rows: usize,
    cols: usize,
    numbers: PhantomData<T>,
}

impl<T: Real> Matrix<T> {
    /// Its numbers are unspecified.
    pub fn new(rows: usize, cols: usize) -> Result<Matrix<T>> {
        Ok(Matrix { buffer: Buffer::new(T::DTYPE, rows * cols)?, rows, cols, numbers: PhantomData })
    }

    pub fn from_fn(rows: usize, cols: usize, number: impl Fn(usize, usize) -> T + Sync) -> Result<Matrix<T>> {
        let mut matrix = Matrix::new(rows, cols)?;
        fill(matrix.as_mut(), number);
        Ok(matrix)
    }

    /// The root of the sum of its squares.
    pub fn length(&self) -> f64 {
        self.buffer.values::<T>().iter().map(|x| x.wide() * x.wide()).sum::<f64>().sqrt()
    }

    #[inline]
    pub fn as_ref(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(self.buffer.values(), self.rows, self.cols)
    }

    #[inline]
    pub fn as_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(self.buffer.values_mut(), self.rows, self.cols)
    }
}

/// The numbers of a column of a column-major matrix.
#[inline(always)]
pub(super) fn column<T>(matrix: MatMut<'_, T>, col: usize) -> &mut [T] {
    matrix.col_mut(col).try_as_col_major_mut().expect("it is column-major").as_slice_mut()
}

/// Lends `work` the scratch memory that `faer` has asked for.
pub(super) fn with_stack<R>(needed: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> Result<R> {
    let mut buffer = Buffer::new(DType::I64, needed.unaligned_bytes_required().div_ceil(8))?;
    let words = buffer.values_mut::<i64>();
    // SAFETY: these are the buffer's own bytes, and `faer` stores only floats and indices in them.
    let bytes = unsafe {
        std::slice::from_raw_parts_mut(words.as_mut_ptr().cast::<MaybeUninit<u8>>(), size_of_val(words))
    };
    Ok(work(MemStack::new(bytes)))
}

/// Calls `work` on bands of columns, each with the place of its first. A number takes `depth` multiplications.
#[inline]
pub(super) fn by_columns<T: Real>(
    matrix: MatMut<'_, T>,
    depth: usize,
    work: impl Fn(usize, MatMut<'_, T>) + Sync,
) {
    // Each band reads all that it is multiplied by, so bands are few and wide.
    let (rows, cols) = matrix.shape();
    let bands = if cols < 16 {
        1
    } else {
        parts_for([rows, cols, depth.div_ceil(2)]).min(1 << (cols / 192).max(2).ilog2())
    };
    if bands == 1 {
        return work(0, matrix);
    }
    let mut rest = Some(matrix);
    let cut = |band: usize| {
        let share = share_of(cols, band, bands);
        let (own, after) = rest.take().expect("it is put back").split_at_col_mut(share.len());
        rest = Some(after);
        (share.start, own)
    };
    for_each_of((0..bands).map(cut), |(first, band)| work(first, band));
}

/// Sets each number, a few columns at a time, so that a source in either order is read by whole cache lines.
#[inline]
pub(super) fn fill<T: Real>(to: MatMut<'_, T>, number: impl Fn(usize, usize) -> T + Sync) {
    const TILE: [usize; 2] = [64, 16];
    by_columns(to, 32, |first, mut band| {
        let (rows, cols) = band.shape();
        for left in (0..cols).step_by(TILE[1]) {
            for top in (0..rows).step_by(TILE[0]) {
                for j in left..cols.min(left + TILE[1]) {
                    (top..rows.min(top + TILE[0])).for_each(|i| band[(i, j)] = number(i, first + j));
                }
            }
        }
    });
}

/// A power of two near its largest number, unless one is not finite. It has an inverse in its type.
pub(super) fn unit_of<T: Real>(a: MatRef<'_, T>) -> Option<T> {
    let a = if a.row_stride() == 1 { a } else { a.transpose() };
    let (mut largest, mut most_bits) = (T::default(), 0);
    for col in a.col_iter() {
        let bits = match col.try_as_col_major() {
            Some(col) => vectorised(
                #[inline(always)]
                || most_size_bits(col.as_slice()),
            ),
            None => col.iter().map(|x| x.size_bits()).max().unwrap_or(0),
        };
        if bits > most_bits {
            (largest, most_bits) = (*col.iter().find(|x| x.size_bits() == bits)?, bits);
        }
    }
    let least = T::SMALLEST_NORMAL.wide();
    let power = libm::ldexp(0.5, libm::frexp(largest.wide()).1);
    largest.wide().is_finite().then(|| T::rounded(power.clamp(least, 1.0 / least)))
}

#[inline(always)]
pub(super) fn most_size_bits<T: Real>(numbers: &[T]) -> u64 {
    let mut most = 0;
    for x in numbers {
        most = most.max(x.size_bits());
    }
    most
}
