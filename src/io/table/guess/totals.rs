//! Telling a row of totals from a row of data.

use itertools::Itertools;

use crate::io::fault::{Fault, Outcome};
use crate::io::table::body::Part;
use crate::io::table::layout::Layout;
use crate::io::table::rows::{Row, Rows, line, place};
use crate::kernel::Element;

const WORDS: [&str; 13] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "totalt",
    "итого",
    "合计",
    "合計",
];

/// Refuses a last or first row that is called a total, or whose numbers are the sums of the others.
pub(in crate::io::table) fn check_for_totals<T: Element>(
    layout: &Layout,
    parts: &[Part<T>],
    labels: &[Option<Vec<String>>],
) -> Outcome<()> {
    let (width, mut last) = (labels.len(), Row::default());
    let position = parts.iter().rev().find_map(|part| part.last_place).unwrap_or(layout.body.position);
    Rows { position, ..layout.body }.read(&mut last)?;
    let count = parts.iter().map(|part| part.numbers.len() / width).sum::<usize>();
    let column = |column: usize| {
        parts
            .iter()
            .flat_map(move |part| part.numbers.chunks(width).map(move |row| row[column].to_scalar().to_f64()))
    };
    for (index, row) in [(count.saturating_sub(1), &last), (0, &layout.first_rows[0])] {
        let is_unique = |column, cell| {
            layout.first_rows.iter().all(|other| other.start == row.start || other.cell(column) != cell)
        };
        let words = row.texts().enumerate().filter(|&(column, cell)| is_unique(column, cell));
        let words = words.map(|(_, cell)| cell.trim_end_matches([':', '.']).to_lowercase()).collect_vec();
        let is_called_so = words.iter().any(|word| WORDS.contains(&&**word));
        let is_hinted =
            words.iter().any(|word| word.starts_with("total ") || ["all", "overall"].contains(&&**word));
        let numeric = labels.iter().positions(Option::is_none);
        let mut addends = numeric.filter_map(|position| addends(column(position), index));
        let holds_totals = if is_called_so || is_hinted {
            (is_called_so && index > 0) || addends.any(|count| count >= 2)
        } else {
            // With no word to go by, every column must agree, and by more than chance.
            let (fewest, fewest_in_all) = if row.cell(0).is_empty() { (2, 2) } else { (3, 6) };
            addends.map(|count| (count >= fewest).then_some(count)).sum::<Option<usize>>()
                >= Some(fewest_in_all)
        };
        if holds_totals {
            let line = line(layout.body.text, row.start);
            let help =
                format!("use the option `skip_lines({line}..={line})` or, if it is data, `keep_totals`");
            let fault = Fault::new("this row looks like the totals of the others", help);
            return Err(fault.at(place(layout.body.text, row.start, 0)));
        }
    }
    Ok(())
}

/// How many other numbers add up to the one at `index`: none if they do not. `None` if it is missing or 0.
fn addends(column: impl Iterator<Item = f64> + Clone, index: usize) -> Option<usize> {
    let total = column.clone().nth(index).filter(|total| total.is_finite() && *total != 0.0)?;
    let others = column.enumerate().filter(|&(row, number)| row != index && number.abs() > 0.0);
    let (count, sum) = others.fold((0, 0.0), |(count, sum), (_, number)| (count + 1, sum + number));
    Some(if (sum - total).abs() <= (1e-6 * total.abs()).min(0.5) { count } else { 0 })
}
