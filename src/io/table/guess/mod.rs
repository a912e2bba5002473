//! Every guess about a table. Each one stands in for an option that was not given, and asks for it when in doubt.

mod header;
mod kind;
mod separator;
mod totals;

use itertools::Itertools;

pub(super) use kind::{check_spellings, holds_labels};
pub(super) use totals::check_for_totals;

use super::body::Role;
use super::cell::{self, Notation, is_number};
use super::options::TableOptions;
use super::rows::{Row, Rows, column_of, place, skipping, usual_length};
use super::saved;
use super::sheet::Sheet;
use crate::io::fault::{Fault, FileResult};

pub(super) fn sheet<'a>(text: &'a str, options: &TableOptions) -> FileResult<Sheet<'a>> {
    let separator = options.separator.map(separator::checked).transpose()?;
    let saved = saved::recognise(text, separator).filter(|(_, sample)| !saved::starts_like_names(sample));
    let is_saved = saved.is_some();
    let (rows, mut sample) = saved.unwrap_or_else(|| {
        let rows = separator::rows(text, separator);
        (rows, rows.sample())
    });
    let (mut header, first) = match options.header {
        Some(false) => (None, 0),
        _ if !is_saved => header::find(rows, &sample, options)?,
        None if !saved::has_header(&sample) => (None, 0),
        _ => (Some(sample[0].clone()), 1),
    };
    if first >= sample.len() {
        // A row that cannot be read ends a sample early, and is the better thing to report.
        let (mut rows, mut row) = (rows, Row::default());
        while rows.read(&mut row)? {}
        let help = "check that the export finished; if its one row is data, use the option `header(false)`";
        return Err(Fault::new("there are no rows of data", help));
    }
    let first_rows = sample.split_off(first);
    let body = body(rows, sample.last(), &first_rows[0], options)?;

    let mut index = options.index;
    if let Some(header) = &mut header
        && header::lacks_name_of_index(header, &first_rows, rows, options)
    {
        header.cells.insert(0, "".into());
        index.get_or_insert(true);
    }
    let mut roles = roles(header.as_ref(), &first_rows, is_saved);
    let is_unnamed = header.as_ref().is_some_and(|header| header.cell(0).is_empty() && roles.len() > 1);
    let may_be_index = is_unnamed && roles[0] == Role::Data && options.columns.is_none();
    if index.map_or_else(|| Ok(may_be_index && is_index(text, &first_rows)?), FileResult::Ok)? {
        roles[0] = Role::LeftOut;
    }
    let notation = match options.decimal_mark {
        Some('.') => Notation::Point,
        Some(',') => Notation::Comma,
        Some(mark) => {
            return Err(Fault::new(format!("{mark:?} is no decimal mark"), "give `decimal_mark` '.' or ','"));
        }
        None if is_saved => Notation::Strict,
        None => notation(body, &first_rows),
    };
    let names = header.map(|header| header.texts().map(cell::name).collect());
    Ok(Sheet { names, roles, notation, body, first_rows, is_saved })
}

/// The rows from `first` on, with any comments and blank rows between it and the row `above`.
fn body<'a>(
    rows: Rows<'a>,
    above: Option<&Row>,
    first: &Row,
    options: &TableOptions,
) -> FileResult<Rows<'a>> {
    // Where a row can start with text, one that starts with `# ` may be data.
    let skips_comments = is_number(first.cell(0));
    let position = above.map_or(if skips_comments { rows.position } else { first.start }, |above| above.end);
    let (body, mut row) = (Rows { position, skips_comments, keeps_blank_rows: true, ..rows }, Row::default());
    // Spreadsheets leave blank rows anywhere, but a series that starts late has them just below its header.
    { body }.read(&mut row)?;
    let is_below_names = above.is_some_and(|above| above.filled() > 1 || row.filled() > 0);
    if options.blank_rows.is_none()
        && is_below_names
        && row.texts().all(|cell| cell.trim_matches('-').is_empty())
    {
        let help =
            format!("use the option `blank_rows(true)` to keep it, or {}", skipping(rows.text, row.start));
        let help = if row.filled() == 0 { help + " or `blank_rows(false)`" } else { help };
        let fault = Fault::new("this row could be missing values, or a rule or gap below the header", help);
        return Err(fault.at(place(rows.text, row.start, 0)));
    }
    Ok(Rows { keeps_blank_rows: options.blank_rows == Some(true), ..body })
}

