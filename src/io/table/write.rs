//! From a table to text.

use std::fmt::{Debug, Display};
use std::path::Path;

use itertools::Itertools;

use super::rows::{SAMPLE_BYTES, SAMPLE_ROWS};
use super::{Table, cell, dates, saved};
use crate::cpu::{Element, with_element};
use crate::io::atomic;
use crate::io::fault::{Fault, FileResult};
use crate::limits::{MAX_COLUMNS, MAX_INFLATED_TABLE_BYTES};

pub(in crate::io) fn write(path: &Path, table: &Table, separator: char) -> FileResult<()> {
    check_size(table)?;
    let guard = |names: &[String]| names.iter().map(|name| cell::guarded(name)).collect_vec();
    let (header, separator) = (table.names().map(guard), separator.to_string());
    let labels = table.labels.iter().map(|names| names.as_deref().map(guard)).collect_vec();
    // Without the mark, Excel reads UTF-8 as the local code page.
    let is_ascii = header.iter().chain(labels.iter().flatten()).flatten().all(|text| text.is_ascii());
    let orders_dates =
        table.labels.iter().flatten().any(|labels| !labels.is_sorted() && dates::days(labels, None).is_ok());
    let mut head = header.map_or_else(String::new, |header| header.join(&separator) + "\n");
    with_element!(table.data.dtype(), T => table.data.with_values("save", |values: &[T]| {
        let mut lines = values.chunks(labels.len()).map(|row| line(row, &labels, &separator));
        for (count, line) in lines.by_ref().take(SAMPLE_ROWS).enumerate() {
            head += &format!("{line}\n");
            if head.len() > SAMPLE_BYTES && count >= 3 {
                break;
            }
        }
        let sign = if needs_sign(&head, table)? { "+" } else { "" };
        atomic::replace_stream(path, MAX_INFLATED_TABLE_BYTES, |out| {
            write!(out, "{}{sign}{head}", if is_ascii { "" } else { "\u{feff}" })?;
            lines.try_for_each(|line| writeln!(out, "{line}"))?;
            Ok(out.write_all(if orders_dates { b"\n" } else { b"" })?)
        })
    })?)
}

fn check_size(table: &Table) -> FileResult<()> {
    let (shape, width) = (table.data.shape(), table.labels.len());
    if table.data.size() == 0 {
        let cause = format!("a table of shape {shape} has no cells, and could not be read back");
        return Err(Fault::new(cause, "save it as .npy"));
    }
    if width > MAX_COLUMNS {
        return Err(Fault::new(
            format!("{width} columns are past the limit of {MAX_COLUMNS}"),
            "save it as .npy",
        ));
    }
    let is_blank = |row: &[f64]| row.iter().all(|code| code.is_nan());
    if width > 1
        && table.labels.iter().all(Option::is_some)
        && let Some(row) = table.data.to_vec::<f64>().chunks(width).position(is_blank)
    {
        let cause = format!("row {row} lacks every label, so it would be read back as a blank line");
        return Err(Fault::new(cause, "use `drop_missing` or `filled` first"));
    }
    Ok(())
}

/// Whether the first number needs a sign, to show that its row is data. Refuses a first row that nothing can mark.
fn needs_sign(head: &str, table: &Table) -> FileResult<bool> {
    let cause = match saved::recognise(head, None) {
        Some((_, sample)) if saved::has_header(&sample) == table.names.is_some() => {
            return Ok(saved::starts_like_names(&sample));
        }
        _ if table.names.is_none() => {
            "the table has only labels and no header, so its first row would be read back as one"
        }
        Some(_) => "the names look so like the rows that they would be read back as data",
        None => "the first column has no name, so it would be read back as an index and left out",
    };
    Err(Fault::new(cause, "give each column a word of its own, with `with_names`"))
}

fn line<T: Element + Debug>(row: &[T], labels: &[Option<Vec<String>>], separator: &str) -> impl Display {
    row.iter().zip(labels).format_with(separator, |(value, names), show| {
        match (names, value.to_scalar().to_f64()) {
            (Some(_), code) if code.is_nan() => show(&"\"\""),
            (Some(names), code) => show(&names[code as usize]),
            // The fewest digits that read back as the same number.
            (None, _) => show(&format_args!("{value:?}")),
        }
    })
}
