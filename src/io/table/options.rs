//! What a user may say about a table, in place of the reader's guesses.

use std::ops::{Bound, RangeBounds};

use super::Table;
use super::column::{Column, Pick};
use crate::ir::DType;

/// What a column of a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Numbers. A unit or sign that every cell shares, as in `$5` or `12%`, is dropped, and long integers round.
    Numbers,
    /// Text, even where it looks like numbers or dates, coded in sorted order.
    Labels,
    /// Labels that are coded in the order of time.
    Dates,
}

/// How to read a table that [`load_table`](super::load_table) refuses or takes for something else.
///
/// Whatever is not set is still told from the file.
///
/// ```
/// use little_tensor::io::{ColumnKind, TableOptions};
/// use little_tensor::tensor;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("shops.csv");
///
/// std::fs::write(&path, "zip,rent,staff\n0150,$900,unknown\n0042,$750,3\nTotal,$1650,3\n")?;
/// let shops = TableOptions::new()
///     .skip_last_lines(1)
///     .kind("zip", ColumnKind::Labels)
///     .kind("rent", ColumnKind::Numbers)
///     .missing(["unknown"])
///     .load(&path)?;
/// assert_eq!(shops.labels("zip")?.unwrap(), ["0042", "0150"]);
/// assert_eq!(shops.column("rent")?, tensor![900, 750]);
/// assert_eq!(shops.missing_counts(), [0, 0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableOptions {
    pub(super) encoding: Option<String>,
    pub(super) skipped_lines: Vec<(Bound<usize>, Bound<usize>)>,
    pub(super) skipped_last_lines: usize,
    pub(super) separator: Option<char>,
    pub(super) header: Option<bool>,
    pub(super) index: Option<bool>,
    pub(super) blank_rows: Option<bool>,
    pub(super) keeps_totals: bool,
    pub(super) pads_short_rows: bool,
    pub(super) columns: Option<Vec<Pick>>,
    pub(super) left_out: Vec<Pick>,
    pub(super) kinds: Vec<(Pick, ColumnKind)>,
    pub(super) decimal_mark: Option<char>,
    pub(super) missing: Vec<String>,
    pub(super) date_format: Option<String>,
    pub(super) dtype: Option<DType>,
    pub(super) first: Option<Table>,
}

impl TableOptions {
    /// Options that leave everything to the reader.
    pub fn new() -> TableOptions {
        TableOptions::default()
    }

    /// The encoding, by a name that browsers know, such as `windows-1252`, `shift_jis` or `utf-16le`.
    pub fn encoding(self, name: &str) -> TableOptions {
        TableOptions { encoding: Some(name.to_owned()), ..self }
    }

    /// Leaves out these lines of the file, counted from 1 as in an error. Each call adds to the last.
    #[doc(alias = "skiprows")]
    pub fn skip_lines(mut self, lines: impl RangeBounds<usize>) -> TableOptions {
        self.skipped_lines.push((lines.start_bound().cloned(), lines.end_bound().cloned()));
        self
    }

    /// Leaves out so many lines at the end of the file, not counting blank ones.
    #[doc(alias = "skipfooter")]
    pub fn skip_last_lines(self, count: usize) -> TableOptions {
        TableOptions { skipped_last_lines: count, ..self }
    }

    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    #[doc(alias("sep", "delimiter"))]
    pub fn separator(self, separator: char) -> TableOptions {
        TableOptions { separator: Some(separator), ..self }
    }

    /// Whether the table starts with the names of its columns.
    pub fn header(self, has_header: bool) -> TableOptions {
        TableOptions { header: Some(has_header), ..self }
    }

    /// Whether the first column only counts or names the rows, and is left out.
    #[doc(alias = "index_col")]
    pub fn index(self, has_index: bool) -> TableOptions {
        TableOptions { index: Some(has_index), ..self }
    }

    /// Whether a row of bare separators below the header is a row of missing values. If not, it is left out.
    pub fn blank_rows(self, are_data: bool) -> TableOptions {
        TableOptions { blank_rows: Some(are_data), ..self }
    }

    /// Reads a row that looks like the totals of the others, or like a footnote, as data.
    pub fn keep_totals(self) -> TableOptions {
        TableOptions { keeps_totals: true, ..self }
    }

    /// Takes the cells that a short row lacks at its end for missing.
    pub fn pad_short_rows(self) -> TableOptions {
        TableOptions { pads_short_rows: true, ..self }
    }

    /// Keeps only these columns, in this order. A position counts all the file's columns, from 0.
    #[doc(alias = "usecols")]
    pub fn columns(self, columns: impl IntoIterator<Item = impl Column>) -> TableOptions {
        TableOptions { columns: Some(columns.into_iter().map(|column| column.pick()).collect()), ..self }
    }

    /// Leaves out one column, whatever it holds. Each call adds to the last.
    pub fn without(mut self, column: impl Column) -> TableOptions {
        self.left_out.push(column.pick());
        self
    }

    /// What one column holds.
    pub fn kind(mut self, column: impl Column, kind: ColumnKind) -> TableOptions {
        self.kinds.push((column.pick(), kind));
        self
    }

    /// The decimal mark: a point or a comma. The other may then group thousands.
    pub fn decimal_mark(self, mark: char) -> TableOptions {
        TableOptions { decimal_mark: Some(mark), ..self }
    }

    /// More marks for a missing value, such as `unknown` or `-999`. These count in columns of text too.
    #[doc(alias = "na_values")]
    pub fn missing(mut self, marks: impl IntoIterator<Item = impl AsRef<str>>) -> TableOptions {
        self.missing.extend(marks.into_iter().map(|mark| mark.as_ref().to_owned()));
        self
    }

    /// How dates are spelled, as for `strptime`: `%d/%m/%Y`, or `%Y%m%d %H:%M`.
    pub fn date_format(self, format: &str) -> TableOptions {
        TableOptions { date_format: Some(format.to_owned()), ..self }
    }

    /// The element type, as for [`load_table_as`](super::load_table_as).
    pub fn dtype(self, dtype: DType) -> TableOptions {
        TableOptions { dtype: Some(dtype), ..self }
    }

    /// The table whose codes, order and type to keep, as for [`load_table_like`](super::load_table_like).
    pub fn like(self, first: &Table) -> TableOptions {
        TableOptions { first: Some(first.clone()), ..self }
    }
}
