//! From the texts of one column to its numbers, or to the codes of its labels.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{self, Part, Text};
use super::cell::{self, is_long_integer, is_missing};
use super::dates::{self, Doubt};
use super::guess;
use super::options::ColumnKind;
use super::rows::{place, skipping};
use super::saved;
use super::sheet::Sheet;
use crate::cpu::Element;
use crate::io::fault::{Fault, FileResult, listed, quoted};
use crate::io::values::{from_float, from_integer};
use crate::ir::DType;

pub(super) struct Coding<'a> {
    pub sheet: &'a Sheet<'a>,
    /// Among the columns that are kept.
    pub index: usize,
    pub in_file: usize,
    /// What the options say.
    pub kind: Option<ColumnKind>,
    /// The labels of the first table's column, if it has this one.
    pub known: Option<Option<&'a [String]>>,
    pub date_format: Option<&'a str>,
}

impl Coding<'_> {
    pub fn expects_text(&self) -> bool {
        self.kind.map_or(matches!(self.known, Some(Some(_))), |kind| kind != ColumnKind::Numbers)
    }

    /// Puts numbers or codes in the place of the column's texts, and gives its labels if it has any.
    pub fn code<T: Element>(&self, parts: &mut [Part<T>]) -> FileResult<Option<Vec<String>>> {
        let has_numbers = parts.iter().any(|part| part.columns[self.index].has_numbers);
        let texts = merged(parts.iter().flat_map(|part| &part.columns[self.index].texts));
        let keeps_apostrophes = cell::has_own_apostrophes(texts.iter().map(|text| &*text.cell));
        let name = if keeps_apostrophes { cell::composed } else { cell::name };
        let labels = if has_numbers { None } else { self.labels(&texts, name)? };
        let codes: FxHashMap<&String, u64> = labels.iter().flatten().zip(0..).collect();
        let unit = self.shared_unit(&texts).unwrap_or_default();
        let value = |text: &Text| match (codes.get(&name(&text.cell)), &labels) {
            (Some(&code), _) => from_integer(code),
            (None, _) if is_missing(&text.cell) => from_float(f64::NAN).map_err(|_| no_nan()),
            (None, Some(labels)) => Err(unknown(&text.cell, labels)),
            (None, None) => self.number(text, unit),
        };
        for Part { numbers, columns, .. } in parts {
            let seen = &columns[self.index];
            let values = seen.texts.iter().map(|text| value(text).map_err(|fault| self.at(text, fault)));
            let values = values.collect::<FileResult<Vec<T>>>()?;
            // Among numbers, the only texts are gaps, which are NaN already.
            if !has_numbers {
                let rows = numbers.chunks_mut(columns.len()).zip(&seen.codes);
                rows.for_each(|(row, &index)| row[self.index] = values[index]);
            }
        }
        Ok(labels)
    }

    /// The labels of a column that was read as text, in the order of their codes. `None` if it holds numbers.
    fn labels(&self, texts: &[Text], name: fn(&str) -> String) -> FileResult<Option<Vec<String>>> {
        let texts = texts.iter().filter(|text| !text.cell.is_empty()).collect_vec();
        let at = |(text, fault)| self.at(text, fault);
        match (self.kind, self.known) {
            (Some(ColumnKind::Numbers), _) | (None, Some(None)) => return Ok(None),
            (_, Some(Some(known))) => {
                return Ok(Some(self.with_later_dates(known, texts.iter().map(|text| name(&text.cell)))));
            }
            (None, None) if !guess::holds_labels(&texts, self.sheet) => return Ok(None),
            _ => {}
        }
        // A saved table opens whatever its labels look like.
        let is_trusted = self.kind.is_none() && self.sheet.is_saved;
        let dated = texts.iter().copied().filter(|text| is_trusted || !is_missing(&text.cell)).collect_vec();
        let names = dated.iter().map(|text| name(&text.cell)).collect_vec();
        let keeps_sorted =
            is_trusted && self.date_format.is_none() && !saved::orders_dates(self.sheet.body.text);
        if self.kind != Some(ColumnKind::Labels) && !keeps_sorted {
            match dates::days(&names, self.date_format) {
                Ok(days) => return Ok(Some(in_order_of(days, names))),
                Err(_) if is_trusted => {}
                Err(Doubt::NoDates) if self.kind.is_none() || names.is_empty() => {}
                Err(doubt) => return Err(at(undated(doubt, &dated))),
            }
        }
        if self.kind.is_none() && !is_trusted {
            guess::check_spellings(&texts, self.sheet).map_err(at)?;
        }
        Ok(Some(sorted_names(texts.iter().map(|text| name(&text.cell)))))
    }

    /// A second table has dates of its own, which get the codes after those of the first.
    fn with_later_dates(&self, known: &[String], names: impl Iterator<Item = String>) -> Vec<String> {
        let old: FxHashSet<_> = known.iter().collect();
        let new = names.filter(|name| !old.contains(name) && !is_missing(name)).collect_vec();
        match dates::days(&[known, &new].concat(), self.date_format) {
            Ok(mut days) => [known, &in_order_of(days.split_off(known.len()), new)].concat(),
            Err(_) => known.to_vec(),
        }
    }

    fn shared_unit<'a>(&self, texts: &'a [Text]) -> Option<(&'a str, &'a str)> {
        self.kind.filter(|kind| *kind == ColumnKind::Numbers)?;
        let cells = texts.iter().map(|text| &*text.cell).filter(|cell| !is_missing(cell));
        cells.map(cell::unit).all_equal_value().ok()?
    }

    fn number<T: Element>(&self, text: &Text, (before, after): (&str, &str)) -> FileResult<T> {
        let (notation, is_given) = (self.sheet.notation, self.kind.is_some());
        let digits = &text.cell[before.len()..text.cell.len() - after.len()];
        match notation.parse(digits) {
            Some(value) if is_given && T::DTYPE != DType::I64 && value.is_finite() => from_float(value),
            Some(value)
                if !is_long_integer(digits) || digits.parse::<i64>().is_ok() && T::DTYPE == DType::I64 =>
            {
                body::number(digits, value, notation)
            }
            _ => Err(self.not_a_number(text)),
        }
    }

    fn not_a_number(&self, text: &Text) -> Fault {
        let (cell, skip) = (quoted(&text.cell), skipping(self.sheet.body.text, text.place));
        let kind = |kind| format!("`kind({}, ColumnKind::{kind})`", self.in_file);
        let (numbers, labels) = (kind("Numbers"), kind("Labels"));
        let (cause, help) = if is_long_integer(&text.cell) {
            let help = format!("{labels} for an identifier, {numbers} to round it, or `dtype(DType::I64)`");
            (format!("no float can hold {cell} exactly"), help)
        } else if cell::is_number(&text.cell) {
            let cause =
                format!("in {cell}, it is not clear which mark is decimal and which groups thousands");
            (cause, format!("`decimal_mark('.')`, `decimal_mark(',')` or {labels}"))
        } else if cell::are_quantities([&*text.cell]) {
            let help = format!("{numbers} to drop a unit that every cell has, or {labels}");
            (format!("the text {cell} is a number with a unit or a sign"), help)
        } else {
            let is_first = self.sheet.names.is_none() && text.place == self.sheet.first_rows[0].start;
            let row = if is_first { "`header(true)` for names, " } else { "" };
            let skip = format!("{skip} for a row of units, totals or notes");
            let help = format!("`missing([{cell}])` for a gap, {labels} for codes, {row}or {skip}");
            (format!("the text {cell} is in a column of numbers"), help)
        };
        Fault::new(cause, format!("mend it, or use the option {help}"))
    }

    fn at(&self, text: &Text, fault: Fault) -> Fault {
        fault.at(place(self.sheet.body.text, text.place, self.in_file))
    }
}

