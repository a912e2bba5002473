//! Telling the data of a table from what surrounds it: titles, comments, the header and an index.

use std::borrow::Cow;

use itertools::Itertools;

use super::cell::{self, is_missing, is_number};
use super::rows::{Row, Rows, is_comment, line, next_line, place};
use crate::io::fault::{Fault, Outcome, quoted};

/// How many rows decide the layout.
pub(super) const SAMPLE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Data,
    /// pandas' row names.
    Index,
    /// With no name and no values, as a separator at the end of each row leaves.
    Unused,
}

pub(super) struct Layout<'a> {
    /// Of the data columns.
    pub names: Option<Vec<String>>,
    /// Of every column in the file.
    pub roles: Vec<Role>,
    pub body: Rows<'a>,
}

impl<'a> Layout<'a> {
    pub fn of(rows: Rows<'a>) -> Outcome<Layout<'a>> {
        let sample = rows.sample(SAMPLE);
        let top = Top::of(rows.text, &sample);
        let (header, first) = match top.header()? {
            Some(index) => (Some(sample[index].clone()), index + 1),
            None => top.without_header(rows)?,
        };
        let Some(first_row) = sample.get(first) else {
            // A row that cannot be read ends a sample early, and is the better thing to report.
            let (mut rows, mut row) = (rows, Row::default());
            while rows.read(&mut row)? {}
            return Err(Fault::new("there are no rows of data", "check that the export finished"));
        };
        let body = &sample[first..];
        let width = match &header {
            Some(header) => header.cells.len(),
            None => most_usual(body.iter().rev().map(|row| row.cells.len())),
        };
        let (indent, extent) =
            (first_row.cells.iter().take_while(|cell| cell.is_empty()), first_row.extent());
        let margin = if body.len() > 1 { indent.count() } else { 0 };
        let role = |column| match header.as_ref().map(|header| cell_at(header, column).is_empty()) {
            Some(false) => Role::Data,
            // With no header to say that it has no name, a gap between values is a missing value.
            None if (margin..extent).contains(&column) => Role::Data,
            _ if width > 1 && column_of(body, column).all(str::is_empty) => Role::Unused,
            Some(true) if column == 0 && width > 1 => Role::Index,
            _ => Role::Data,
        };
        let roles = (0..width).map(role).collect_vec();
        let names = header.map(|header| {
            let named = header.cells.iter().zip(&roles).filter(|(_, role)| **role == Role::Data);
            named.map(|(cell, _)| cell::name(cell)).collect()
        });
        // Where a row can start with text, one that starts with `# ` may be data.
        let skips_comments = is_number(cell_at(first_row, 0));
        let position = if skips_comments { first_row.start } else { top.end_of_row_before(first, rows)? };
        Ok(Layout { names, roles, body: Rows { position, skips_comments, ..rows } })
    }
}

/// The first rows of a table.
struct Top<'a, 'b> {
    text: &'a str,
    rows: &'b [Row<'a>],
    /// The usual extent of a row of data.
    width: usize,
    has_numbers: bool,
}