/// A column with no name and no values is a margin, unless there is no header and it lies between values.
fn roles(header: Option<&Row>, body: &[Row], is_saved: bool) -> Vec<Role> {
    let width = header.map_or_else(|| usual_length(body.iter().rev()), |header| header.cells.len());
    let is_empty = Vec::from_fn(width, |column| column_of(body, column).all(str::is_empty));
    let (left, right) =
        is_empty.iter().positions(|is_empty| !is_empty).minmax().into_option().unwrap_or_default();
    let is_margin = |column| match header {
        Some(header) => header.cell(column).is_empty(),
        None => column > right || (column < left && body.len() > 1),
    };
    let is_unused = |column| !is_saved && width > 1 && is_empty[column] && is_margin(column);
    Vec::from_fn(width, |column| if is_unused(column) { Role::Unused } else { Role::Data })
}

/// Whether an unnamed first column names the rows or counts them, perhaps after a filter or a shuffle.
fn is_index(text: &str, body: &[Row]) -> FileResult<bool> {
    let cells = || column_of(body, 0);
    let are_distinct = cells().all_unique() && !cells().any(str::is_empty);
    let count = |cell: &str| cell.trim_suffix(".0").parse::<u32>().ok().map(f64::from);
    let Some(counts) = cells().map(count).collect::<Option<Vec<_>>>() else {
        return Ok(are_distinct && !cells().filter(|cell| !cell::is_missing(cell)).all(is_number));
    };
    let (low, high) = counts.iter().copied().minmax().into_option().unwrap_or_default();
    let (rows, sampled) = (body.len() as f64, body[body.len() - 1].end as f64 / text.len() as f64);
    let skip_none = high - low + 1.0 == rows && (low <= 1.0 || rows > 2.0);
    // So many measurements, of so few values, would repeat or be evenly spaced.
    let are_drawn = rows >= 20.0 && high < 10.0 * rows / sampled && !saved::are_evenly_spaced(&counts);
    let are_quoted =
        body.iter().all(|row| text[row.start..].starts_with('"') && row.quoted < row.cells.len());
    if are_distinct && (skip_none || are_drawn || are_quoted) {
        return Ok(true);
    }
    let cause = "the first column has no name, and its whole numbers could be data or count the rows";
    let help = "use the option `index(false)` to keep it, or `index(true)` to leave it out";
    Err(Fault::new(cause, help).at(place(text, body[0].start, 0)))
}

/// Goes by the first number that can be read in only one way, as `1,5` and `0.125` can and `1,250` cannot.
/// With none, `1.250` has a decimal point, unless something hints at a country that groups thousands so.
fn notation(mut rows: Rows, first_rows: &[Row]) -> Notation {
    let has_point =
        |cell: &str| Notation::Point.parse(cell).is_some() && Notation::Comma.parse(cell).is_none();
    if first_rows[0].texts().any(has_point) {
        return Notation::Point;
    }
    // A program that pads `1.250` with a zero would pad `950` too.
    let is_padded =
        |cell: &str| cell.contains('.') && cell.ends_with('0') && Notation::Comma.parse(cell).is_some();
    let is_uneven = |column| {
        let cells = || column_of(first_rows, column);
        cells().any(is_padded) && cells().any(|cell| cell.parse::<i64>().is_ok())
    };
    let doubts_points = rows.separator == b';' || (0..first_rows[0].cells.len()).any(is_uneven);
    let may_hold_commas = rows.rest().contains(if rows.separator == b',' { '"' } else { ',' });
    let may_be_unsettled = may_hold_commas || (doubts_points && rows.rest().contains('.'));
    let (mut row, mut notation) = (Row::default(), Notation::Point);
    while may_be_unsettled && rows.read(&mut row).unwrap_or(false) {
        for cell in row.texts().filter(|cell| cell.contains(['.', ','])) {
            match (Notation::Point.parse(cell), Notation::Comma.parse(cell)) {
                (Some(_), None) => return Notation::Point,
                (None, Some(_)) => return Notation::Comma,
                (Some(_), Some(_)) if doubts_points || cell.contains(',') => notation = Notation::Unsettled,
                _ => {}
            }
        }
    }
    notation
}
