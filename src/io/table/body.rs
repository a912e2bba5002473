//! Reading the rows of data, in parts that threads can share.

use std::borrow::Cow;
use std::io::{Error, ErrorKind};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cell::{Notation, is_long_integer, short_decimal};
use super::options::TableOptions;
use super::rows::{Row, Rows, next_line, place, skipping};
use crate::cpu::Element;
use crate::io::fault::{Fault, FileResult, quoted};
use crate::io::values::{ALWAYS_EXACT, from_float, from_integer};
use crate::ir::DType;

const PART_BYTES: usize = 1 << 20;

/// What becomes of one column of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Its cells are numbers where they can be, and text otherwise.
    Data,
    Text,
    LeftOut,
    /// It must be empty, as the one that a separator at the end of each row leaves is.
    Unused,
}

/// Some rows that follow each other. Places are the offsets of rows.
pub(super) struct Part<'a, T> {
    /// Row-major, with NaN in the place of text, or 0 if the type has none.
    pub numbers: Vec<T>,
    pub columns: Vec<Seen<'a>>,
    pub last_place: Option<usize>,
}

/// What one column of a part holds.
#[derive(Default)]
pub(super) struct Seen<'a> {
    pub has_numbers: bool,
    /// In the order of their places. A missing value is the empty text, or its mark.
    pub texts: Vec<Text<'a>>,
    /// For each cell of text, its index in `texts`.
    pub codes: Vec<usize>,
    indices: FxHashMap<Cow<'a, str>, usize>,
}

/// One text of a column, with its first place and how often it comes.
#[derive(Clone)]
pub(super) struct Text<'a> {
    pub cell: Cow<'a, str>,
    pub place: usize,
    pub count: usize,
}

impl<'a> Seen<'a> {
    fn add_text(&mut self, cell: Cow<'a, str>, place: usize) {
        let index = *self.indices.entry(cell).or_insert_with_key(|cell| {
            self.texts.push(Text { cell: cell.clone(), place, count: 0 });
            self.texts.len() - 1
        });
        self.texts[index].count += 1;
        self.codes.push(index);
    }
}

pub(super) fn read<'a, T: Element>(
    body: Rows<'a>,
    roles: &[Role],
    notation: Notation,
    options: &TableOptions,
) -> FileResult<Vec<Part<'a, T>>> {
    // Each part keeps something for every column, so a wide table has longer parts.
    let part_bytes = PART_BYTES.max(roles.len() << 10);
    let (mut parts, mut position) = (Vec::new(), body.position);
    while position < body.text.len() {
        let end = next_line(body.text, (position + part_bytes).min(body.text.len()));
        parts.push(Rows { text: &body.text[..end], position, ..body });
        position = end;
    }
    let read_part = |rows| read_part(rows, roles, notation, options);
    // A cut inside a quoted cell leaves the part before it with an open quote. So if any part fails, the
    // whole is read as one, which also makes the fault reported the first.
    let shared = (parts.len() > 1).then(|| parts.into_par_iter().map(|rows| read_part(rows).ok()).collect());
    shared.flatten().map_or_else(|| Ok(vec![read_part(body)?]), Ok)
}

