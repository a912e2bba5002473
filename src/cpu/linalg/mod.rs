//! Factorisations and solvers, on `faer`.
//!
//! Threads share a batch by its matrices, and one large matrix by bands of columns. The bands depend on the shape
//! alone, so the bits do not depend on the threads.

mod cholesky;
mod lu;
mod matrix;
mod qr;
mod spectral;
mod tiny;
mod triangular;
mod tridiagonal;

use std::sync::Mutex;

use faer::{MatMut, MatRef};
use matrix::{Matrix, Real};
use tiny::{LANES, Tiny};
use triangular::Triangle;

use super::Pointers;
use super::threads::{for_each, parts_for, share_of};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::task::{Access, MatrixTask};
use crate::ir::{DType, MatrixOp};
use crate::shape::{Shape, offset_of};

/// Why one matrix has no result.
enum Fault {
    Singular,
    Indefinite,
    Unconverged,
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Other(error)
    }
}

type Done = std::result::Result<(), Fault>;

/// # Safety
/// Each slot must hold all that the task accesses.
pub(super) unsafe fn run(task: &MatrixTask, slots: Pointers<'_>) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match task.to.0.dtype {
            DType::F32 => run_as::<f32>(task, slots),
            DType::F64 => run_as::<f64>(task, slots),
            other => unreachable!("a matrix of {other} is cast first"),
        }
    }
}

/// # Safety
/// As for `run`, and `T` must be the task's type.
unsafe fn run_as<T: Real>(task: &MatrixTask, slots: Pointers<'_>) -> Result<()> {
    let (batch, &[rows, cols]) = task.to.1.split_last_chunk().expect("it gives matrices");
    let (count, &[m, n]) = (batch.iter().product(), task.args[0].1.last_chunk().expect("it takes matrices"));
    let parts = parts_for([count, m + 4, n + 4, m.min(n).max(cols)]).min(count);
    let matrix = |(access, shape): &(Access, Shape), index: usize| {
        let first = slots.start::<T>(access).wrapping_offset(offset_of(index, batch, &access.strides));
        let (rows, cols) = (batch.len(), batch.len() + 1);
        // SAFETY: the caller's promise; and nothing writes to an argument.
        unsafe {
            MatRef::from_raw_parts(
                first,
                shape[rows],
                shape[cols],
                access.strides[rows],
                access.strides[cols],
            )
        }
    };
    let args = |index: usize| (matrix(&task.args[0], index), task.args.get(1).map(|b| matrix(b, index)));
    let result = |index: usize| {
        let first = slots.start::<T>(&task.to.0).wrapping_add(index * rows * cols);
        // SAFETY: the caller's promise; and each matrix has a result of its own, which is asked for once.
        unsafe { MatMut::from_raw_parts_mut(first, rows, cols, 1, rows as isize) }
    };
    let faults = Mutex::new(Vec::new());
    for_each(parts, |part| {
        let (mut share, mut kept) = (share_of(count, part, parts), None);
        let fault = if Tiny::<T>::suits(task.op, n, cols) {
            let mut tiny = Tiny::new(n);
            share.clone().step_by(LANES).find_map(|first| {
                let indices = first..share.end.min(first + LANES);
                for (lane, (a, b)) in indices.clone().map(args).enumerate() {
                    tiny.load(lane, a, b);
                }
                let (failed, fault) = tiny.apply(task.op, cols);
                indices
                    .clone()
                    .enumerate()
                    .for_each(|(lane, index)| tiny.store(task.op, lane, result(index)));
                Some((first + failed.trailing_zeros() as usize, fault))
                    .filter(|(index, _)| indices.contains(index))
            })
        } else {
            share.find_map(|index| {
                let (a, b) = args(index);
                apply(task.op, a, b, result(index), &mut kept, count == 1).err().map(|fault| (index, fault))
            })
        };
        faults.lock().expect("nothing panics under it").extend(fault);
    });
    match faults.into_inner().expect("nothing panics under it").into_iter().min_by_key(|(index, _)| *index) {
        Some((index, fault)) => Err(error_of(task.op, fault, index, batch)),
        None => Ok(()),
    }
}

/// `kept` is room that serves one matrix after another. One that `is_alone` has all threads to itself.
fn apply<T: Real>(
    op: MatrixOp,
    a: MatRef<'_, T>,
    b: Option<MatRef<'_, T>>,
    mut to: MatMut<'_, T>,
    kept: &mut Option<Matrix<T>>,
    is_alone: bool,
) -> Done {
    if let Some(b) = b {
        matrix::fill(to.as_mut(), |i, j| b[(i, j)]);
    }
    match op {
        MatrixOp::Lu => {
            lu::factorise(a, to.as_mut());
            triangular::check_diagonal(to.as_ref())?
        }
        MatrixOp::Solve { transposed } => lu::solve(a, transposed, to),
        MatrixOp::SolveTriangular { lower } => {
            triangular::check_diagonal(a)?;
            matrix::by_columns(to, a.nrows() / 2, |_, x| Triangle { lower, unit: false }.solve(a, x));
        }
        MatrixOp::Inverse | MatrixOp::Det | MatrixOp::LogAbsDet => {
            let factors = match kept {
                Some(room) => room,
                None => kept.insert(Matrix::new(a.nrows() + 1, a.ncols())?),
            };
            lu::factorise(a, factors.as_mut());
            if op == MatrixOp::Inverse {
                triangular::check_diagonal(factors.as_ref())?;
                matrix::fill(to.as_mut(), |i, j| T::from(i == j));
                lu::solve(factors.as_ref(), false, to);
            } else {
                to[(0, 0)] = lu::determinant(op, a.ncols(), |i, j| factors.as_ref()[(i, j)]);
            }
        }
        MatrixOp::Cholesky => cholesky::factorise(a, to)?,
        MatrixOp::Qr | MatrixOp::PseudoInverse | MatrixOp::Eigh { .. } | MatrixOp::Svd { .. } => {
            // These square their numbers, so they work in a unit near the largest.
            let Some(unit) = matrix::unit_of(a) else {
                to.fill(T::NAN);
                return Ok(());
            };
            match op {
                MatrixOp::Qr => qr::factorise(a, unit, to)?,
                MatrixOp::PseudoInverse => spectral::pseudo_inverse(a, unit, to, is_alone)?,
                MatrixOp::Eigh { .. } => spectral::eigh(a, unit, to, is_alone)?,
                _ => spectral::svd(a, unit, to, is_alone)?,
            }
        }
    }
    Ok(())
}

#[cold]
fn error_of(op: MatrixOp, fault: Fault, mut index: usize, batch: &[usize]) -> Error {
    let mut place = batch.to_vec();
    for (place, len) in place.iter_mut().zip(batch).rev() {
        (*place, index) = (index % len, index / len);
    }
    let which = if batch.is_empty() {
        "the matrix".into()
    } else {
        format!("matrix {place:?} of a batch of shape {batch:?}")
    };
    let (what, help) = match fault {
        Fault::Singular => ("is singular", "use `lstsq`, or add a small multiple of `Tensor::eye`"),
        Fault::Indefinite => {
            ("is not positive definite", "look for a NaN, or add a small multiple of `Tensor::eye`")
        }
        Fault::Unconverged => ("did not converge", "`cast` it to `F64`"),
        Fault::Other(error) => return error,
    };
    Error::new(op.name(), format!("{which} {what}"), help).of_kind(ErrorKind::Numerical)
}
