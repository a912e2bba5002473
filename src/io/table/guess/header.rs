//! Telling the header from the titles above it and the data below it.

use itertools::Itertools;

use crate::io::fault::{Fault, FileResult, quoted};
use crate::io::table::cell::{self, YEARS, is_missing, is_number};
use crate::io::table::dates::is_date;
use crate::io::table::options::TableOptions;
use crate::io::table::rows::{Row, Rows, column_of, is_comment, line, place, usual_length};
use crate::io::table::saved::{are_evenly_spaced, starts_like_names};

/// The header, and the index in `sample` of the first row of data.
pub(super) fn find<'a>(
    rows: Rows<'a>,
    sample: &[Row<'a>],
    options: &TableOptions,
) -> FileResult<(Option<Row<'a>>, usize)> {
    let has_numbers = sample.iter().any(has_number);
    let data = || sample.iter().filter(|row| !has_numbers || has_number(row));
    let length = usual_length(data());
    let width = data().filter(|row| row.cells.len() == length).map(Row::extent).max().unwrap_or(0);
    let holds_names = |index: usize| holds_names(&sample[index..]);
    let header_at = |index: usize| Ok((Some(sample[index].clone()), index + 1));

    let titles = sample.iter().take_while(|row| width > 1 && row.filled() == 1 && !has_number(row)).count();
    let Some(row) = sample.get(titles) else { return Ok((None, titles)) };
    if titles <= 1 && !has_number(&sample[0]) && lacks_name_of_index(&sample[0], &sample[1..], rows, options)
    {
        return header_at(0);
    }
    let spans_table =
        |row: &Row| row.extent() == width || (row.extent() > width && row.cells.len() == length);
    let is_note = |row: &Row| row.filled() <= 1 || (has_numbers && !is_number(row.cell(0)));
    let top = (0..sample.len())
        .find(|&index| spans_table(&sample[index]) && !is_title(rows.text, &sample[index..]));
    if let Some(top) = top.filter(|&top| sample[..top].iter().all(is_note) && holds_names(top) == Some(true))
    {
        return header_at(top);
    }
    // A header of another width than the data is a header still, and a row below it is at fault.
    let in_comment = in_comment(rows, row).filter(|header| (width..=length).contains(&header.extent()));
    let refuse = |cause: &str, help| {
        let cause = format!("{} could be {cause}", quoted(rows.text[row.start..row.end].trim()));
        Err(Fault::new(cause, help).at(place(rows.text, row.start, 0)))
    };
    match (holds_names(titles), sample[..titles].last()) {
        (Some(true), _) => header_at(titles),
        _ if in_comment.is_some() => Ok((in_comment, titles)),
        _ if options.header.is_some() => header_at(titles),
        (None, _) => refuse(
            "the names of the columns or a row of data",
            "use the option `header(true)` or `header(false)`",
        ),
        (_, Some(_)) if options.separator.is_none() && is_number(rows.text[row.start..row.end].trim()) => {
            refuse(
                "one number under the name above, or several",
                "use the option `separator`: ';' for one column, ',' for several",
            )
        }
        // Above a column of labels, a lone cell may be a row that lost its numbers.
        (_, Some(title)) if !is_number(row.cell(0)) && !title.cell(0).is_empty() => Ok((None, titles - 1)),
        _ => Ok((None, titles)),
    }
}

/// Whether each row has one cell more than the header because it starts with its name, as R writes tables.
pub(super) fn lacks_name_of_index(header: &Row, body: &[Row], rows: Rows, options: &TableOptions) -> bool {
    let is_longer = |row: &Row| row.cells.len() == header.cells.len() + 1;
    let are_quoted =
        header.quoted == header.cells.len() && body.iter().all(|row| rows.text[row.start..].starts_with('"'));
    // With commas, the cell more may be half of a number. Above one name, the header may be a title.
    let are_plain = rows.separator != b',' && header.filled() > 1;
    let are_names =
        (header.filled() > 1 || body.first().is_some_and(has_number)) && column_of(body, 0).all_unique();
    body.iter().all(is_longer)
        && body.iter().any(|row| row.extent() == row.cells.len())
        && (options.index.is_some() || (are_names && (are_quoted || (are_plain && names_rows(body)))))
}

fn names_rows(body: &[Row]) -> bool {
    counts_from(1, column_of(body, 0)) || !column_of(body, 0).any(is_number)
}

/// The comment just above `row`, which is where `numpy.savetxt` puts a header.
fn in_comment<'a>(rows: Rows<'a>, row: &Row) -> Option<Row<'a>> {
    let above = rows.text[..row.start].trim_end();
    let last_line = Some(above.rsplit(['\n', '\r']).next()?).filter(|line| is_comment(line))?;
    let position = above.len() - last_line.trim_start_matches('#').len();
    Rows { text: above, position, ..rows }.sample().pop()
}

/// Whether a first row that is as wide as the table is a title: a blank line follows it, then names, then numbers.
fn is_title(text: &str, rows: &[Row]) -> bool {
    // In a lone column, the blank line may be written as `""`.
    let below = &rows[1 + usize::from(rows.get(1).is_some_and(|row| row.filled() == 0))..];
    let [header, data, ..] = below else { return false };
    let gap = |above: &Row, below: &Row| line(&text[above.start..], below.start - above.start);
    !has_number(&rows[0])
        && has_number(data)
        && gap(&rows[0], header) > gap(header, data)
        && holds_names(below) == Some(true)
}