fn read_part<'a, T: Element>(
    mut rows: Rows<'a>,
    roles: &[Role],
    notation: Notation,
    options: &TableOptions,
) -> FileResult<Part<'a, T>> {
    let kept = roles.iter().filter(|role| matches!(role, Role::Data | Role::Text));
    let mut part =
        Part { numbers: Vec::new(), columns: kept.map(|_| Seen::default()).collect(), last_place: None };
    let (mut row, text, gap) = (Row::default(), rows.text, from_float(f64::NAN).unwrap_or_default());
    let width = roles.iter().rposition(|role| *role != Role::Unused).map_or(0, |last| last + 1);
    let missing_numbers = Vec::from_iter(options.missing.iter().filter_map(|mark| notation.parse(mark)));
    let is_marked = |cell: &str| {
        options.missing.iter().any(|mark| mark == cell)
            || (!missing_numbers.is_empty()
                && notation.parse(cell).is_some_and(|x| missing_numbers.contains(&x)))
    };
    let may_be_plain = roles.iter().all(|role| *role == Role::Data)
        && matches!(notation, Notation::Point | Notation::Strict)
        && b",;|\t ".contains(&rows.separator)
        && options.missing.is_empty();
    loop {
        if may_be_plain {
            part.read_plain_rows(&mut rows)?;
        }
        if !rows.read(&mut row)? {
            return Ok(part);
        }
        let start = *part.last_place.insert(row.start);
        let at = |column| move |fault: Fault| fault.at(place(text, start, column));
        let ragged = |amount, found, remedy| {
            let cause = format!("the row has too {amount} cells: {found}, where the table has {width}");
            Fault::new(cause, format!("use the option {}, `separator` or {remedy}", skipping(text, start)))
        };
        if row.cells.len() < width {
            if !options.pads_short_rows {
                return Err(at(row.cells.len())(ragged("few", row.cells.len(), "`pad_short_rows`")));
            }
            row.cells.resize(width, "".into());
        }
        part.make_room_for_row()?;
        let (mut columns, extent) = (part.columns.iter_mut(), row.extent());
        for (column, cell) in row.cells.iter_mut().enumerate() {
            match roles.get(column).unwrap_or(&Role::Unused) {
                role @ (Role::Data | Role::Text) => {
                    let seen = columns.next().expect("each column that is kept has one");
                    if !options.missing.is_empty() && is_marked(cell) {
                        *cell = "".into();
                    }
                    let value = if *role == Role::Data { notation.parse(cell) } else { None };
                    match value.filter(|&value| !is_identifier::<T>(cell, value)) {
                        Some(value) => {
                            seen.has_numbers = true;
                            part.numbers.push(number(cell, value, notation).map_err(at(column))?);
                        }
                        None => {
                            seen.add_text(std::mem::take(cell), start);
                            part.numbers.push(gap);
                        }
                    }
                }
                Role::Unused if !cell.is_empty() && column < roles.len() => {
                    let cause =
                        format!("{} is in a column that has no name, and is empty above", quoted(cell));
                    let help = "say which to keep, with the option `columns`";
                    return Err(at(column)(Fault::new(cause, help)));
                }
                Role::Unused if !cell.is_empty() => {
                    let remedy =
                        "`index(true)` if each row starts with its name; quote text that holds the separator";
                    return Err(at(column)(ragged("many", extent, remedy)));
                }
                Role::Unused | Role::LeftOut => {}
            }
        }
    }
}

impl<T: Element> Part<'_, T> {
    fn make_room_for_row(&mut self) -> FileResult<()> {
        Ok(self.numbers.try_reserve(self.columns.len()).map_err(|_| Error::from(ErrorKind::OutOfMemory))?)
    }

    /// A faster way through the next rows that hold only short decimals, which needs no cells.
    fn read_plain_rows(&mut self, rows: &mut Rows) -> FileResult<()> {
        let (start, width) = (rows.position, self.columns.len());
        loop {
            self.make_room_for_row()?;
            let before = self.numbers.len();
            let Some(end) = plain_row(rows, width, &mut self.numbers) else {
                self.numbers.truncate(before);
                break;
            };
            (self.last_place, rows.position) = (Some(rows.position), end);
        }
        if rows.position > start {
            self.columns.iter_mut().for_each(|seen| seen.has_numbers = true);
        }
        Ok(())
    }
}

/// Adds the numbers of the next row, and gives its end. `None` as soon as anything else is met.
#[inline]
fn plain_row<T: Element>(rows: &Rows, width: usize, numbers: &mut Vec<T>) -> Option<usize> {
    let (bytes, mut at) = (rows.text.as_bytes(), rows.position);
    for left in (0..width).rev() {
        let is_exact =
            |(value, _): &(f64, usize)| T::DTYPE == DType::F64 || value.abs() <= ALWAYS_EXACT as f64;
        let (value, len) = short_decimal(&bytes[at..]).filter(is_exact)?;
        numbers.push(from_float(value).ok()?);
        at += len
            + match bytes[at + len..] {
                [next, ..] if left > 0 => (next == rows.separator).then_some(1)?,
                [b'\n', ..] => 1,
                [b'\r', b'\n', ..] => 2,
                _ => return None,
            };
    }
    Some(at)
}

#[inline]
fn is_identifier<T: Element>(cell: &str, value: f64) -> bool {
    value.abs() > ALWAYS_EXACT as f64
        && is_long_integer(cell)
        && !(T::DTYPE == DType::I64 && cell.parse::<i64>().is_ok())
}

/// `value`, unless parsing it as a float has rounded an integer or overflowed.
#[inline]
pub(super) fn number<T: Element>(cell: &str, value: f64, notation: Notation) -> FileResult<T> {
    if value.abs() <= ALWAYS_EXACT as f64 && !T::DTYPE.is_half() {
        return from_float(value);
    }
    if let Some(whole) = notation.plain(cell).and_then(|plain| plain.parse::<i128>().ok()) {
        return from_integer(whole);
    }
    if value.is_infinite() && cell.contains(|c: char| c.is_ascii_digit()) {
        let help = "if the column holds codes, use the option `kind` with `ColumnKind::Labels`";
        return Err(Fault::new(format!("{} is too large for any float", quoted(cell)), help));
    }
    from_float(value)
}
