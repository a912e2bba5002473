//! The functions that load and save tables.

use std::path::Path;

use super::options::TableOptions;
use super::{Table, read, write};
use crate::error::Result;
use crate::io::fault::on_file;
use crate::io::format::Format;
use crate::ir::DType;

/// The table in a text file, as `F64`. Most tables need no [options](TableOptions).
///
/// The separator may be a comma, a semicolon, a tab, a bar or spaces, and the decimal mark a point or a comma.
/// Blank rows, a title, comments and pandas' index are not data. A column of text holds labels, coded in
/// sorted order, or in the order of time if they are dates. An empty cell is NaN, as are marks such as `NA` among numbers.
///
/// Each file gets codes of its own. Read a second file, such as a test set, with [`load_table_like`].
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("prices.csv");
///
/// std::fs::write(&path, "area;price\n50,5;100\n80;160,25\n")?;
/// assert_eq!(io::load_table(&path)?.column("price")?, tensor![100, 160.25]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a row is ragged or holds totals, a word stands among numbers, or the file could be read in two ways.
/// The error names the line, the column and the option that settles it.
#[doc(alias("read_csv", "genfromtxt"))]
pub fn load_table(path: impl AsRef<Path>) -> Result<Table> {
    load("load_table", path.as_ref(), &TableOptions::new())
}

/// [`load_table`], converting to `dtype` as it reads.
///
/// ```
/// use little_tensor::{DType, io};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("points.csv");
///
/// std::fs::write(&path, "x,y\n1,2.5\n")?;
/// assert_eq!(io::load_table_as(&path, DType::F32)?.data().dtype(), DType::F32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As `load_table`, or if a number would change in a way that [`try_cast`](crate::Tensor::try_cast) refuses.
pub fn load_table_as(path: impl AsRef<Path>, dtype: DType) -> Result<Table> {
    load("load_table_as", path.as_ref(), &TableOptions::new().dtype(dtype))
}

/// Reads a second table with the label codes, the order of columns and the element type of the `first`.
///
/// Columns are matched by name, or by position if either table has no header. The file may lack some of the
/// first table's columns, or have more, which come last. New dates get the codes after the first table's.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let (train, test) = (folder.path().join("train.csv"), folder.path().join("test.csv"));
///
/// std::fs::write(&train, "weight,kind\n0.2,fish\n4,cat\n30,dog\n")?;
/// std::fs::write(&test, "weight,kind\n0.1,fish\n")?;
/// let test = io::load_table_like(&test, &io::load_table(&train)?)?;
/// assert_eq!(test.column("kind")?, tensor![2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`load_table`], or if a label is new, or a column has labels in one table and numbers in the other.
pub fn load_table_like(path: impl AsRef<Path>, first: &Table) -> Result<Table> {
    load("load_table_like", path.as_ref(), &TableOptions::new().like(first))
}

impl TableOptions {
    /// The table in a text file, read with these options.
    ///
    /// # Errors
    /// As [`load_table`], or if an option names a column, an encoding or a date format that does not fit.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Table> {
        load("load_table", path.as_ref(), self)
    }
}

/// Any name will do, such as `iris.data`, unless it promises another format.
fn load(op: &'static str, path: &Path, options: &TableOptions) -> Result<Table> {
    on_file(op, path, |path| match Format::of(path) {
        Ok(Format::Table(_)) | Err(_) => read(path, options),
        Ok(other) => Err(other.misused()),
    })
}

/// Saves a table with commas (`.csv`), tabs (`.tsv`) or spaces (`.txt`).
///
/// Text stays text: a name or label that a spreadsheet would take for a formula or a number is written after
/// an apostrophe, which [`load_table`] removes.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("guesses.csv");
///
/// let table = io::Table::new(&tensor![[0.9, 1]])?.with_names(["score", "kind"])?;
/// io::save_table(&path, &table.with_labels("kind", ["cat", "dog"])?)?;
/// assert_eq!(std::fs::read_to_string(&path)?, "\"score\",\"kind\"\n0.9,\"dog\"\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the table is empty, or the file cannot be written. An older file is then left whole.
#[doc(alias = "to_csv")]
pub fn save_table(path: impl AsRef<Path>, table: &Table) -> Result<()> {
    on_file("save_table", path, |path| match Format::of(path)? {
        Format::Table(separator) => write(path, table, separator),
        other => Err(other.misused()),
    })
}
