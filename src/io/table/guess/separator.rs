//! Telling which character separates a table's cells.

use std::borrow::Cow;

use itertools::Itertools;

use crate::io::fault::{Fault, FileResult};
use crate::io::table::cell::is_number;
use crate::io::table::dates::is_date;
use crate::io::table::rows::{Row, Rows, SPACES, next_line};

/// In order of preference, where several explain the text equally well.
const MARKS: [u8; 4] = *b"\t;,|";

pub(super) fn checked(separator: char) -> FileResult<u8> {
    if separator.is_ascii() && !"\"\r\n".contains(separator) {
        return Ok(separator as u8);
    }
    let help = "give the option `separator` an ASCII character that is no quote or line end";
    Err(Fault::new(format!("{separator:?} cannot separate cells"), help))
}

/// The rows of `text`, cut by the separator that is given, that a first line such as `sep=;` names, or that fits best.
pub(super) fn rows(text: &str, given: Option<u8>) -> Rows<'_> {
    // A table copied from Markdown keeps its fences.
    let (text, start) = match text.trim_end().strip_suffix("\n```") {
        Some(fenced) if text.starts_with("```") => (fenced, next_line(fenced, 0)),
        _ => (text, 0),
    };
    let cut_by = |separator| Rows { position: start, ..Rows::new(text, separator) };
    let second_line = next_line(text, 0);
    if let [b's', b'e', b'p', b'=', separator] =
        *text[..second_line].trim_matches(['\r', '\n', '"']).as_bytes()
    {
        return Rows { position: second_line, ..cut_by(given.unwrap_or(separator)) };
    }
    if let Some(separator) = given {
        return cut_by(separator);
    }
    let fit = |separator| Some((separator, Fit::of(text, &cut_by(separator).sample())?));
    let (mut marks, spaces) = (MARKS.into_iter().rev().filter_map(fit).collect_vec(), fit(SPACES));
    // A lone column of dates has spaces inside its cells.
    let spaces = spaces.filter(|_| !text.trim_end().rsplit(['\n', '\r']).next().is_some_and(is_date));
    // Where one separator explains every quote, another that leaves half a pair has cut inside them.
    if marks.iter().chain(&spaces).any(|(_, fit)| fit.stray_quotes.is_empty()) {
        marks.retain(|(_, fit)| fit.stray_quotes.iter().all(|count| count % 2 == 0));
    }
    cut_by(match (marks.into_iter().max_by_key(|(_, fit)| (fit.digits, fit.cut_rows)), spaces) {
        // In `1,5 2,5` the commas are decimal.
        (Some((b',', commas)), Some((_, spaces))) if commas.numeric_rows == 0 && spaces.numeric_rows > 0 => {
            SPACES
        }
        // Aligned numbers may have a tab before their last column.
        (Some((b'\t', tabs)), Some((_, spaces))) if tabs.digits == 0 && spaces.is_grid_of_numbers => SPACES,
        (Some((mark, _)), _) => mark,
        // Without numbers or quotes, spaces are more likely part of a label.
        (None, Some((_, spaces))) if spaces.digits > 0 || spaces.starts_quoted => SPACES,
        (None, _) => b',',
    })
}

/// How much of a sample a separator explains.
struct Fit {
    cut_rows: usize,
    numeric_rows: usize,
    /// How many digits lie in cells that are numbers, counting at least one for each, as `nan` has none.
    digits: usize,
    /// For each cell that has quotes which do not enclose it, how many.
    stray_quotes: Vec<usize>,
    /// Every row has as many cells, and most of them are numbers.
    is_grid_of_numbers: bool,
    /// Every row starts with a quote.
    starts_quoted: bool,
}

impl Fit {
    /// `None` unless the separator cuts most rows or, under a long preamble, the last ones.
    fn of(text: &str, sample: &[Row]) -> Option<Fit> {
        let is_cut = |row: &&Row| row.cells.len() > 1;
        let cut = || sample.iter().filter(is_cut);
        let cut_rows = cut().count();
        let is_usual = 2 * cut_rows >= sample.len() || sample.iter().rev().take(2).all(|row| is_cut(&row));
        let numbers = cut().flat_map(|row| &row.cells).filter(|cell| is_number(cell));
        // A cell that had escaped quotes is owned.
        let unescaped =
            sample.iter().flat_map(|row| &row.cells).filter(|cell| matches!(cell, Cow::Borrowed(_)));
        (cut_rows > 0 && is_usual).then(|| Fit {
            cut_rows,
            stray_quotes: unescaped
                .map(|cell| cell.matches('"').count())
                .filter(|&count| count > 0)
                .collect(),
            is_grid_of_numbers: sample.iter().map(|row| row.cells.len()).all_equal()
                && 2 * numbers.clone().count() > sample.len() * sample[0].cells.len(),
            starts_quoted: sample.iter().all(|row| text[row.start..].starts_with('"')),
            numeric_rows: cut().filter(|row| row.cells.iter().all(|c| c.is_empty() || is_number(c))).count(),
            digits: numbers.map(|cell| cell.bytes().filter(u8::is_ascii_digit).count().max(1)).sum(),
        })
    }
}
