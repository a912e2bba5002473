//! Cutting text into rows of cells.
//!
//! The `csv` crate would let a quote that is never closed swallow the rows below it, and knows neither
//! runs of spaces as a separator nor a space before a quote.

use std::borrow::Cow;

use itertools::Itertools;

use crate::io::fault::{Fault, FileResult};
use crate::limits::MAX_COLUMNS;

/// As a separator, it stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';
/// The layout is told from so many rows or, if they are long, from at least four.
pub(super) const SAMPLE_ROWS: usize = 256;
pub(super) const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub(super) struct Row<'a> {
    /// Its offsets in the whole text.
    pub start: usize,
    pub end: usize,
    /// How many of its cells are in quotes.
    pub quoted: usize,
    /// Without their quotes and the spaces around them.
    pub cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    /// Past its end, a row is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|cell| &**cell)
    }

    /// How many cells hold something.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// How many cells there are up to the last that holds something.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub(super) fn column_of<'a>(rows: &'a [Row], column: usize) -> impl Iterator<Item = &'a str> + Clone {
    rows.iter().map(move |row| row.cell(column))
}

/// How many cells most rows have. Of equally usual counts, it is the last.
pub(super) fn usual_length<'a, 'b: 'a>(rows: impl Iterator<Item = &'a Row<'b>>) -> usize {
    let lengths = rows.map(|row| row.cells.len()).collect_vec();
    let counts = lengths.iter().counts();
    lengths.iter().copied().max_by_key(|length| counts[length]).unwrap_or(0)
}

/// The rows of `text` from `position` on.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub text: &'a str,
    pub position: usize,
    pub separator: u8,
    pub skips_comments: bool,
    /// Whether a row of bare separators counts.
    pub keeps_blank_rows: bool,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: u8) -> Rows<'a> {
        Rows { text, position: 0, separator, skips_comments: true, keeps_blank_rows: false }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// Reads the next row that is not blank into `row`, and says whether there was one.
    pub fn read(&mut self, row: &mut Row<'a>) -> FileResult<bool> {
        while self.position < self.text.len() {
            if self.skips_comments && is_comment(self.rest()) {
                self.position = next_line(self.text, self.position);
                continue;
            }
            (row.start, row.quoted) = (self.position, 0);
            row.cells.clear();
            while self.read_cell(row)? {
                if row.cells.len() == MAX_COLUMNS {
                    let cause = format!("the row is past the limit of {MAX_COLUMNS} cells");
                    let place = place(self.text, row.start, MAX_COLUMNS);
                    return Err(Fault::new(cause, "save it as .npy").at(place));
                }
            }
            row.end = self.position;
            // pandas writes the missing value of a lone column as `""`, which is no blank line.
            let keeps_blank = if row.cells.len() == 1 { row.quoted == 1 } else { self.keeps_blank_rows };
            if keeps_blank || row.extent() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first rows: enough to tell the layout by, and up to any that cannot be read.
    pub fn sample(mut self) -> Vec<Row<'a>> {
        let (end, mut rows, mut row) = (self.position + SAMPLE_BYTES, Vec::new(), Row::default());
        while rows.len() < SAMPLE_ROWS
            && (self.position < end || rows.len() < 4)
            && self.read(&mut row).unwrap_or(false)
        {
            rows.push(std::mem::take(&mut row));
        }
        // A row that is too long still shows its separator. Under another, it would pass for one label.
        rows.extend((row.cells.len() == MAX_COLUMNS).then_some(row));
        rows
    }

    /// Says whether the row goes on after this cell.
    #[inline]
    fn read_cell(&mut self, row: &mut Row<'a>) -> FileResult<bool> {
        let start = self.after_padding(self.position);
        let quoted = match self.text.as_bytes().get(start) {
            Some(b'"') => {
                self.quoted(start).map_err(|fault| fault.at(place(self.text, row.start, row.cells.len())))?
            }
            _ => None,
        };
        row.quoted += usize::from(quoted.is_some());
        let (cell, end) = quoted.unwrap_or_else(|| {
            let end = self.find(start, |byte| self.ends_cell(byte));
            (Cow::Borrowed(trimmed(&self.text[start..end])), end)
        });
        row.cells.push(cell);
        let next = if self.separator == SPACES { self.after_padding(end) } else { end };
        let goes_on = self.text.as_bytes().get(next).is_some_and(|&byte| !is_line_end(byte));
        self.position = next + usize::from(next < self.text.len() && !(goes_on && self.separator == SPACES));
        Ok(goes_on)
    }

    /// The cell whose quote is at `start`, and its end. `None` if the quotes are only part of its text.
    fn quoted(&self, start: usize) -> FileResult<Option<(Cow<'a, str>, usize)>> {
        let bytes = self.text.as_bytes();
        let unclosed =
            || Fault::new("a quote opens here and is not closed", "close it, or use the option `skip_lines`");
        let mut close = self.find(start + 1, |byte| byte == b'"');
        while bytes.get(close + 1) == Some(&b'"') {
            close = self.find(close + 2, |byte| byte == b'"');
        }
        if close == bytes.len() {
            return Err(unclosed());
        }
        let inside = &self.text[start + 1..close];
        let end = if self.separator == SPACES { close + 1 } else { self.after_padding(close + 1) };
        if bytes.get(end).is_some_and(|&byte| !self.ends_cell(byte)) {
            return if inside.bytes().any(is_line_end) { Err(unclosed()) } else { Ok(None) };
        }
        let cell = trimmed(inside);
        let cell = if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() };
        Ok(Some((cell, end)))
    }

    #[inline]
    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || is_line_end(byte) || (byte == b'\t' && self.separator == SPACES)
    }

    #[inline]
    fn after_padding(&self, from: usize) -> usize {
        self.find(from, |byte| byte != b' ' && (byte != b'\t' || self.separator == b'\t'))
    }

    #[inline]
    fn find(&self, from: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
        let bytes = self.text.as_bytes();
        bytes[from..].iter().position(|&byte| is_wanted(byte)).map_or(bytes.len(), |offset| from + offset)
    }
}

/// Without spaces at either end, nor the marks that joined files and fixed-width exports leave.
#[inline]
pub(super) fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => cell,
        _ => cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}')),
    }
}

#[inline]
fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// `#N/A` and `#ff0000` are cells, so a comment has a space after its `#`.
#[inline]
pub(super) fn is_comment(line: &str) -> bool {
    line.starts_with('#')
        && line.trim_start_matches('#').bytes().next().is_none_or(|b| b == b' ' || is_line_end(b))
}

/// The offset just past the first line end from `position` on.
pub(super) fn next_line(text: &str, position: usize) -> usize {
    let end = text.as_bytes()[position..].iter().position(|&byte| is_line_end(byte));
    end.map_or(text.len(), |end| position + end + 1)
}

/// The line of an offset, counted from 1 as an editor would.
pub(super) fn line(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    let ends_line =
        |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    1 + (0..offset).filter(ends_line).count()
}

/// The option that leaves out the line of an offset.
#[cold]
pub(super) fn skipping(text: &str, offset: usize) -> String {
    format!("`skip_lines({0}..={0})`", line(text, offset))
}

#[cold]
pub(super) fn place(text: &str, offset: usize, column: usize) -> String {
    format!("line {}, column {}", line(text, offset), column + 1)
}
