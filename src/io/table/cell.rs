//! What a cell stands for: a number as some country writes it, or text.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use Notation::{Comma, Point, Strict, Unsettled};

/// Marks between groups of three digits that no country uses as a decimal mark.
const GROUPING_MARKS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];
const MISSING: [&str; 20] = [
    "", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaT", "NULL", "null", "Null", "\\N", "None",
    "missing", "?", "-", "--", ".", "..",
];
/// The numbers that may be years when they head a column.
pub(super) const YEARS: Range<f64> = 1800.0..2200.0;

/// How one table writes its numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    /// Only as Rust does.
    Strict,
    /// A decimal point, and perhaps commas between thousands.
    Point,
    /// A decimal comma, and perhaps points between thousands.
    Comma,
    /// Either, so that a cell with one of those marks is no number yet.
    Unsettled,
}

impl Notation {
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        let as_written = if matches!(self, Strict | Point) { cell.parse().ok() } else { None };
        as_written.or_else(|| self.parse_common(cell)).or_else(|| self.parse_rare(cell))
    }

    fn parse_common(self, cell: &str) -> Option<f64> {
        self.plain(cell)?.parse().ok()
    }

    /// Fortran's `1.0D+00`, or a dash for a minus. `1D2` is more likely a code.
    fn parse_rare(self, cell: &str) -> Option<f64> {
        let is_rare = cell.starts_with('–') || (cell.contains(['D', 'd']) && cell.contains(['.', ',', '+']));
        let respelled = || cell.replace(['D', 'd'], "e").replacen('–', "-", 1);
        (is_rare && self != Strict).then(|| self.parse_common(&respelled()))?
    }

    /// The cell as Rust would spell its number, unless its digits are grouped amiss.
    pub fn plain(self, cell: &str) -> Option<Cow<'_, str>> {
        let (decimal, thousands) = match self {
            Strict => return Some(cell.into()),
            Unsettled if cell.contains(['.', ',']) => return None,
            Point | Unsettled => ('.', ','),
            Comma => (',', '.'),
        };
        let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
            return Some(cell.into());
        }
        let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
        let groups = whole.split(|c| GROUPING_MARKS.contains(&c) || c == thousands);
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
        plain.extend(fraction.chars().map(|c| if c == decimal { '.' } else { c }));
        Some(plain.into())
    }
}

/// The number like `-12.5` that `bytes` start with, and its length, if it has at most 15 digits.
/// Those digits and their power of ten are exact, so the one division rounds as `parse` does.
#[inline]
pub(super) fn short_decimal(bytes: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let (signs, mut digits) = (usize::from(*bytes.first()? == b'-'), 0_i64);
    let mut end_of_digits = |mut at: usize| {
        while let Some(digit @ 0..=9) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')) {
            (digits, at) = (digits.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
        }
        at
    };
    let point = end_of_digits(signs);
    let end = if bytes.get(point) == Some(&b'.') { end_of_digits(point + 1) } else { point };
    let places = end.saturating_sub(point + 1);
    // Signs come at random, so a branch on them would often be mispredicted.
    let signed = |size: f64| f64::from_bits(size.to_bits() | (signs as u64) << 63);
    (1..=15).contains(&(point - signs + places)).then(|| (signed(digits as f64 / POWERS[places]), end))
}

/// Its number in some notation.
pub(super) fn value(cell: &str) -> Option<f64> {
    Point.parse(cell).or_else(|| Comma.parse(cell))
}

pub(super) fn is_number(cell: &str) -> bool {
    value(cell).is_some()
}

/// Whether it is a run of digits that no float holds exactly.
pub(super) fn is_long_integer(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '+']).trim_start_matches('0');
    digits.len() > 15
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && digits.parse::<f64>().is_ok_and(|rounded| format!("{rounded:.0}") != digits)
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.contains(&cell)
}

/// What stands before the digits, the digits, and what stands after them.
fn around_digits(cell: &str) -> Option<(&str, &str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (first, last) = (cell.find(is_digit)?, cell.rfind(is_digit)?);
    let digits = &cell[first..=last];
    Point.parse_common(digits).or_else(|| Comma.parse_common(digits))?;
    Some((&cell[..first], digits, &cell[last + 1..]))
}

/// What stands before and after the number in `$5` or `1.5 kg`, unless dropping it would change the number's sign.
pub(super) fn unit(cell: &str) -> Option<(&str, &str)> {
    let (before, _, after) = around_digits(cell)?;
    let before = before.trim_end_matches(['.', ',']).trim_end_matches(['-', '−', '–', '+']);
    let is_signed = |mark: &str| mark.contains(['-', '−', '–', '(', '<', '>']);
    (!is_signed(before) && !is_signed(after)).then_some((before, after))
}

/// Whether these are quantities such as `$5`, `12%` or `1.5 kg`, whose codes as labels would be nonsense.
pub(super) fn are_quantities<'a>(cells: impl IntoIterator<Item = &'a str>) -> bool {
    let (mut has_unit, mut has_fraction) = (false, false);
    for cell in cells {
        let Some((before, digits, after)) = around_digits(cell) else { return false };
        if before.contains(|c: char| c.is_alphabetic() || "#<>".contains(c)) {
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
/// Saved files depend on this staying as it is.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || Point.parse_common(text).or_else(|| Comma.parse_common(text)).is_some()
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

/// Whether apostrophes in these cells are their own, as in `'38` beside `1919`: most that need one have none.
pub(super) fn has_own_apostrophes<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let guarded = cells.clone().filter(|cell| is_guarded(cell)).count();
    guarded > 0 && cells.filter(|cell| needs_guard(cell)).count() > 2 * guarded
}

/// The name that a cell of text stands for.
pub(super) fn name(cell: &str) -> String {
    composed(&cell[usize::from(is_guarded(cell))..])
}

/// Makes an accent or a line end the same however it was typed.
pub(super) fn composed(text: &str) -> String {
    if text.is_ascii() && !text.contains('\r') {
        return text.to_owned();
    }
    text.replace("\r\n", "\n").replace('\r', "\n").nfc().collect()
}
