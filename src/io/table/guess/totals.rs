//! Telling a row of totals, or a footnote, from a row of data.

use itertools::Itertools;
use rayon::prelude::*;

use super::kind::MOST_CLASSES;
use crate::cpu::Element;
use crate::io::fault::{Fault, FileResult};
use crate::io::table::body::Part;
use crate::io::table::cell::is_number;
use crate::io::table::dates::is_date;
use crate::io::table::rows::{Row, Rows, place, skipping};
use crate::io::table::sheet::Sheet;

const WORDS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "summe",
    "gesamt",
    "insgesamt",
    "totaal",
    "totale",
    "totalt",
    "итого",
    "всего",
    "合计",
    "合計",
];
/// These may as well be labels, so they count only at the start of the last row.
const LAST_WORDS: [&str; 3] = ["sum", "average", "mean"];

/// Refuses a row that is called a total, a last or first one that holds the sums of the others, and a footnote.
pub(in crate::io::table) fn check_for_totals<T: Element>(
    sheet: &Sheet,
    parts: &[Part<T>],
    labels: &[Option<Vec<String>>],
) -> FileResult<()> {
    let (width, mut last) = (labels.len(), Row::default());
    let position = parts.iter().rev().find_map(|part| part.last_place).unwrap_or(sheet.body.position);
    Rows { position, ..sheet.body }.read(&mut last)?;
    let count = parts.iter().map(|part| part.numbers.len() / width).sum::<usize>();
    let filled = || parts.iter().filter(|part| !part.numbers.is_empty()).map(|part| &part.numbers[..]);
    let (Some(top), Some(bottom)) = (filled().next(), filled().next_back()) else { return Ok(()) };
    let sums = parts.par_iter().map(|part| sums(&part.numbers, width)).collect::<Vec<_>>();
    // How many other numbers add up to this one: none if they do not. `None` if it is missing or 0.
    let addends = |column: usize, total: f64| {
        let (count, sum) =
            sums.iter().fold((0, 0.0), |(count, sum), part| (count + part[column].0, sum + part[column].1));
        let is_total = (sum - 2.0 * total).abs() <= (1e-6 * total.abs()).min(0.5);
        (total.is_finite() && total != 0.0).then(|| if is_total { count - 1 } else { 0 })
    };
    let refuse = |start, what| {
        let help =
            format!("use the option {} or, if it is data, `keep_totals`", skipping(sheet.body.text, start));
        Err(Fault::new(format!("this row looks like {what}"), help).at(place(sheet.body.text, start, 0)))
    };
    let word = |cell: &str| cell.trim_end_matches([':', '.']).to_lowercase();
    for (index, row, numbers) in
        [(count - 1, &last, &bottom[bottom.len() - width..]), (0, &sheet.first_rows[0], top)]
    {
        let others = || sheet.first_rows.iter().filter(|other| other.start != row.start);
        let is_unique = |&(column, cell): &(usize, &str)| others().all(|other| other.cell(column) != cell);
        let words = row.texts().enumerate().filter(is_unique).map(|(_, cell)| word(cell)).collect_vec();
        let is_called_so = words.iter().any(|word| WORDS.contains(&&**word))
            || (is_unique(&(0, row.cell(0))) && LAST_WORDS.contains(&&*word(row.cell(0))));
        let is_hinted =
            words.iter().any(|word| word.starts_with("total ") || ["all", "overall"].contains(&&**word));
        let numeric = labels.iter().positions(Option::is_none);
        let mut addends =
            numeric.filter_map(|position| addends(position, numbers[position].to_scalar().to_f64()));
        let holds_totals = if is_called_so || is_hinted {
            (is_called_so && index > 0) || addends.any(|count| count >= 2)
        } else {
            // With no word to go by, every column must agree, and by more than chance.
            let (fewest, fewest_in_all) = match row.cell(0) {
                "" => (2, 2),
                name if index > 0 && !is_number(name) && !is_date(name) => (3, 3),
                _ => (3, 6),
            };
            addends.map(|count| (count >= fewest).then_some(count)).sum::<Option<usize>>()
                >= Some(fewest_in_all)
        };
        if holds_totals {
            return refuse(row.start, "the totals of the others");
        }
        let is_remark =
            |cell: &str| cell.contains(": ") || cell.starts_with(['*', '©']) || cell.split(' ').count() > 4;
        if index > 0
            && row.extent() == 1
            && is_remark(row.cell(0))
            && others().all(|other| other.extent() > 1)
        {
            return refuse(row.start, "a footnote");
        }
    }
    // Among many names, `Total` may be a company.
    let classes =
        labels.iter().positions(|labels| labels.as_ref().is_some_and(|labels| labels.len() <= MOST_CLASSES));
    let texts = classes.flat_map(|column| parts.iter().flat_map(move |part| &part.columns[column].texts));
    let totals = texts.filter(|text| WORDS.contains(&&*word(&text.cell)));
    // A word that comes again is a class, as `Total` is beside `Male` and `Female`.
    match totals.exactly_one() {
        Ok(text) if text.count == 1 && text.place != sheet.first_rows[0].start => {
            refuse(text.place, "the totals of some others")
        }
        _ => Ok(()),
    }
}

/// For each column, the count and the sum of its numbers that are neither missing nor 0.
fn sums<T: Element>(numbers: &[T], width: usize) -> Vec<(usize, f64)> {
    let mut sums = vec![(0, 0.0); width];
    for row in numbers.chunks(width) {
        for ((count, sum), number) in sums.iter_mut().zip(row.iter().map(|x| x.to_scalar().to_f64())) {
            if number.abs() > 0.0 {
                (*count, *sum) = (*count + 1, *sum + number);
            }
        }
    }
    sums
}
