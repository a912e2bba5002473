//! A short way into the inner loops, for small contiguous operands. Planning would cost more than the work.

use super::inner::{Action, Operands, Strided, Tile};
use super::{Buffer, Datum, Element, with_element};
use crate::error::Result;
use crate::ir::{DType, Fold, Func, Scalar};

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
    let is_fit =
        matches!(dtype, DType::F32 | DType::F64) && len > 0 && !matches!(func, Func::Cast(_) | Func::Whole);
    assert!(is_fit, "the short way is for functions from floats to floats that cannot fail");
    let (result, mut words) = (Buffer::new(dtype, len)?, [0u64; 4]);
    let (mut bases, mut operands, words) = ([result.start(); 4], Operands::default(), words.as_mut_ptr());
    operands.all[0].col = 1;
    for (k, arg) in (1..bases.len()).zip(args.iter().flatten()) {
        operands.all[k] =
            Strided { base: k, offset: 0, row: 0, col: matches!(arg, Datum::Buffer(..)).into() };
        bases[k] = match *arg {
            Datum::Buffer(buffer, offset) => start_of(buffer, offset, len, dtype),
            Datum::Number(number) => {
                // SAFETY: there is a word for each base pointer.
                with_element!(dtype, T => unsafe { words.add(k).cast::<T>().write(T::from_scalar(number)) });
                words.wrapping_add(k).cast()
            }
        };
    }
    if let Func::Prim(_) = func {
        // A user's function reads three arguments. Those that it lacks are the first again.
        let (first, given) = (operands.all[1], args.iter().flatten().count());
        operands.all[1 + given..4].fill(first);
        operands.func = Some(func.clone());
    }
    let inner = Action::Apply(func.clone()).inner_loop(dtype);
    // SAFETY: each run was checked, a buffer may be read one vector too far, and the result is not shared yet.
    unsafe { inner(Tile { operands: &operands, bases: bases.as_ptr() }, 1, len) };
    Ok(result)
}

/// Folds a run of floats into one.
#[inline]
pub(crate) fn fold(how: Fold, buffer: &Buffer, offset: usize, len: usize) -> Scalar {
    let (dtype, mut result) = (buffer.dtype(), [0u64]);
    assert!(matches!(dtype, DType::F32 | DType::F64) && len > 0, "the short way is for one float or more");
    let bases = [result.as_mut_ptr().cast(), start_of(buffer, offset, len, dtype)];
    let mut operands = Operands::default();
    operands.all[1] = Strided { base: 1, offset: 0, row: 0, col: 1 };
    // SAFETY: the run was checked, a buffer may be read one vector too far, and `result` has room for a number.
    unsafe {
        Action::Across(how).inner_loop(dtype)(Tile { operands: &operands, bases: bases.as_ptr() }, 1, len)
    };
    with_element!(dtype, T => bytemuck::cast_slice::<u64, T>(&result)[0].to_scalar())
}
