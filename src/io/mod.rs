//! Tensors, tables and checkpoints in files.
//!
//! | In the file | Its name ends with | Read | Write |
//! |---|---|---|---|
//! | One tensor | `.npy`, `.idx`, `-ubyte` | [`load`], [`load_as`] | [`save`] |
//! | Tensors by name | `.npz`, `.safetensors` | [`load_named`], [`load_named_as`], [`load_chosen`], [`list_named`], [`load_metadata`] | [`save_named`], [`save_named_with`] |
//! | Those in shards | `.safetensors.index.json` | The same | |
//! | A table | `.csv`, `.tsv`, `.txt` | [`load_table`], [`load_table_as`], [`load_table_like`], [`TableOptions`] | [`save_table`] |
//! | Parameters | `.safetensors` | [`load_theta`] | [`save_theta`] |
//! | A whole descent | `.safetensors` | [`load_checkpoint`] | [`save_checkpoint`] |
//!
//! One tensor or a table may be gzipped, with `.gz` after its name. Every error names the file. Every save
//! is atomic: a kill or a full disk leaves the old file whole.

mod atomic;
mod bounded;
mod checkpoint;
mod fault;
mod format;
mod idx;
mod members;
mod named;
mod npy;
mod npz;
mod safetensors;
mod shards;
mod table;
mod values;

use std::path::Path;

pub use checkpoint::{load_checkpoint, load_theta, save_checkpoint, save_theta};
pub use im::OrdMap;
pub use members::Entry;
pub use named::{
    list_named, load_chosen, load_metadata, load_named, load_named_as, save_named, save_named_with,
};
pub use table::{
    Column, ColumnKind, ColumnSummary, Summary, Table, TableOptions, load_table, load_table_as,
    load_table_like, save_table,
};

use crate::error::Result;
use crate::ir::DType;
use crate::limits::MAX_INFLATED_BYTES;
use crate::tensor::Tensor;
use bounded::BoundedReader;
use fault::{FileResult, on_file};
use format::Format;

/// The tensor in a `.npy` or idx file, or the numbers of a table.
///
/// It has the file's own type: half precision loads as `F32`, integers and booleans as `I64`, tables as `F64`.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("points.csv");
///
/// std::fs::write(&path, "x,y\n1,2\n3,4\n")?;
/// assert_eq!(io::load(&path)?, tensor![[1, 2], [3, 4]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file is missing, damaged, past the [limits](crate::limits), or holds anything but real numbers.
#[doc(alias("loadtxt", "read_npy"))]
pub fn load(path: impl AsRef<Path>) -> Result<Tensor> {
    on_file("load", path, |path| read_one(path, None))
}

/// [`load`], converting to `dtype` as it reads, so that no wider copy is ever made.
///
/// ```
/// use little_tensor::{DType, io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("images-ubyte.gz");
///
/// io::save(&path, &tensor![[0, 255], [51, 0]])?;
/// let pixels = io::load_as(&path, DType::F32)? / 255;
/// assert_eq!(pixels.dtype(), DType::F32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As `load`, or if a number would change in a way that [`try_cast`](Tensor::try_cast) refuses.
pub fn load_as(path: impl AsRef<Path>, dtype: DType) -> Result<Tensor> {
    on_file("load_as", path, |path| read_one(path, Some(dtype)))
}

fn read_one(path: &Path, dtype: Option<DType>) -> FileResult<Tensor> {
    match Format::of(path)? {
        Format::Npy => npy::read(BoundedReader::plain_or_gzipped(path)?, dtype),
        Format::Idx | Format::IdxOfBytes => idx::read(BoundedReader::plain_or_gzipped(path)?, dtype),
        Format::Table(_) => {
            Ok(table::read(path, &TableOptions::new().dtype(dtype.unwrap_or(DType::F64)))?.data().clone())
        }
        named => Err(named.misused()),
    }
}

/// Saves a tensor in the format of its name: `.npy`, idx, or a table with no header.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("t.npy");
///
/// let t = tensor![[1, 2, 3], [4, 5, 6]];
/// io::save(&path, &t)?;
/// assert_eq!(io::load(&path)?, t);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the format cannot hold the tensor, or the file cannot be written. An older file is then left whole.
#[doc(alias("savetxt", "write_npy"))]
pub fn save(path: impl AsRef<Path>, t: &Tensor) -> Result<()> {
    on_file("save", path, |path| match Format::of(path)? {
        Format::Npy => atomic::replace_stream(path, MAX_INFLATED_BYTES, |out| npy::write(out, t)),
        Format::Idx => atomic::replace_stream(path, MAX_INFLATED_BYTES, |out| idx::write(out, t)),
        Format::IdxOfBytes => {
            atomic::replace_stream(path, MAX_INFLATED_BYTES, |out| idx::write_bytes(out, t))
        }
        Format::Table(separator) => table::write(path, &Table::new(t)?, separator),
        named => Err(named.misused()),
    })
}

#[cfg(feature = "plot")]
pub(crate) fn save_text(path: &Path, text: &str) -> Result<()> {
    on_file("save", path, |path| {
        atomic::replace_stream(path, MAX_INFLATED_BYTES, |out| Ok(out.write_all(text.as_bytes())?))
    })
}
