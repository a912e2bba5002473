//! A short way into the inner loops, for small contiguous operands. Planning would cost more than the work.

use super::inner::{Action, Operands, Strided, Tile, sum_of_run};
use super::vector::{Float, with_isa};
use super::{Buffer, Datum, Element, with_element};
use crate::error::Result;
use crate::ir::{DType, Fold, Func, Scalar};

/// The most elements that take the short way. More might be worth threads.
pub(crate) const SHORT: usize = 4096;

/// With no more, a plain loop is quicker than finding a vector loop.
const FEW: usize = 32;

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
#[inline(always)]
pub(crate) fn map(
    func: &Func,
    dtype: DType,
    len: usize,
    args: &[Option<Datum<&Buffer>>; 3],
) -> Result<Buffer> {
    macro_rules! plainly {
        ($T:ty, $a:ident, $b:ident) => {
            match func {
                Func::Add => return pairs::<$T>(len, $a, $b, |a, b| a + b),
                Func::Sub => return pairs::<$T>(len, $a, $b, |a, b| a - b),
                Func::Mul => return pairs::<$T>(len, $a, $b, |a, b| a * b),
                Func::Div => return pairs::<$T>(len, $a, $b, |a, b| a / b),
                _ => {}
            }
        };
    }
    match (dtype, args) {
        (DType::F32, [Some(a), Some(b), None]) if len <= FEW => plainly!(f32, a, b),
        (DType::F64, [Some(a), Some(b), None]) if len <= FEW => plainly!(f64, a, b),
        _ => {}
    }
    by_inner_loop(func, dtype, len, args)
}

/// Plain arithmetic, which is over before an inner loop has been set up.
#[inline(always)]
fn pairs<T: Float>(
    len: usize,
    a: &Datum<&Buffer>,
    b: &Datum<&Buffer>,
    f: impl Fn(T, T) -> T,
) -> Result<Buffer> {
    fn run<T: Element>(buffer: &Buffer, offset: usize, len: usize) -> &[T] {
        &buffer.values()[offset..][..len]
    }
    let mut result = Buffer::new(T::DTYPE, len)?;
    let out = result.values_mut::<T>().iter_mut();
    match (a, b) {
        (&Datum::Buffer(a, i), &Datum::Buffer(b, j)) => {
            out.zip(run(a, i, len)).zip(run(b, j, len)).for_each(|((out, &a), &b)| *out = f(a, b))
        }
        (&Datum::Buffer(a, i), &Datum::Number(b)) => {
            let b = T::from_scalar(b);
            out.zip(run(a, i, len)).for_each(|(out, &a)| *out = f(a, b))
        }
        (&Datum::Number(a), &Datum::Buffer(b, j)) => {
            let a = T::from_scalar(a);
            out.zip(run(b, j, len)).for_each(|(out, &b)| *out = f(a, b))
        }
        _ => unreachable!("one argument is a run"),
    }
    Ok(result)
}

#[inline(never)]
fn by_inner_loop(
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
#[inline(always)]
pub(crate) fn fold(how: Fold, buffer: &Buffer, offset: usize, len: usize) -> Scalar {
    match (how, buffer.dtype()) {
        (Fold::Sum, DType::F32) => sum::<f32>(buffer, offset, len).to_scalar(),
        (Fold::Sum, DType::F64) => sum::<f64>(buffer, offset, len).to_scalar(),
        _ => fold_by_inner_loop(how, buffer, offset, len),
    }
}

#[inline(never)]
fn sum<T: Float>(buffer: &Buffer, offset: usize, len: usize) -> T {
    assert!(len > 0, "the short way is for one float or more");
    // SAFETY: the run is checked, and a buffer may be read one vector too far.
    with_isa!(S => unsafe { sum_of_run::<S, T>(start_of(buffer, offset, len, T::DTYPE).cast(), len) })
}

#[inline(never)]
fn fold_by_inner_loop(how: Fold, buffer: &Buffer, offset: usize, len: usize) -> Scalar {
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
