//! Tables: a matrix whose columns have names, and may hold labels.

mod body;
mod cell;
mod coding;
mod column;
mod dates;
mod files;
mod guess;
mod options;
mod prepare;
mod read;
mod rows;
mod saved;
mod sheet;
mod summary;
mod text;
mod write;

use std::sync::Arc;

use itertools::Itertools;

pub use column::Column;
pub use files::{load_table, load_table_as, load_table_like, save_table};
pub use options::{ColumnKind, TableOptions};
pub(super) use read::read;
pub use summary::{ColumnSummary, Summary};
pub(super) use write::write;

use super::fault::quoted;
use crate::api::Indices;
use crate::error::{Error, Result};
use crate::ir::DType;
use crate::tensor::Tensor;

/// A matrix with a row for each record. A column of text holds the codes 0, 1, .. of its labels, and a
/// missing value is NaN.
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
    /// The option that it was read with, which its dates may need again.
    date_format: Option<Arc<str>>,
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
        Ok(Table { labels: vec![None; data.shape()[1]].into(), data, names: None, date_format: None })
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
        let (column, names) = (self.position("with_labels", column)?, distinct("with_labels", names)?);
        let is_code = |code: &f64| code.fract() == 0.0 && (0.0..names.len() as f64).contains(code);
        let find_stray = |codes: &[f64]| codes.iter().copied().find(|code| !code.is_nan() && !is_code(code));
        if let Some(stray) = self.data.try_slice((.., column))?.with_values("with_labels", find_stray)? {
            let cause =
                format!("the column holds {stray}, which is the code of none of {} labels", names.len());
            return Err(Error::new("with_labels", cause, "give a label for each code, from 0"));
        }
        Ok(self.relabelled(column, names))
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

    /// One column as a vector: its numbers, or the codes of its labels as `I64`. Codes with gaps stay floats.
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
        let column = self.position("column", column)?;
        let numbers = self.data.try_slice((.., column))?;
        let codes = self.labels[column].as_ref().and_then(|_| numbers.try_cast(DType::I64).ok());
        Ok(codes.unwrap_or(numbers))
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
        Ok(self.labels[self.position("labels", column)?].as_deref())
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
        let column = self.position("without", column)?;
        self.picked(&(0..self.labels.len()).filter(|&other| other != column).collect_vec())
    }

    /// The table with only these columns, in this order.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(*Table::new(&tensor![[1, 2, 3]])?.only([2, 0])?.data(), tensor![[3, 1]]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`column`](Table::column).
    #[doc(alias = "select")]
    pub fn only(&self, columns: impl IntoIterator<Item = impl Column>) -> Result<Table> {
        self.picked(
            &columns.into_iter().map(|column| self.position("only", column)).collect::<Result<Vec<_>>>()?,
        )
    }

    /// The table with only these rows, such as those to train on. It keeps every label and its code.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(*Table::new(&tensor![5, 6, 7])?.rows([2, 0])?.data(), tensor![[7], [5]]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless `rows` is a list of rows that it has.
    pub fn rows(&self, rows: impl Indices) -> Result<Table> {
        let data = self.data.try_trefs(rows).map_err(|error| error.named("rows"))?;
        if data.rank() != 2 {
            return Err(Error::new("rows", "the row numbers are not a vector", "give a list of them"));
        }
        Ok(Table { data, ..self.clone() })
    }

    fn position(&self, op: &'static str, column: impl Column) -> Result<usize> {
        column.pick().among(op, self.names(), self.labels.len())
    }

    fn relabelled(&self, column: usize, names: Vec<String>) -> Table {
        let mut labels = self.labels.to_vec();
        labels[column] = Some(names);
        Table { labels: labels.into(), ..self.clone() }
    }

    fn values(&self, column: usize) -> Vec<f64> {
        self.data.slice((.., column)).cast(DType::F64).to_vec()
    }

    fn refusal(&self, op: &'static str, column: usize, cause: &str, help: &str) -> Error {
        let name = self.names().map_or(column.to_string(), |names| quoted(&names[column]));
        Error::new(op, format!("column {name} {cause}"), help)
    }

    fn picked(&self, columns: &[usize]) -> Result<Table> {
        let runs = columns.chunk_by(|left, right| left + 1 == *right).map(|run| run[0]..run[0] + run.len());
        let parts = runs.pad_using(1, |_| 0..0).map(|run| self.data.try_slice((.., run)));
        Ok(Table {
            data: Tensor::try_concat(&parts.collect::<Result<Vec<_>>>()?, 1)?,
            names: self.names().map(|names| columns.iter().map(|&column| names[column].clone()).collect()),
            labels: columns.iter().map(|&column| self.labels[column].clone()).collect(),
            date_format: self.date_format.clone(),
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
