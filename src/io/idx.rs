//! The idx format of MNIST: a type, a rank, the lengths and the numbers, all big-endian.

use std::io::Write;

use super::bounded::BoundedReader;
use super::fault::{Fault, FileResult};
use super::values::{self, Endian, Stored};
use crate::ir::DType;
use crate::tensor::Tensor;

const TYPES: [(u8, Stored); 6] = [
    (0x08, Stored::U8),
    (0x09, Stored::I8),
    (0x0b, Stored::I16),
    (0x0c, Stored::I32),
    (0x0d, Stored::F32),
    (0x0e, Stored::F64),
];

pub(super) fn read(mut source: BoundedReader, dtype: Option<DType>) -> FileResult<Tensor> {
    let [first, second, code, rank] = source.header_field()?;
    let Some(&(_, stored)) = TYPES.iter().find(|(known, _)| [first, second, code] == [0, 0, *known]) else {
        return Err(Fault::new(
            "this is not idx data, plain or gzipped",
            "look inside it: a failed download often leaves a web page",
        ));
    };
    let lengths = (0..rank).map(|_| Ok(u32::from_be_bytes(source.header_field()?) as usize));
    let shape = lengths.collect::<FileResult<Vec<_>>>()?;
    let t = values::read(&mut source, &shape, (stored, Endian::Big), dtype)?;
    source.finish()?;
    Ok(t)
}

/// Writes floats as they are, and integers as bytes or, if they must be, as 32 bits.
pub(super) fn write(out: &mut dyn Write, t: &Tensor) -> FileResult<()> {
    if t.dtype() != DType::I64 {
        write_header(out, t, Stored::of(t.dtype().widened()))?;
        return values::write(out, t, t.dtype().widened(), Endian::Big);
    }
    t.with_values("save", |values: &[i64]| {
        if values.iter().all(|&value| u8::try_from(value).is_ok()) {
            return write_bytes(out, t);
        }
        write_header(out, t, Stored::I32)?;
        values.iter().try_for_each(|&value| {
            let narrow = i32::try_from(value).map_err(|_| too_large(format!("the number {value}")))?;
            Ok(out.write_all(&narrow.to_be_bytes())?)
        })
    })?
}

pub(super) fn write_bytes(out: &mut dyn Write, t: &Tensor) -> FileResult<()> {
    write_header(out, t, Stored::U8)?;
    t.with_numbers(|numbers| {
        for value in numbers.map(|number| number.to_f64()) {
            if f64::from(value as u8) != value {
                let cause = format!("a -ubyte file holds whole numbers from 0 to 255, and not {value}");
                return Err(Fault::new(cause, "scale and round the numbers, or end the name with .idx"));
            }
            out.write_all(&[value as u8])?;
        }
        Ok(())
    })?
}

fn write_header(out: &mut dyn Write, t: &Tensor, stored: Stored) -> FileResult<()> {
    let (code, _) = TYPES.iter().find(|(_, known)| *known == stored).expect("only listed types are written");
    out.write_all(&[0, 0, *code, t.rank() as u8])?;
    t.shape().iter().try_for_each(|&len| {
        let len = u32::try_from(len).map_err(|_| too_large(format!("the length {len}")))?;
        Ok(out.write_all(&len.to_be_bytes())?)
    })
}

fn too_large(what: String) -> Fault {
    Fault::new(format!("{what} does not fit the 32 bits of idx"), "save it as .npy")
}