/// Each text once, in the order of the file.
fn merged<'a, 'b: 'a>(texts: impl Iterator<Item = &'a Text<'b>>) -> Vec<Text<'b>> {
    let (mut merged, mut indices) = (Vec::new(), FxHashMap::default());
    for text in texts {
        let index = *indices.entry(&text.cell).or_insert_with(|| {
            merged.push(Text { count: 0, ..text.clone() });
            merged.len() - 1
        });
        merged[index].count += text.count;
    }
    merged
}

fn in_order_of(days: Vec<f64>, names: Vec<String>) -> Vec<String> {
    let dates = days.into_iter().zip(names).sorted_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    dates.map(|(_, name)| name).dedup().collect()
}

fn sorted_names(names: impl Iterator<Item = String>) -> Vec<String> {
    let names = names.sorted_unstable().dedup().collect_vec();
    // True is 1, even in a column that is never false.
    match [["false", "true"], ["False", "True"], ["FALSE", "TRUE"]].iter().find(|[_, yes]| names == [*yes]) {
        Some(both) => both.map(str::to_owned).into(),
        None => names,
    }
}

fn undated<'a, 'b>(doubt: Doubt, texts: &[&'a Text<'b>]) -> (&'a Text<'b>, Fault) {
    let (index, cause) = match doubt {
        Doubt::NoDates => (0, "is not a date in a spelling that is known"),
        Doubt::Stray(index) => (index, "is not a date as the others in its column are"),
        Doubt::EitherWayRound(index) => (index, "could have its day, month or year either way round"),
    };
    let help = "use the option `date_format`, as in `date_format(\"%d/%m/%Y\")`, `missing` for a gap, \
                `skip_lines` for a note, or `kind` with `ColumnKind::Labels` for plain text";
    (texts[index], Fault::new(format!("{} {cause}", quoted(&texts[index].cell)), help))
}

fn no_nan() -> Fault {
    Fault::new("the value is missing, and i64 has no NaN", "use the option `dtype` with a type of float")
}

fn unknown(text: &str, labels: &[String]) -> Fault {
    Fault::new(
        format!("the first table has no label {}", quoted(text)),
        format!("use the option `missing` or `without`, or one of its labels: {}", listed(labels, 8)),
    )
}
