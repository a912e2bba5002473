//! The statistics of a table's columns.

use std::fmt;

use itertools::Itertools;

use super::Table;
use super::column::Column;
use crate::error::{Error, Result};
use crate::io::fault::quoted;

/// The statistics of each column of a table. It prints as a table, and lets [`filled`](Table::filled) and
/// [`standardised`](Table::standardised) treat a second table as they do the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    rows: usize,
    names: Option<Vec<String>>,
    columns: Vec<ColumnSummary>,
}

/// The statistics of one column. Those of its numbers go by the finite ones, and are NaN if it has none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// How many of its values are NaN.
    pub missing: usize,
    /// The mean.
    pub mean: f64,
    /// The standard deviation, dividing by the count.
    pub deviation: f64,
    /// The lowest number.
    pub min: f64,
    /// The highest number.
    pub max: f64,
    /// If it holds labels, each with its count, the commonest first.
    pub labels: Option<Vec<(String, usize)>>,
}

impl Table {
    /// The statistics of each column.
    ///
    /// ```
    /// use little_tensor::{io::Table, tensor};
    ///
    /// let summary = Table::new(&tensor![1, f64::NAN, 5])?.with_names(["age"])?.summary();
    /// assert_eq!((summary.column("age")?.mean, summary.column("age")?.missing), (3.0, 1));
    /// println!("{summary}");
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    #[doc(alias = "describe")]
    pub fn summary(&self) -> Summary {
        let summarise = |column| ColumnSummary::of(&self.values(column), self.labels[column].as_deref());
        let (rows, names) = (self.data.shape()[0], self.names().map(<[String]>::to_vec));
        Summary { rows, names, columns: Vec::from_fn(self.labels.len(), summarise) }
    }
}

impl Summary {
    /// The statistics of one column.
    ///
    /// # Errors
    /// If there is no such column, or several have that name.
    pub fn column(&self, column: impl Column) -> Result<&ColumnSummary> {
        Ok(&self.columns[column.pick().among("column", self.names.as_deref(), self.columns.len())?])
    }

    /// For each column of `table`, the statistics of the same name or, without names, the same position.
    pub(super) fn matched(&self, op: &'static str, table: &Table) -> Result<Vec<&ColumnSummary>> {
        let (width, names) = (table.labels.len(), self.names.as_deref());
        let matched: Vec<_> = match (table.names(), names) {
            (Some(own), Some(known)) if own != known => own
                .iter()
                .map(|name| Ok(&self.columns[name.pick().among(op, names, known.len())?]))
                .collect::<Result<_>>()?,
            _ if width == self.columns.len() => self.columns.iter().collect(),
            _ => {
                let cause =
                    format!("the table has {width} columns, but the summary has {}", self.columns.len());
                return Err(Error::new(op, cause, "give both tables names, so that they can be matched"));
            }
        };
        let differs = |&column: &usize| table.labels[column].is_some() != matched[column].labels.is_some();
        let Some(column) = (0..width).find(differs) else { return Ok(matched) };
        let cause = "has labels in one of the table and the summary, and numbers in the other";
        Err(table.refusal(op, column, cause, "prepare both tables by the same steps"))
    }
}

impl ColumnSummary {
    fn of(values: &[f64], labels: Option<&[String]>) -> ColumnSummary {
        let missing = values.iter().filter(|value| value.is_nan()).count();
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let numbers = if labels.is_some() { Vec::new() } else { finite().collect() };
        let (min, max) = numbers.iter().copied().minmax().into_option().unwrap_or((f64::NAN, f64::NAN));
        // The squares of very large or very small numbers are out of range. A power of 2 divides exactly.
        let size = libm::ldexp(1.0, libm::frexp(min.abs().max(max.abs())).1 - 1);
        let average = |term: &dyn Fn(f64) -> f64| {
            numbers.iter().map(|x| term(x / size)).sum::<f64>() / numbers.len() as f64
        };
        let rough = average(&|x| x);
        let mean = rough + average(&|x| x - rough);
        let deviation = if min == max { 0.0 } else { average(&|x| (x - mean).powi(2)).sqrt() * size };
        let labels = labels.map(|labels| {
            let mut counts = vec![0; labels.len()];
            finite().for_each(|code| counts[code as usize] += 1);
            labels.iter().cloned().zip(counts).sorted_by_key(|(_, count)| std::cmp::Reverse(*count)).collect()
        });
        let mean = if min == max { min } else { mean * size };
        ColumnSummary { missing, mean, deviation, min, max, labels }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            |column: usize| self.names.as_ref().map_or(column.to_string(), |names| quoted(&names[column]));
        let names = Vec::from_fn(self.columns.len(), name);
        let room = names.iter().map(|name| name.chars().count()).fold("column".len(), usize::max);
        writeln!(f, "{} rows, {} columns", self.rows, self.columns.len())?;
        write!(f, "{:room$} {:>8}", "column", "missing")?;
        ["mean", "deviation", "min", "max"].iter().try_for_each(|heading| write!(f, " {heading:>11}"))?;
        for (name, column) in names.iter().zip(&self.columns) {
            write!(f, "\n{name:room$} {:>8}", column.missing)?;
            let Some(labels) = &column.labels else {
                let numbers = [column.mean, column.deviation, column.min, column.max];
                numbers.iter().try_for_each(|&number| write!(f, " {:>11}", short(number)))?;
                continue;
            };
            let commonest =
                labels.iter().take(3).map(|(label, count)| format!("{} ({count})", quoted(label)));
            let more = if labels.len() > 3 { ", ..." } else { "" };
            write!(f, "  {} labels: {}{more}", labels.len(), commonest.format(", "))?;
        }
        Ok(())
    }
}

fn short(number: f64) -> String {
    if number == 0.0 || (0.01..1e6).contains(&number.abs()) {
        format!("{number:.3}")
    } else {
        format!("{number:.3e}")
    }
}
