//! Telling a column of labels from numbers with slips among them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::io::fault::{Fault, quoted};
use crate::io::table::body::Text;
use crate::io::table::cell::{self, is_long_integer, is_missing, is_number};
use crate::io::table::rows::line;
use crate::io::table::sheet::Sheet;

/// A column with more labels than this is free text, in which near twins are no mistake.
pub(super) const MOST_CLASSES: usize = 100;
/// If fewer than one cell in so many has letters among its digits, those are slips.
const RAREST_CODES: usize = 200;

/// Whether a column with these texts holds labels. If not, each text must be a number or a gap.
pub(in crate::io::table) fn holds_labels(texts: &[&Text], sheet: &Sheet) -> bool {
    let has_digit = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
    let is_nan = |cell: &str| cell.eq_ignore_ascii_case("nan");
    let values = texts.iter().filter(|text| !is_missing(&text.cell) && !is_nan(&text.cell));
    let (numbers, words): (Vec<&Text>, Vec<&Text>) = values.partition(|text| is_number(&text.cell));
    let are_whole = numbers.iter().all(|text| !text.cell.contains(['.', ',', '-']));
    if sheet.is_saved && !texts.is_empty() && !texts.iter().any(|text| text.cell.parse::<f64>().is_ok()) {
        return true;
    }
    if words.is_empty() {
        // A bare matrix holds no identifiers.
        let is_matrix = sheet.is_saved && sheet.names.is_none();
        return !is_matrix
            && numbers.iter().any(|text| is_long_integer(&text.cell))
            && numbers.iter().all(|text| !text.cell.contains(['.', ',']));
    }
    // `5more` after 2, 3 and 4 is a last class that is open, as `3+` is after 0, 1 and 2.
    if let [last @ Text { count: 2.., .. }] = words[..]
        && let Ok(least) = last.cell.trim_end_matches(|c: char| c.is_alphabetic() || c == '+').parse::<u8>()
        && numbers.iter().map(|text| text.cell.parse::<u8>().unwrap_or(u8::MAX)).max() == least.checked_sub(1)
    {
        return true;
    }
    // `'1.5'` is a number in the wrong quotes.
    let is_marked = |text: &&Text| cell::is_guarded(&text.cell) && !text.cell.ends_with('\'');
    let amounts = words.iter().map(|text| &*text.cell).filter(|cell| has_digit(cell)).collect_vec();
    if 2 * amounts.len() > words.len() && cell::are_quantities(amounts) && !words.iter().any(is_marked) {
        return false;
    }
    let is_code = |cell: &str| has_digit(cell) && cell.contains(char::is_alphabetic) && !has_unit(cell);
    let is_letter = |cell: &str| matches!(cell.as_bytes(), [b'A'..=b'Z']);
    let codes = words.iter().filter(|text| is_code(&text.cell) || is_letter(&text.cell)).collect_vec();
    let coded: usize = codes.iter().map(|text| text.count).sum();
    let cells: usize = texts.iter().map(|text| text.count).sum();
    // One letter, however often it comes, may mark a gap.
    let is_mark = matches!(codes[..], [text] if is_letter(&text.cell));
    let are_codes = coded > 1 && !is_mark && cells <= RAREST_CODES * coded;
    let plain_words = words.iter().filter(|text| !has_unit(&text.cell)).count();
    numbers.is_empty()
        || (are_whole && are_codes)
        || plain_words > numbers.len() * if are_whole { 1 } else { 4 }
}

/// `12kg` and `5k` are amounts, where `41B` and `207a` are codes.
fn has_unit(cell: &str) -> bool {
    cell::unit(cell).is_some_and(|(before, after)| {
        let is_unit = after.len() > 1 || ["k", "K", "m", "M", "g", "s", "h", "%"].contains(&after);
        !before.contains(char::is_alphabetic) && is_unit
    })
}

/// Refuses `Cat` beside `cat`, which would split a class. Short labels such as `a` and `A` may differ so.
pub(in crate::io::table) fn check_spellings<'a, 'b>(
    texts: &[&'a Text<'b>],
    sheet: &Sheet,
) -> Result<(), (&'a Text<'b>, Fault)> {
    let mut firsts = FxHashMap::default();
    for &text in texts.iter().filter(|text| texts.len() <= MOST_CLASSES && text.cell.chars().count() > 2) {
        let name = cell::name(&text.cell);
        let (first, place) = firsts.entry(cell::gist(&name)).or_insert((name.clone(), text.place));
        if *first != name {
            let line = line(sheet.body.text, *place);
            let cause = format!("the label {} is nearly {} of line {line}", quoted(&name), quoted(first));
            let help = "spell them alike, or keep both by the option `kind` with `ColumnKind::Labels`";
            return Err((text, Fault::new(cause, help)));
        }
    }
    Ok(())
}