impl<'a, 'b> Top<'a, 'b> {
    fn of(text: &'a str, rows: &'b [Row<'a>]) -> Top<'a, 'b> {
        let has_numbers = rows.iter().any(has_number);
        let data = rows.iter().filter(|row| !has_numbers || has_number(row));
        Top { text, rows, width: most_usual(data.map(Row::extent)), has_numbers }
    }

    /// The index of the header: a row of names with only titles and notes above it.
    fn header(&self) -> Outcome<Option<usize>> {
        for (index, row) in self.rows.iter().enumerate() {
            if row.extent() == self.width && !self.is_title_apart(index) {
                if self.holds_names(index) {
                    return Ok(Some(index));
                }
                break;
            }
            let is_note = self.has_numbers && !is_number(cell_at(row, 0));
            if row.filled() > 1 && !is_note {
                break;
            }
        }
        // A header of another width than the data is a header still, and a row below it is at fault.
        let index = self.titles();
        if index == self.rows.len() {
            return Ok(None);
        }
        self.check_is_not_numbered(index)?;
        Ok(self.holds_names(index).then_some(index))
    }

    /// How many rows at the top are a lone cell of text, above a wider table.
    fn titles(&self) -> usize {
        self.rows.iter().take_while(|row| self.width > 1 && row.filled() == 1 && !has_number(row)).count()
    }

    /// Whether a row as wide as the table is a title: a blank line follows it, then names, then numbers.
    fn is_title_apart(&self, index: usize) -> bool {
        // In a lone column, the blank line may be written as `""`.
        let next = index + 1 + usize::from(self.rows.get(index + 1).is_some_and(|row| row.filled() == 0));
        let (title, Some([header, data, ..])) = (&self.rows[index], self.rows.get(next..)) else {
            return false;
        };
        let gap = |above: &Row, below: &Row| {
            let between = &self.text[above.start..below.start];
            line(between, between.len())
        };
        !has_number(title)
            && has_number(data)
            && gap(title, header) > gap(header, data)
            && self.holds_names(next)
    }

    fn holds_names(&self, index: usize) -> bool {
        let (row, below) = (&self.rows[index], &self.rows[index + 1..]);
        let is_value = |(column, cell): (usize, &Cow<str>)| {
            let values = || column_of(below, column);
            let is_lone_quantity =
                self.width == 1 && !cell::is_guarded(cell) && cell::are_quantities([&**cell]);
            is_missing(cell) || is_lone_quantity || (values().contains(&&**cell) && !values().any(is_number))
        };
        if !has_number(row) {
            return !row.cells.iter().enumerate().all(is_value);
        }
        // Names may be numbers only after the empty name of an index, which counts from 0 or holds text.
        let numbers = row.cells.iter().filter(|cell| is_number(cell)).map(|cell| &**cell);
        let index_column = || column_of(below, 0);
        cell_at(row, 0).is_empty()
            && !below.is_empty()
            && !index_column().any(str::is_empty)
            && (counts_from(0, numbers.clone())
                || (numbers.clone().all(|cell| cell.parse::<i64>().is_ok())
                    && (counts_from(0, index_column()) || !index_column().any(is_number))
                    && index_column().all_unique()))
    }

    /// Refuses a first row such as `0,1,2` or `2019,2020,2021` above unlike numbers: it may be names or data.
    fn check_is_not_numbered(&self, index: usize) -> Outcome<()> {
        let (row, below) = (&self.rows[index], &self.rows[index + 1..]);
        let columns = row.cells.iter().positions(|cell| is_number(cell)).collect_vec();
        let Some(&first) = columns.first() else { return Ok(()) };
        let cells = || columns.iter().map(|&column| cell_at(row, column));
        let under = || below.iter().flat_map(|row| columns.iter().map(|&column| cell_at(row, column)));
        let year = |cell: &str| cell.parse().ok().filter(|year| (1800..2200).contains(year));
        let are_positions = counts_from(0, cells()) && under().all(|cell| cell.parse::<i64>().is_err());
        let are_years = year(cell_at(row, first)).is_some_and(|start| counts_from(start, cells()))
            && under().all(|cell| year(cell).is_none());
        if columns.len() < 2 || below.is_empty() || !(are_positions || are_years) || self.holds_names(index) {
            return Ok(());
        }
        Err(Fault::new(
            format!("{}, ... could be the names of the columns or a row of data", cells().take(2).join(", ")),
            "start the line with `# ` if it is the header, or add a header above it",
        )
        .at(place(self.text, row.start, first)))
    }

    /// The header in a comment, as `numpy.savetxt` writes it, and the index of the first row of data.
    fn without_header(&self, rows: Rows<'a>) -> Outcome<(Option<Row<'a>>, usize)> {
        let first = self.titles();
        let Some(row) = self.rows.get(first) else { return Ok((None, first)) };
        let above = self.text[..row.start].trim_end();
        let last_line = above.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        if is_comment(&above[last_line..]) {
            let position = above.len() - above[last_line..].trim_start_matches('#').len();
            let header = Rows { text: above, position, ..rows }.sample(1).pop();
            return Ok((header.filter(|header| header.extent() == self.width), first));
        }
        let Some(title) = self.rows[..first].last() else { return Ok((None, first)) };
        let whole_line = self.text[row.start..next_line(self.text, row.start)].trim();
        if is_number(whole_line) {
            let cause =
                format!("{} could be one number under the name above, or several", quoted(whole_line));
            let help = "for one column, put `sep=;` on a first line; for several, give each a name";
            return Err(Fault::new(cause, help).at(place(self.text, row.start, 0)));
        }
        // Above a column of labels, a lone cell may be a row that lost its numbers.
        Ok((None, if is_number(cell_at(row, 0)) || cell_at(title, 0).is_empty() { first } else { first - 1 }))
    }

    /// Where the rows from `index` on start, with any comments between them and the header.
    fn end_of_row_before(&self, index: usize, rows: Rows<'a>) -> Outcome<usize> {
        let Some(before) = self.rows[..index].last() else { return Ok(self.rows[index].start) };
        let mut rows = Rows { position: before.start, ..rows };
        rows.read(&mut Row::default())?;
        Ok(rows.position)
    }
}

fn cell_at<'a>(row: &'a Row, column: usize) -> &'a str {
    row.cells.get(column).map_or("", |cell| cell)
}

fn column_of<'a>(rows: &'a [Row], column: usize) -> impl Iterator<Item = &'a str> {
    rows.iter().map(move |row| cell_at(row, column))
}

fn has_number(row: &Row) -> bool {
    row.cells.iter().any(|cell| is_number(cell))
}

fn counts_from<'a>(start: usize, cells: impl Iterator<Item = &'a str>) -> bool {
    cells.zip(start..).all(|(cell, count)| cell.parse() == Ok(count))
}

/// Of equally usual values, the last.
fn most_usual(values: impl Iterator<Item = usize> + Clone) -> usize {
    let counts = values.clone().counts();
    values.max_by_key(|value| counts[value]).unwrap_or(0)
}
