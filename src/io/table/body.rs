//! Reading the rows of data, in parts that threads can share.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cell::Notation;
use super::layout::{Layout, Role};
use super::rows::{Row, Rows, next_line, place};
use crate::cpu::Element;
use crate::io::fault::{Fault, Outcome, quoted};
use crate::io::values::{ALWAYS_EXACT, from_float, from_integer};

const PART_BYTES: usize = 1 << 20;

/// Some rows that follow each other.
pub(super) struct Part<'a, T> {
    /// Row-major, with 0 in the place of text.
    pub numbers: Vec<T>,
    pub columns: Vec<Seen<'a>>,
}

/// What one column of a part holds. Places are the offsets of rows.
#[derive(Default)]
pub(super) struct Seen<'a> {
    pub first_number: Option<usize>,
    /// Each text with its first place, in the order of these places.
    pub texts: Vec<(Cow<'a, str>, usize)>,
    /// For each cell of text, its index in `texts`.
    pub codes: Vec<usize>,
    indices: FxHashMap<Cow<'a, str>, usize>,
}

impl<'a> Seen<'a> {
    fn add_text(&mut self, cell: Cow<'a, str>, place: usize) {
        let index = *self.indices.entry(cell).or_insert_with_key(|cell| {
            self.texts.push((cell.clone(), place));
            self.texts.len() - 1
        });
        self.codes.push(index);
    }
}

pub(super) fn read<'a, T: Element>(layout: &Layout<'a>) -> Outcome<Vec<Part<'a, T>>> {
    let (body, notation) = (layout.body, Notation::of(layout.body));
    // Each part keeps something for every column, so a wide table has longer parts.
    let part_bytes = PART_BYTES.max(layout.roles.len() << 10);
    let (mut parts, mut position) = (Vec::new(), body.position);
    while position < body.text.len() {
        let end = next_line(body.text, (position + part_bytes).min(body.text.len()));
        parts.push(Rows { text: &body.text[..end], position, ..body });
        position = end;
    }
    let read_part = |rows| read_part(rows, &layout.roles, notation);
    // A cut inside a quoted cell leaves the part before it with an open quote. So if any part fails, the
    // whole is read as one, which also makes the fault reported the first.
    let shared = (parts.len() > 1).then(|| parts.into_par_iter().map(|rows| read_part(rows).ok()).collect());
    shared.flatten().map_or_else(|| Ok(vec![read_part(body)?]), Ok)
}

fn read_part<'a, T: Element>(mut rows: Rows<'a>, roles: &[Role], notation: Notation) -> Outcome<Part<'a, T>> {
    let columns = roles.iter().filter(|role| **role == Role::Data).map(|_| Seen::default()).collect();
    let (mut part, mut row, text) = (Part { numbers: Vec::new(), columns }, Row::default(), rows.text);
    let width = roles.iter().rposition(|role| *role != Role::Unused).map_or(0, |last| last + 1);
    while rows.read(&mut row)? {
        let start = row.start;
        let at = |column| move |fault: Fault| fault.at(place(text, start, column));
        if row.cells.len() < width {
            return Err(at(row.cells.len())(ragged("few", row.cells.len(), width)));
        }
        part.numbers.try_reserve(width).map_err(|_| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        let (mut columns, extent) = (part.columns.iter_mut(), row.extent());
        for (column, cell) in row.cells.iter_mut().enumerate() {
            match roles.get(column).unwrap_or(&Role::Unused) {
                Role::Data if cell.is_empty() => return Err(at(column)(empty())),
                Role::Data => {
                    let seen = columns.next().expect("each data column has one");
                    part.numbers.push(match notation.parse(cell) {
                        Some(value) => {
                            seen.first_number.get_or_insert(start);
                            number(cell, value, notation).map_err(at(column))?
                        }
                        None => {
                            seen.add_text(std::mem::take(cell), start);
                            T::default()
                        }
                    });
                }
                Role::Unused if !cell.is_empty() && column < width => return Err(at(column)(unnamed(cell))),
                Role::Unused if !cell.is_empty() => return Err(at(column)(ragged("many", extent, width))),
                Role::Unused | Role::Index => {}
            }
        }
    }
    Ok(part)
}

/// `value`, unless parsing it as a float has rounded an integer or overflowed.
#[inline]
fn number<T: Element>(cell: &str, value: f64, notation: Notation) -> Outcome<T> {
    if value.abs() <= ALWAYS_EXACT as f64 {
        return from_float(value);
    }
    if let Some(whole) = notation.plain(cell).and_then(|plain| plain.parse::<i128>().ok()) {
        return from_integer(whole);
    }
    if value.is_infinite() && cell.contains(|c: char| c.is_ascii_digit()) {
        return Err(Fault::new(
            format!("{} is too large for any float", quoted(cell)),
            "scale the column down",
        ));
    }
    from_float(value)
}

fn ragged(amount: &str, found: usize, width: usize) -> Fault {
    Fault::new(
        format!("the row has too {amount} cells: {found}, where the table has {width}"),
        "give each row a cell for each column, put quotes around text that holds the separator, and remove notes",
    )
}

fn empty() -> Fault {
    Fault::new(
        "the cell is empty",
        "fill it in, write `nan` for a number that is not known, or remove the row if it holds units or totals",
    )
}

fn unnamed(cell: &str) -> Fault {
    Fault::new(
        format!("{} is in a column that is empty above it", quoted(cell)),
        "fill the column, or clear it",
    )
}
