//! From a table to text.

use std::fmt::{Debug, Display};
use std::path::Path;

use itertools::Itertools;

use super::layout::{Layout, SAMPLE};
use super::{Table, cell, separator};
use crate::cpu::{Element, with_element};
use crate::io::atomic;
use crate::io::fault::{Fault, Outcome};
use crate::limits::{MAX_COLUMNS, MAX_INFLATED_TABLE_BYTES};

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
    let guard = |names: &[String]| names.iter().map(|name| cell::guarded(name)).collect_vec();
    let (header, separator) = (table.names().map(guard), separator.to_string());
    let labels = table.labels.iter().map(|names| names.as_deref().map(guard)).collect_vec();
    // Without the mark, Excel reads UTF-8 as the local code page.
    let is_ascii = header.iter().chain(labels.iter().flatten()).flatten().all(|text| text.is_ascii());
    let mut head = header.map_or_else(String::new, |header| header.join(&separator) + "\n");
    with_element!(table.data.dtype(), T => table.data.with_values("save", |values: &[T]| {
        let mut lines = values.chunks(labels.len()).map(|row| line(row, &labels, &separator));
        for line in lines.by_ref().take(SAMPLE) {
            head += &format!("{line}\n");
            if head.len() > 8 << 20 {
                break;
            }
        }
        check_reads_back(&head, table)?;
        atomic::replace_stream(path, MAX_INFLATED_TABLE_BYTES, |out| {
            write!(out, "{}{head}", if is_ascii { "" } else { "\u{feff}" })?;
            Ok(lines.try_for_each(|line| writeln!(out, "{line}"))?)
        })
    })?)
}

/// The reader tells a header by its looks. This refuses a table whose first lines would mislead it.
fn check_reads_back(head: &str, table: &Table) -> Outcome<()> {
    let help = "give each column a word of its own, with `with_names`";
    let layout = Layout::of(separator::rows(head))
        .map_err(|_| Fault::new("the first row could be taken for a header when it is read back", help))?;
    let cause = match (table.names(), layout.names.as_deref()) {
        (None, Some(_)) => {
            "the table has only labels and no header, so its first row would be read back as one"
        }
        (Some([first, ..]), Some(_)) if first.is_empty() => {
            "the first column has no name, so it would be read back as an index and left out"
        }
        (own, found) if own != found => {
            "the names look so like the rows that they would be read back as data"
        }
        _ => return Ok(()),
    };
    Err(Fault::new(cause, help))
}

fn line<T: Element + Debug>(row: &[T], labels: &[Option<Vec<String>>], separator: &str) -> impl Display {
    row.iter().zip(labels).format_with(separator, |(value, names), show| match names {
        Some(names) => show(&names[value.to_scalar().to_f64() as usize]),
        // The fewest digits that read back as the same number.
        None => show(&format_args!("{value:?}")),
    })
}
