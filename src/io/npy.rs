//! NumPy's `.npy`: a Python dictionary of three entries, then the numbers.

use std::io::Write;

use itertools::Itertools;

use super::bounded::BoundedReader;
use super::fault::{Fault, FileResult, quoted};
use super::members::Entry;
use super::values::{self, Endian, Stored};
use crate::ir::DType;
use crate::tensor::Tensor;

pub(super) const MAGIC: [u8; 6] = *b"\x93NUMPY";

const TYPES: [(&str, Stored); 12] = [
    ("b1", Stored::Bool),
    ("u1", Stored::U8),
    ("i1", Stored::I8),
    ("u2", Stored::U16),
    ("i2", Stored::I16),
    ("u4", Stored::U32),
    ("i4", Stored::I32),
    ("u8", Stored::U64),
    ("i8", Stored::I64),
    ("f2", Stored::F16),
    ("f4", Stored::F32),
    ("f8", Stored::F64),
];

pub(super) fn read(mut source: BoundedReader, dtype: Option<DType>) -> FileResult<Tensor> {
    let header = header(&mut source)?;
    read_after(&header, source, dtype)
}

/// The dictionary, with single quotes.
pub(super) fn header(source: &mut BoundedReader) -> FileResult<String> {
    if source.header_field()? != MAGIC {
        return Err(Fault::new(
            "this is not a .npy file: it does not start as one",
            "write it with `numpy.save`, or give it the extension of the format that it has",
        ));
    }
    let len = match source.header_field()? {
        [1, 0] => u16::from_le_bytes(source.header_field()?).into(),
        [2 | 3, 0] => u32::from_le_bytes(source.header_field()?).into(),
        [major, minor] => {
            let cause = format!("version {major}.{minor} of .npy is not known");
            return Err(Fault::new(cause, "save it in version 1.0, 2.0 or 3.0"));
        }
    };
    Ok(String::from_utf8_lossy(&source.header(len)?).replace('"', "'"))
}

pub(super) fn described(header: &str) -> Entry {
    let stored = entry(header, "descr", quoted_text).unwrap_or("records").to_owned();
    let dtype = number_type(header).ok().map(|(stored, _)| stored.own_dtype());
    Entry { shape: entry(header, "shape", lengths).unwrap_or_default(), stored, dtype }
}

pub(super) fn read_after(
    header: &str,
    mut source: BoundedReader,
    dtype: Option<DType>,
) -> FileResult<Tensor> {
    let number = number_type(header)?;
    let is_fortran = entry(header, "fortran_order", |value| {
        value.starts_with("True").then_some(true).or(value.starts_with("False").then_some(false))
    })?;
    let mut shape = entry(header, "shape", lengths)?;
    if is_fortran {
        shape.reverse();
    }
    let t = values::read(&mut source, &shape, number, dtype)?;
    source.finish()?;
    Ok(if is_fortran && shape.len() > 1 { t.permute((0..shape.len()).rev().collect_vec()) } else { t })
}

/// What `parse` makes of the text that follows `key` in the dictionary.
fn entry<'a, T>(header: &'a str, key: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> FileResult<T> {
    let value =
        header.split_once(&format!("'{key}'")).and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
    value
        .and_then(|value| parse(value.trim_start()))
        .ok_or_else(|| Fault::damaged(format!("the header has no valid '{key}'")))
}

fn quoted_text(value: &str) -> Option<&str> {
    Some(value.strip_prefix('\'')?.split_once('\'')?.0)
}

fn lengths(value: &str) -> Option<Vec<usize>> {
    let (tuple, _) = value.strip_prefix('(')?.split_once(')')?;
    // Python 2 wrote `3L`.
    tuple.trim().split_terminator(',').map(|len| len.trim().trim_end_matches('L').parse().ok()).collect()
}

fn number_type(header: &str) -> FileResult<(Stored, Endian)> {
    if entry(header, "descr", |value| Some(value.starts_with('[')))? {
        return Err(Fault::new(
            "it holds structured records, not plain numbers",
            "save each field as an array of its own, with `numpy.savez`",
        ));
    }
    let descr = entry(header, "descr", quoted_text)?;
    let endian = match descr.chars().next() {
        Some('<') => Endian::Little,
        Some('>') => Endian::Big,
        _ => Endian::NATIVE,
    };
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    if let Some(&(_, stored)) = TYPES.iter().find(|(known, _)| *known == code) {
        return Ok((stored, endian));
    }
    let (held, help) = match code.chars().next() {
        Some('c') => ("complex numbers", "save the real and imaginary parts as two arrays"),
        Some('O') => ("pickled Python objects, not numbers", "save it as numbers, with `astype(float)`"),
        Some('U' | 'S' | 'a') => ("text, not numbers", "save codes in its place, or save a CSV table"),
        Some('M' | 'm') => ("dates or durations", "save them as counts, with `astype('int64')`"),
        _ => ("a type that no tensor has", "save it as float32, float64 or int64"),
    };
    Err(Fault::new(format!("it holds {held} ({})", quoted(descr)), help))
}

pub(super) fn write(out: &mut dyn Write, t: &Tensor) -> FileResult<()> {
    // NumPy has no such type, and `F32` holds each of its numbers.
    let dtype = if t.dtype() == DType::BF16 { DType::F32 } else { t.dtype() };
    let (code, _) =
        TYPES.iter().find(|(_, stored)| *stored == Stored::of(dtype)).expect("the others are listed");
    let shape = t.shape().iter().join(", ") + if t.rank() == 1 { "," } else { "" };
    let entries = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The numbers start at a multiple of 64 bytes, after the version, the length and a line end.
    let lead = MAGIC.len() + 4;
    let len = (lead + entries.len() + 1).next_multiple_of(64) - lead;
    out.write_all(&[&MAGIC[..], &[1, 0], &(len as u16).to_le_bytes()].concat())?;
    writeln!(out, "{entries:0$}", len - 1)?;
    values::write(out, t, dtype, Endian::Little)
}
