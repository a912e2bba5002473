//! Between the numbers that files hold and those that tensors hold.

use std::fmt::Debug;
use std::io::{Read, Write};

use super::bounded::BoundedReader;
use super::fault::{Fault, FileResult};
use crate::cpu::{Element, with_element};
use crate::ir::{DType, Kind, Scalar};
use crate::shape::checked_size;
use crate::tensor::Tensor;

/// How many numbers are converted at a time: few enough to stay in the cache.
const BATCH: usize = 16 << 10;
/// Every element type but the half floats holds each integer up to this.
pub(super) const ALWAYS_EXACT: i64 = 1 << f32::MANTISSA_DIGITS;

/// A type of number in a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Endian {
    Little,
    Big,
}

impl Endian {
    pub const NATIVE: Endian = if cfg!(target_endian = "big") { Endian::Big } else { Endian::Little };
}

impl Stored {
    pub fn bytes(self) -> usize {
        match self {
            Stored::Bool | Stored::U8 | Stored::I8 => 1,
            Stored::U16 | Stored::I16 | Stored::F16 | Stored::BF16 => 2,
            Stored::U32 | Stored::I32 | Stored::F32 => 4,
            Stored::U64 | Stored::I64 | Stored::F64 => 8,
        }
    }

    /// The element type that it loads as, unless another is asked for.
    fn dtype(self) -> DType {
        match self {
            Stored::F16 | Stored::BF16 | Stored::F32 => DType::F32,
            Stored::F64 => DType::F64,
            _ => DType::I64,
        }
    }

    /// The element type that holds it as it is.
    pub fn own_dtype(self) -> DType {
        match self {
            Stored::F16 => DType::F16,
            Stored::BF16 => DType::BF16,
            _ => self.dtype(),
        }
    }

    pub fn of(dtype: DType) -> Stored {
        match dtype {
            DType::F32 => Stored::F32,
            DType::F64 => Stored::F64,
            DType::I64 => Stored::I64,
            DType::BF16 => Stored::BF16,
            DType::F16 => Stored::F16,
        }
    }
}

/// Reads a row-major tensor straight into its buffer.
pub(super) fn read(
    source: &mut BoundedReader,
    shape: &[usize],
    (stored, endian): (Stored, Endian),
    dtype: Option<DType>,
) -> FileResult<Tensor> {
    let what = format!("shape {shape:?}");
    let bytes = shape.iter().fold(stored.bytes() as u64, |bytes, &len| bytes.saturating_mul(len as u64));
    if bytes == u64::MAX {
        return Err(Fault::damaged(format!("{what} needs more data than any file holds")));
    }
    let reader = source.claim(bytes, &what)?;
    checked_size("load", shape)?;
    with_element!(dtype.unwrap_or(stored.dtype()), T => {
        Tensor::try_filled(shape, |out: &mut [T]| fill(reader, stored, endian, out))
    })
}

fn fill<T: Element>(reader: &mut dyn Read, stored: Stored, endian: Endian, out: &mut [T]) -> FileResult<()> {
    if stored == Stored::of(T::DTYPE) && endian == Endian::NATIVE {
        return Ok(reader.read_exact(bytemuck::cast_slice_mut(out))?);
    }
    let mut batch = vec![0; out.len().min(BATCH) * stored.bytes()];
    for out in out.chunks_mut(BATCH) {
        let bytes = &mut batch[..out.len() * stored.bytes()];
        reader.read_exact(bytes)?;
        if endian == Endian::Big {
            swap_bytes(bytes, stored.bytes());
        }
        match stored {
            Stored::Bool => convert(bytes, out, |[byte]| from_integer(u8::from(byte != 0))),
            Stored::U8 => convert(bytes, out, |x| from_integer(u8::from_le_bytes(x))),
            Stored::I8 => convert(bytes, out, |x| from_integer(i8::from_le_bytes(x))),
            Stored::U16 => convert(bytes, out, |x| from_integer(u16::from_le_bytes(x))),
            Stored::I16 => convert(bytes, out, |x| from_integer(i16::from_le_bytes(x))),
            Stored::U32 => convert(bytes, out, |x| from_integer(u32::from_le_bytes(x))),
            Stored::I32 => convert(bytes, out, |x| from_integer(i32::from_le_bytes(x))),
            Stored::U64 => convert(bytes, out, |x| from_integer(u64::from_le_bytes(x))),
            Stored::I64 => convert(bytes, out, |x| from_integer(i64::from_le_bytes(x))),
            Stored::F16 => convert(bytes, out, |x| from_float(half::f16::from_le_bytes(x).to_f32().into())),
            Stored::BF16 => convert(bytes, out, |[a, b]| from_float(f32::from_le_bytes([0, 0, a, b]).into())),
            Stored::F32 => convert(bytes, out, |x| from_float(f32::from_le_bytes(x).into())),
            Stored::F64 => convert(bytes, out, |x| from_float(f64::from_le_bytes(x))),
        }?;
    }
    Ok(())
}

fn convert<T, const N: usize>(
    bytes: &[u8],
    out: &mut [T],
    one: impl Fn([u8; N]) -> FileResult<T>,
) -> FileResult<()> {
    for (out, &bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
        *out = one(bytes)?;
    }
    Ok(())
}

fn swap_bytes(bytes: &mut [u8], width: usize) {
    if width > 1 {
        bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
}

/// As with `try_cast`, an integer never rounds.
#[inline]
pub(super) fn from_integer<T: Element>(whole: impl Into<i128>) -> FileResult<T> {
    let whole: i128 = whole.into();
    if T::DTYPE == DType::I64 || (!T::DTYPE.is_half() && whole.unsigned_abs() <= ALWAYS_EXACT as u128) {
        let whole = i64::try_from(whole).map_err(|_| inexact(T::DTYPE, whole))?;
        return Ok(T::from_scalar(Scalar::integer(Kind::I64, whole)));
    }
    let rounded = Scalar::of(T::DTYPE, whole as f64);
    if rounded.to_f64() as i128 == whole {
        Ok(T::from_scalar(rounded))
    } else {
        Err(inexact(T::DTYPE, whole))
    }
}

/// As with `try_cast`, a float rounds only to another float.
#[inline]
pub(super) fn from_float<T: Element>(value: f64) -> FileResult<T> {
    let cast = Scalar::of(DType::F64, value).cast(T::DTYPE.into());
    let kept = cast.filter(|cast| T::DTYPE != DType::I64 || cast.to_f64() == value);
    kept.map(T::from_scalar).ok_or_else(|| inexact(T::DTYPE, value))
}

#[cold]
fn inexact(dtype: DType, number: impl Debug) -> Fault {
    Fault::new(
        format!("{dtype} cannot hold {number:?} exactly"),
        "load it as a type that holds it, and let `cast` round it if that is what you want",
    )
}

/// Writes the numbers of `t` as `dtype`, in row-major order.
pub(super) fn write(out: &mut dyn Write, t: &Tensor, dtype: DType, endian: Endian) -> FileResult<()> {
    let mut write_bytes = |bytes: &[u8]| {
        if endian == Endian::NATIVE {
            return out.write_all(bytes);
        }
        bytes.chunks(BATCH * dtype.bytes()).try_for_each(|batch| {
            let mut batch = batch.to_vec();
            swap_bytes(&mut batch, dtype.bytes());
            out.write_all(&batch)
        })
    };
    Ok(
        with_element!(dtype, T => t.with_values("save", |values: &[T]| write_bytes(bytemuck::cast_slice(values))))??,
    )
}