/// Whether the first of `rows` is a header. `None` if it could be either.
fn holds_names(rows: &[Row]) -> Option<bool> {
    let (row, below) = rows.split_first()?;
    let (numbered, worded): (Vec<_>, Vec<_>) =
        (0..row.cells.len()).partition(|&column| is_number(row.cell(column)));
    let is_above_numbers =
        |&&column: &&usize| column_of(below, column).find(|cell| !is_missing(cell)).is_some_and(is_number);
    let is_word = |&&column: &&usize| !is_missing(row.cell(column));
    let is_value = |&column: &usize| {
        let (cell, mut values) = (row.cell(column), column_of(below, column));
        (values.clone().contains(cell) && !values.clone().any(is_number))
            || (is_date(cell) && values.next().is_some_and(is_date))
            || (row.cells.len() == 1 && !cell::is_guarded(cell) && cell::are_quantities([cell]))
    };
    let words = worded.iter().filter(is_word).collect_vec();
    let names_of_numbers = words.iter().copied().filter(is_above_numbers).count();
    if numbered.is_empty() {
        if words.iter().copied().all(is_value) {
            return Some(false);
        }
        // In `cat,NA` above `dog,1`, the number may be missing.
        let lacks_numbers =
            worded.iter().filter(is_above_numbers).any(|&column| column > 0 || !row.cell(0).is_empty());
        return (names_of_numbers > 0 || !lacks_numbers).then_some(true);
    }
    if below.is_empty() || words.iter().copied().any(is_value) {
        return Some(false);
    }
    let is_quoted = |row: &Row| row.quoted == row.cells.len();
    let alone_is_quoted =
        is_quoted(row) && !below.iter().any(is_quoted) && !row.texts().any(|cell| cell.contains(','));
    if alone_is_quoted || names_of_numbers >= 2 {
        return Some(true);
    }
    if starts_like_names(rows) { None } else { numbers_are_names(row, below, &numbered, !words.is_empty()) }
}

/// Numbers that head columns rise or fall along their row, and are unlike the numbers below them.
fn numbers_are_names(row: &Row, below: &[Row], columns: &[usize], has_words: bool) -> Option<bool> {
    let values = |row: &Row| columns.iter().filter_map(|&column| cell::value(row.cell(column))).collect_vec();
    let (names, under) = (values(row), below.iter().map(values).collect_vec());
    let (cells, numbers) = (columns.iter().map(|&column| row.cell(column)), || under.iter().flatten());
    let are_whole = cells.clone().all(|cell| cell.parse::<u32>().is_ok());
    let follows_index = row.cell(0).is_empty() && !column_of(below, 0).any(is_missing);
    let is_index = counts_from(0, column_of(below, 0)) || !column_of(below, 0).any(is_number);
    if follows_index && (counts_from(0, cells) || (are_whole && is_index && column_of(below, 0).all_unique()))
    {
        return Some(true);
    }
    if !(names.is_sorted_by(|left, right| left < right) || names.is_sorted_by(|left, right| left > right)) {
        return Some(false);
    }
    let lowest = names.iter().copied().fold(f64::INFINITY, f64::min);
    let towers = |factor: f64| numbers().all(|number| factor * number.abs() < lowest);
    let is_year = |number: &&f64| YEARS.contains(*number) && number.fract() == 0.0;
    if are_whole && names.iter().all(|name| is_year(&name)) {
        let is_series = |row: &[f64]| are_evenly_spaced(row) && (row[1] - row[0]).abs() == 1.0;
        if 2 * numbers().filter(is_year).count() <= numbers().count() {
            return (has_words && (names.len() > 1 || towers(10.0))).then_some(true);
        } else if is_series(&names) && !under.iter().any(|row| is_series(row)) {
            return None;
        }
    }
    let has_no_integers = |&column: &usize| {
        let mut cells = column_of(below, column).filter(|cell| !is_missing(cell)).peekable();
        cells.peek().is_some() && cells.all(|cell| cell.parse::<i64>().is_err())
    };
    let is_alone_whole = are_whole && columns.iter().any(has_no_integers);
    let is_alone_even = names.len() > 2
        && are_evenly_spaced(&names)
        && 2 * under.iter().filter(|row| are_evenly_spaced(row)).count() < under.len();
    let is_doubtful = match names.len() {
        // That is how pandas names a lone column.
        1 if row.texts().eq(["0"]) => is_alone_whole,
        1 => is_alone_whole && below.len() > 1 && (row.cells.len() == 1 || towers(1.0) || lowest <= 1.0),
        _ => is_alone_whole || (below.len() > 1 && (towers(10.0) || is_alone_even)),
    };
    (!is_doubtful && !follows_index).then_some(false)
}

fn has_number(row: &Row) -> bool {
    row.texts().any(is_number)
}

fn counts_from<'a>(start: usize, cells: impl Iterator<Item = &'a str>) -> bool {
    cells.zip(start..).all(|(cell, count)| cell.parse() == Ok(count))
}
