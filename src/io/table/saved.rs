//! The strict form that `save_table` writes: text in quotes, and bare numbers of one type. It needs no guesses.

use itertools::Itertools;

use super::cell;
use super::rows::{Row, Rows, SPACES, column_of};

/// In a first row of labels, these count as labels even if they never come again.
const NEVER_NAMES: [&str; 11] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "missing", "?"];

/// Whether dates in the strict form are coded in the order of time, which a blank line at the end says.
/// Without it they are in sorted order, as they were when release 0.1 saved them.
pub(super) fn orders_dates(text: &str) -> bool {
    text.ends_with("\n\n") || text.ends_with("\n\r\n")
}

/// The rows of a text that starts in the strict form, and its first ones.
pub(super) fn recognise(text: &str, separator: Option<u8>) -> Option<(Rows<'_>, Vec<Row<'_>>)> {
    let separators =
        [b',', b'\t', SPACES].into_iter().filter(|own| separator.is_none_or(|given| given == *own));
    let cut_by = |separator| Rows { skips_comments: false, ..Rows::new(text, separator) };
    separators.map(cut_by).map(|rows| (rows, rows.sample())).find(|(rows, sample)| is_strict(*rows, sample))
}

fn is_strict(rows: Rows, sample: &[Row]) -> bool {
    let Some(first) = sample.first() else { return false };
    let is_as_written = |row: &Row| {
        let cells = row.cells.iter().map(|cell| match cell {
            number if is_bare(number) => number.to_string(),
            text => cell::guarded(&cell::name(text)),
        });
        let line = { cells }.join(&char::from(rows.separator).to_string());
        let rest = rows.text[row.start..].strip_prefix(&line);
        row.cells.len() == first.cells.len() && rest.is_some_and(|rest| rest.starts_with(['\n', '\r']))
    };
    let cells = || sample.iter().flat_map(|row| &row.cells);
    let body = &sample[usize::from(first.quoted == first.cells.len())..];
    sample.iter().all(is_as_written)
        && cells().filter(|cell| is_bare(cell)).map(|number| is_whole(number)).all_equal()
        && (0..first.cells.len()).all(|column| column_of(body, column).map(is_bare).all_equal())
        // That is how R starts an index.
        && !(first.cells[0].is_empty() && has_header(sample))
}

/// Whether the first row is names: it is all text, and is above numbers or has a cell that never comes again.
pub(super) fn has_header(sample: &[Row]) -> bool {
    let [first, below @ ..] = sample else { return false };
    let is_text = |row: &Row| row.quoted == row.cells.len();
    let is_label = |(column, cell)| NEVER_NAMES.contains(&cell) || column_of(below, column).contains(cell);
    is_text(first) && !(below.iter().all(is_text) && first.texts().enumerate().all(is_label))
}

/// Whether a first row of bare numbers is like the years, positions or wavelengths that head other programs'
/// tables. A sign says that it is data.
pub(super) fn starts_like_names(sample: &[Row]) -> bool {
    let numbers = |row: &Row| row.texts().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect_vec();
    let [row, _, ..] = sample else { return false };
    let (first, below) = (numbers(row), sample[1..].iter().map(numbers).collect_vec());
    if first.len() < 2 || row.cells[0].starts_with(['+', '-']) || !are_evenly_spaced(&first) {
        return false;
    }
    let counts_up = row.texts().all(is_whole) && first[1] == first[0] + 1.0;
    let is_year = |number: &f64| cell::YEARS.contains(number);
    let is_long =
        below.len() >= 8 && 2 * below.iter().filter(|row| are_evenly_spaced(row)).count() < below.len();
    let ceiling = first[0].min(first[first.len() - 1]) / if is_long { 2.0 } else { 100.0 };
    let towers = below.len() >= 2 && below.iter().flatten().all(|number| number.abs() < ceiling);
    (counts_up && is_year(&first[0]) && !below.iter().flatten().any(is_year))
        || (first.len() >= 3 && (towers || (is_long && (first.len() >= 5 || (counts_up && first[0] == 0.0)))))
}

pub(super) fn are_evenly_spaced(numbers: &[f64]) -> bool {
    let [first, second, ..] = numbers else { return false };
    let step = second - first;
    numbers.array_windows().all(|[left, right]| (right - left - step).abs() < 0.01 * step.abs())
}

fn is_bare(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

fn is_whole(cell: &str) -> bool {
    cell.parse::<i64>().is_ok()
}
