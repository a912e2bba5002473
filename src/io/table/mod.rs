//! Tables: a matrix whose columns have names, and may hold labels.

mod body;
mod cell;
mod layout;
mod read;
mod rows;
mod separator;
mod write;

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

pub(super) use read::read;
pub(super) use write::write;

use super::fault::{Outcome, on_file, quoted};
use super::format::Format;
use crate::error::{Error, Result};
use crate::ir::DType;
use crate::tensor::Tensor;

/// A matrix with a row for each record. A column of text holds the codes 0, 1, .. of its labels.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("pets.csv");
///
/// std::fs::write(&path, "weight,kind\n0.2,fish\n4,cat\n30,dog\n")?;
/// let pets = io::load_table(&path)?;
/// assert_eq!(*pets.without("kind")?.data(), tensor![[0.2], [4], [30]]);
/// assert_eq!(pets.column("kind")?, tensor![2, 0, 1]);
/// assert_eq!(pets.labels("kind")?.unwrap(), ["cat", "dog", "fish"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    data: Tensor,
    names: Option<Arc<[String]>>,
    /// One entry for each column.
    labels: Arc<[Option<Vec<String>>]>,
}

/// What picks a column of a [`Table`]: its name, or its position from 0.
pub trait Column {
    #[doc(hidden)]
    fn position(&self, op: &'static str, table: &Table) -> Result<usize>;
}

impl Column for usize {
    fn position(&self, op: &'static str, table: &Table) -> Result<usize> {
        let width = table.labels.len();
        let cause = || format!("there is no column {self} in a table of {width}");
        (*self < width).then_some(*self).ok_or_else(|| Error::new(op, cause(), "count the columns from 0"))
    }
}

impl Column for str {
    fn position(&self, op: &'static str, table: &Table) -> Result<usize> {
        let refuse = |count, help| Error::new(op, format!("{count} column is named {}", quoted(self)), help);
        let by_position = "pick it by its position, from 0";
        let names =
            table.names().ok_or_else(|| refuse("no", format!("there is no header: {by_position}")))?;
        match names.iter().positions(|name| name == self).at_most_one() {
            Ok(Some(position)) => Ok(position),
            Ok(None) => {
                Err(refuse("no", format!("use one of {}", names.iter().map(|n| quoted(n)).join(", "))))
            }
            Err(_) => Err(refuse("more than one", by_position.to_owned())),
        }
    }
}

impl Column for String {
    fn position(&self, op: &'static str, table: &Table) -> Result<usize> {
        self.as_str().position(op, table)
    }
}

impl<C: Column + ?Sized> Column for &C {
    fn position(&self, op: &'static str, table: &Table) -> Result<usize> {
        (**self).position(op, table)
    }
}

impl Table {
    /// A table of numbers with no header. A vector gives one column.
    ///
    /// ```
    /// use little_tensor::{io::Table, tensor};
    ///
    /// assert_eq!(*Table::new(&tensor![1, 2])?.data(), tensor![[1], [2]]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless `data` has rank 1 or 2.
    pub fn new(data: &Tensor) -> Result<Table> {
        let data = match *data.shape() {
            [rows] => data.try_reshape([rows, 1])?,
            [_, _] => data.clone(),
            _ => {
                let cause = format!("a table is a vector or a matrix, but this has shape {}", data.shape());
                return Err(Error::new("Table::new", cause, "`reshape` it, or save it as .npy"));
            }
        };
        Ok(Table { labels: vec![None; data.shape()[1]].into(), data, names: None })
    }

    /// The same table, with a name for each column.
    ///
    /// ```
    /// use little_tensor::{io::Table, tensor};
    ///
    /// let table = Table::new(&tensor![[1, 2], [3, 4]])?.with_names(["x", "y"])?;
    /// assert_eq!(table.column("y")?, tensor![2, 4]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one name for each column, and none is blank or repeated.
    pub fn with_names(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        let names = distinct("with_names", names)?;
        if names.len() != self.labels.len() {
            let cause = format!("got {} names for {} columns", names.len(), self.labels.len());
            return Err(Error::new("with_names", cause, "give one name for each column"));
        }
        Ok(Table { names: Some(names.into()), ..self.clone() })
    }

    /// The same table, in which the numbers 0, 1, .. of a column stand for these labels, and are saved as them.
    ///
    /// ```
    /// use little_tensor::{io::Table, tensor};
    ///
    /// let guesses = Table::new(&tensor![1, 0, 1])?.with_labels(0, ["cat", "dog"])?;
    /// assert_eq!(guesses.labels(0)?.unwrap()[1], "dog");
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, one of its numbers has no label, or a label is blank or repeated.
    pub fn with_labels(
        &self,
        column: impl Column,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Table> {
        let (column, names) = (column.position("with_labels", self)?, distinct("with_labels", names)?);
        let is_code = |code: &f64| code.fract() == 0.0 && (0.0..names.len() as f64).contains(code);
        let find_stray = |codes: &[f64]| codes.iter().copied().find(|code| !is_code(code));
        if let Some(stray) = self.numbers(column)?.with_values("with_labels", find_stray)? {
            let cause =
                format!("the column holds {stray}, which is the code of none of {} labels", names.len());
            return Err(Error::new("with_labels", cause, "give a label for each code, from 0"));
        }
        let mut labels = self.labels.to_vec();
        labels[column] = Some(names);
        Ok(Table { labels: labels.into(), ..self.clone() })
    }

    /// All its numbers and codes, as a matrix of shape `[rows, columns]`.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(Table::new(&tensor![[1, 2, 3]])?.data().shape(), [1, 3]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    pub fn data(&self) -> &Tensor {
        &self.data
    }

