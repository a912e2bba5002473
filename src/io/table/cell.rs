//! What a cell stands for: a number as some country writes it, or text.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::rows::{Row, Rows};

/// Marks between groups of three digits that no country uses as a decimal mark.
const GROUPING_MARKS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];
const MISSING: [&str; 12] =
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "missing", "?", "-"];

/// How one table writes its numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Notation {
    decimal: char,
    /// The other of point and comma, once some cell has shown that it is not the decimal mark.
    thousands: Option<char>,
}

const POINT: Notation = Notation { decimal: '.', thousands: Some(',') };
const COMMA: Notation = Notation { decimal: ',', thousands: Some('.') };

impl Notation {
    /// Goes by the first number that can be read in only one way, as `1,5` and `0.125` can and `1,250` cannot.
    pub fn of(mut rows: Rows) -> Notation {
        let may_hold_commas = rows.rest().contains(if rows.separator == b',' { '"' } else { ',' });
        let (mut row, mut has_commas) = (Row::default(), false);
        while may_hold_commas && rows.read(&mut row).unwrap_or(false) {
            for cell in row.cells.iter().filter(|cell| cell.contains(['.', ','])) {
                match (POINT.parse(cell), COMMA.parse(cell)) {
                    (Some(_), None) => return POINT,
                    (None, Some(_)) => return COMMA,
                    (either, _) => has_commas |= either.is_some() && cell.contains(','),
                }
            }
        }
        // Spreadsheets choose the semicolon because the comma is the decimal mark.
        Notation { decimal: if has_commas && rows.separator == b';' { ',' } else { '.' }, thousands: None }
    }

    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        let as_written = if self.decimal == '.' { cell.parse().ok() } else { None };
        as_written.or_else(|| self.plain(cell)?.parse().ok())
    }

    /// The cell as Rust would spell its number, unless its digits are grouped amiss.
    pub fn plain(self, cell: &str) -> Option<Cow<'_, str>> {
        let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
            return Some(cell.into());
        }
        let (whole, fraction) = unsigned.split_at(unsigned.find(self.decimal).unwrap_or(unsigned.len()));
        let groups = whole.split(|c| GROUPING_MARKS.contains(&c) || Some(c) == self.thousands);
        let mut plain = String::with_capacity(cell.len());
        plain.extend(cell.starts_with(['-', '−']).then_some('-'));
        for (index, group) in groups.enumerate() {
            let fits = match index {
                0 => {
                    group.len() == whole.len() || ((1..=3).contains(&group.len()) && !group.starts_with('0'))
                }
                _ => group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()),
            };
            if !fits || group.contains('.') {
                return None;
            }
            plain += group;
        }
        plain.extend(fraction.chars().map(|c| if c == self.decimal { '.' } else { c }));
        Some(plain.into())
    }
}

/// Whether it is a number in some notation.
pub(super) fn is_number(cell: &str) -> bool {
    POINT.parse(cell).or_else(|| COMMA.parse(cell)).is_some()
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.contains(&cell)
}

/// Whether these are quantities such as `$5`, `12%` or `1.5 kg`, whose codes as labels would be nonsense.
pub(super) fn are_quantities<'a>(cells: impl IntoIterator<Item = &'a str>) -> bool {
    let (mut has_unit, mut has_fraction) = (false, false);
    for cell in cells {
        let is_digit = |c: char| c.is_ascii_digit();
        let (Some(first), Some(last)) = (cell.find(is_digit), cell.rfind(is_digit)) else { return false };
        let (before, digits, after) = (&cell[..first], &cell[first..=last], &cell[last + 1..]);
        if !is_number(digits) || before.contains(|c: char| c.is_alphabetic() || "#<>".contains(c)) {
            return false;
        }
        has_unit |= after.contains(char::is_alphabetic);
        has_fraction |= digits.contains(['.', ',']);
    }
    // `1st` and `3B` are fair labels.
    has_fraction || !has_unit
}

/// What is left of a label without the ways in which typing it may slip: case, width and a full stop.
pub(super) fn gist(label: &str) -> String {
    label.nfkc().collect::<String>().trim_end_matches('.').to_lowercase()
}

/// Whether a spreadsheet would run the text as a formula, or a reader would take it for a number.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || is_number(text)
        || are_quantities([text])
}

/// Text as it is written: in quotes, and after an apostrophe if it would not stay text.
pub(super) fn guarded(text: &str) -> String {
    let guard = if needs_guard(text) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// Whether the cell is text that `guarded` marked as such.
pub(super) fn is_guarded(cell: &str) -> bool {
    cell.starts_with('\'') && needs_guard(cell)
}

/// The name that a cell of text stands for.
pub(super) fn name(cell: &str) -> String {
    composed(&cell[usize::from(is_guarded(cell))..])
}

/// Makes an accent or a line end the same however it was typed.
pub(super) fn composed(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").nfc().collect()
}
