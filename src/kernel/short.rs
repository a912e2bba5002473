//! A short way into the inner loops, for small contiguous operands. Planning would cost more than the work.

use super::lanes::{Action, Operand, Operands, Tile};
use super::{Buffer, Datum, Element, with_element};
use crate::error::Result;
use crate::op::{DType, Fold, Func, Scalar};

/// The most elements that take the short way. More might be worth threads.
pub(crate) const SHORT: usize = 4096;

/// The first of `len` numbers of `dtype`, which must all be there.
#[inline]
fn start_of(buffer: &Buffer, offset: usize, len: usize, dtype: DType) -> *mut u8 {
    assert!(
        buffer.dtype() == dtype && offset + len <= buffer.len(),
        "an operand holds the numbers that are read"
    );
    buffer.start().wrapping_add(offset * dtype.bytes())
}

/// Applies a function of floats to runs of `len` numbers, and to single ones.
#[inline]
pub(crate) fn map(
    func: &Func,
    dtype: DType,
    len: usize,
    args: &[Option<Datum<&Buffer>>; 3],
) -> Result<Buffer> {
    assert!(
        dtype != DType::I64 && !matches!(func, Func::Cast(_) | Func::Prim(_)),
        "the short way is for plain floats"
    );
    let (result, mut words) = (Buffer::new(dtype, len)?, [0u64; 4]);
    let (mut bases, mut operands, words) = ([result.start(); 4], Operands::default(), words.as_mut_ptr());
    operands.all[0].col = 1;
    for (k, arg) in (1..bases.len()).zip(args.iter().flatten()) {
        operands.all[k] =
            Operand { base: k, offset: 0, row: 0, col: matches!(arg, Datum::Buffer(..)).into() };
        bases[k] = match *arg {
            Datum::Buffer(buffer, offset) => start_of(buffer, offset, len, dtype),
            Datum::Number(number) => {
                // SAFETY: there is a word for each base pointer.
                with_element!(dtype, T => unsafe { words.add(k).cast::<T>().write(T::from_scalar(number)) });
                words.wrapping_add(k).cast()
            }
        };
    }
    let lane = Action::Apply(func.clone()).lane(dtype);
    // SAFETY: each run was checked, a buffer may be read one vector too far, and the result is not shared yet.
    unsafe { lane(Tile { operands: &operands, bases: bases.as_ptr() }, 1, len) };
    Ok(result)
}

/// Folds a run of floats into one.
#[inline]
pub(crate) fn fold(how: Fold, buffer: &Buffer, offset: usize, len: usize) -> Scalar {
    let (dtype, mut result) = (buffer.dtype(), [0u64]);
    assert!(dtype != DType::I64, "the short way is for floats");
    let bases = [result.as_mut_ptr().cast(), start_of(buffer, offset, len, dtype)];
    let mut operands = Operands::default();
    operands.all[1] = Operand { base: 1, offset: 0, row: 0, col: 1 };
    // SAFETY: the run was checked, a buffer may be read one vector too far, and `result` has room for a number.
    unsafe { Action::Across(how).lane(dtype)(Tile { operands: &operands, bases: bases.as_ptr() }, 1, len) };
    with_element!(dtype, T => bytemuck::cast_slice::<u64, T>(&result)[0].to_scalar())
}