    /// The names of its columns, or `None` if it has no header.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let table = Table::new(&tensor![[1, 2]])?;
    /// assert_eq!(table.names(), None);
    /// assert_eq!(table.with_names(["x", "y"])?.names().unwrap(), ["x", "y"]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    #[doc(alias("columns", "header"))]
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// One column as a vector: its numbers, or the codes of its labels as `I64`.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(Table::new(&tensor![[1, 2], [3, 4]])?.column(0)?, tensor![1, 3]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or several have that name.
    pub fn column(&self, column: impl Column) -> Result<Tensor> {
        let column = column.position("column", self)?;
        let numbers = self.numbers(column)?;
        if self.labels[column].is_some() { numbers.try_cast(DType::I64) } else { Ok(numbers) }
    }

    /// The labels that a column's codes stand for, or `None` if it holds numbers.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let table = Table::new(&tensor![[0.5, 0]])?.with_labels(1, ["cat"])?;
    /// assert_eq!(table.labels(0)?, None);
    /// assert_eq!(table.labels(1)?.unwrap(), ["cat"]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`column`](Table::column).
    #[doc(alias("classes", "categories"))]
    pub fn labels(&self, column: impl Column) -> Result<Option<&[String]>> {
        Ok(self.labels[column.position("labels", self)?].as_deref())
    }

    /// The table without one column, such as the one to predict.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(*Table::new(&tensor![[1, 2, 3]])?.without(1)?.data(), tensor![[1, 3]]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`column`](Table::column).
    #[doc(alias = "drop")]
    pub fn without(&self, column: impl Column) -> Result<Table> {
        let column = column.position("without", self)?;
        self.picked(&(0..self.labels.len()).filter(|&other| other != column).collect_vec())
    }

    fn numbers(&self, column: usize) -> Result<Tensor> {
        self.data.try_slice((.., column))
    }

    fn picked(&self, columns: &[usize]) -> Result<Table> {
        let runs = columns.chunk_by(|left, right| left + 1 == *right).map(|run| run[0]..run[0] + run.len());
        let parts = runs.pad_using(1, |_| 0..0).map(|run| self.data.try_slice((.., run)));
        Ok(Table {
            data: Tensor::try_concat(&parts.collect::<Result<Vec<_>>>()?, 1)?,
            names: self.names().map(|names| columns.iter().map(|&column| names[column].clone()).collect()),
            labels: columns.iter().map(|&column| self.labels[column].clone()).collect(),
        })
    }
}

/// The names as a file would give them back, if each can be told from the others.
fn distinct(op: &'static str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<String>> {
    let names = names.into_iter().map(|name| cell::composed(rows::trimmed(name.as_ref()))).collect_vec();
    match names.iter().find(|name| name.is_empty()).or_else(|| names.iter().duplicates().next()) {
        Some(name) => {
            Err(Error::new(op, format!("{} is blank or repeated", quoted(name)), "make each name its own"))
        }
        None => Ok(names),
    }
}

/// The table in a text file, as `F64`. It needs no options.
///
/// The separator may be a comma, a semicolon, a tab, a bar or spaces, and the decimal mark a point or a comma.
/// Blank rows, a title, comments and pandas' index are not data. A column of text throughout holds labels,
/// coded in the sorted order of their names.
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
/// If a cell is empty, a row is ragged, text stands among numbers, or the file could be read in two ways.
/// The error names the line and the column.
#[doc(alias("read_csv", "genfromtxt"))]
pub fn load_table(path: impl AsRef<Path>) -> Result<Table> {
    on_file("load_table", path, |path| read_any_name(path, DType::F64, None))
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
/// As `load_table`, or if a number would change in a way that [`try_cast`](Tensor::try_cast) refuses.
pub fn load_table_as(path: impl AsRef<Path>, dtype: DType) -> Result<Table> {
    on_file("load_table_as", path, |path| read_any_name(path, dtype, None))
}

/// Reads a second table with the label codes, the order of columns and the element type of the `first`.
///
/// Columns are matched by name, or by position if either table has no header. The file may lack some of the
/// first table's columns, or have more, which come last.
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
    on_file("load_table_like", path, |path| read_any_name(path, first.data.dtype(), Some(first)))
}

/// Any name will do, such as `iris.data`, unless it promises another format.
fn read_any_name(path: &Path, dtype: DType, model: Option<&Table>) -> Outcome<Table> {
    match Format::of(path) {
        Ok(Format::Table(_)) | Err(_) => read(path, dtype, model),
        Ok(other) => Err(other.misused()),
    }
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
