//! From a table to text.

use std::fmt::Debug;
use std::io::Write;
use std::path::Path;

use itertools::Itertools;

use super::{Table, cell};
use crate::io::atomic;
use crate::io::fault::{Fault, Outcome};
use crate::kernel::{Element, with_element};
use crate::limits::MAX_COLUMNS;

pub(in crate::io) fn write(path: &Path, table: &Table, separator: char) -> Outcome<()> {
    if table.data.size() == 0 {
        let cause =
            format!("a table of shape {} has no cells, and could not be read back", table.data.shape());
        return Err(Fault::new(cause, "save it as .npy"));
    }
    if table.labels.len() > MAX_COLUMNS {
        let cause = format!("{} columns are past the limit of {MAX_COLUMNS}", table.labels.len());
        return Err(Fault::new(cause, "save it as .npy"));
    }
    if table.names.is_none() && table.labels.iter().all(Option::is_some) {
        let cause = "the table has only labels and no header, so its first row would be read back as one";
        return Err(Fault::new(cause, "name its columns with `with_names`"));
    }
    if table.names().is_some_and(|names| names[0].is_empty()) {
        let cause = "the first column has no name, so it would be read back as an index and left out";
        return Err(Fault::new(cause, "name the columns with `with_names`"));
    }
    let guard = |names: &[String]| names.iter().map(|name| cell::guarded(name)).collect_vec();
    let (header, separator) = (table.names().map(guard), separator.to_string());
    let labels = table.labels.iter().map(|names| names.as_deref().map(guard)).collect_vec();
    atomic::replace_stream(path, |out| {
        // Without the mark, Excel reads UTF-8 as the local code page.
        if header.iter().chain(labels.iter().flatten()).flatten().any(|text| !text.is_ascii()) {
            write!(out, "\u{feff}")?;
        }
        if let Some(header) = &header {
            writeln!(out, "{}", header.join(&separator))?;
        }
        with_element!(table.data.dtype(), T => {
            table.data.with_values("save", |values: &[T]| write_rows(out, values, &labels, &separator))?
        })
    })
}

fn write_rows<T: Element + Debug>(
    out: &mut dyn Write,
    values: &[T],
    labels: &[Option<Vec<String>>],
    separator: &str,
) -> Outcome<()> {
    for row in values.chunks(labels.len()) {
        let cells = row.iter().zip(labels).format_with(separator, |(value, names), show| match names {
            Some(names) => show(&names[value.to_scalar().to_f64() as usize]),
            // The fewest digits that read back as the same number.
            None => show(&format_args!("{value:?}")),
        });
        writeln!(out, "{cells}")?;
    }
    Ok(())
}
