//! From a file to a table: the text, its layout, its rows, and then the codes of its labels.

use std::borrow::Cow;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::body::{self, Part};
use super::layout::{Layout, Role};
use super::rows::{line, place};
use super::{Table, cell, separator};
use crate::cpu::{Element, with_element};
use crate::io::fault::{Fault, Outcome, quoted};
use crate::io::source::Source;
use crate::io::values::from_integer;
use crate::ir::DType;
use crate::tensor::Tensor;

/// A column with more labels than this is free text, in which near twins are no mistake.
const MOST_CLASSES: usize = 100;

/// Reads a table. With a `model`, the columns that it has keep their order, kinds and label codes.
pub(in crate::io) fn read(path: &Path, dtype: DType, model: Option<&Table>) -> Outcome<Table> {
    let bytes = Source::plain_or_gzipped(path)?.text()?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let line = line(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        let cause = format!("line {line}: this is not text in UTF-8, or in UTF-16 with a byte order mark");
        return Err(Fault::new(cause, "save it as \"CSV UTF-8\""));
    }
    let layout = Layout::of(separator::rows(&text))?;
    let columns = layout.roles.iter().positions(|role| *role == Role::Data).collect_vec();
    let models = match model {
        Some(model) => matching_columns(model, layout.names.as_deref(), columns.len())?,
        None => vec![None; columns.len()],
    };
    let table = with_element!(dtype, T => {
        let mut parts = body::read::<T>(&layout)?;
        let code = |(index, (&in_file, in_model)): (usize, (&usize, &Option<usize>))| {
            let known = model.zip(*in_model).map(|(model, column)| model.labels[column].as_deref());
            Coding { text: &text, index, in_file }.code(&mut parts, known)
        };
        let labels = columns.iter().zip(&models).enumerate().map(code).collect::<Outcome<_>>()?;
        Table { data: joined(parts, columns.len())?, names: layout.names.map(Into::into), labels }
    });
    let order =
        (0..columns.len()).sorted_by_key(|&column| models[column].unwrap_or(usize::MAX)).collect_vec();
    Ok(if order.is_sorted() { table } else { table.picked(&order)? })
}

/// For each column of a file, the model's column of the same name or, without names, the same position.
fn matching_columns(model: &Table, names: Option<&[String]>, width: usize) -> Outcome<Vec<Option<usize>>> {
    match (model.names(), names) {
        (Some(known), Some(names)) if known != names => {
            let columns: FxHashMap<_, _> = known.iter().zip(0..).collect();
            let matches = names.iter().map(|name| columns.get(name).copied()).collect_vec();
            match names.iter().zip(&matches).find(|(_, found)| found.is_none()) {
                Some((name, _)) if known.iter().any(|known| !names.contains(known)) => Err(Fault::new(
                    format!("the first table has no column {}, and this one lacks one of its", quoted(name)),
                    "spell the names as the first table does",
                )),
                _ => Ok(matches),
            }
        }
        _ if width == model.labels.len() => Ok((0..width).map(Some).collect()),
        _ => Err(Fault::new(
            format!("it has {width} columns, but the first table has {}", model.labels.len()),
            "give both a header, so that their columns can be matched by name",
        )),
    }
}

/// One data column, on its way from texts to codes.
struct Coding<'a> {
    text: &'a str,
    index: usize,
    in_file: usize,
}

impl Coding<'_> {
    /// Puts the codes in place and gives their names, if the column holds labels. `known` is what a model says.
    fn code<T: Element>(
        &self,
        parts: &mut [Part<T>],
        known: Option<Option<&[String]>>,
    ) -> Outcome<Option<Vec<String>>> {
        let texts = || parts.iter().flat_map(|part| &part.columns[self.index].texts);
        let first_number = parts.iter().find_map(|part| part.columns[self.index].first_number);
        let names = match (texts().next(), first_number, known) {
            (None, Some(start), Some(Some(_))) => {
                let fault = Fault::new(
                    "a number, where the first table has labels",
                    "check the order of the columns",
                );
                return Err(self.at(start, fault));
            }
            (None, ..) => return Ok(None),
            (Some((text, start)), Some(_), _) | (Some((text, start)), _, Some(None)) => {
                return Err(self.at(*start, self.among_numbers(text, first_number)));
            }
            (_, _, Some(Some(names))) => names.to_vec(),
            (Some((text, start)), None, None) => {
                let cells = || texts().map(|(text, _)| &**text).filter(|text| !cell::is_missing(text));
                // `'1.5'` is a number in the wrong quotes.
                let is_marked = |text: &str| cell::is_guarded(text) && !text.ends_with('\'');
                if cells().next().is_some() && !cells().any(is_marked) && cell::are_quantities(cells()) {
                    return Err(self.at(*start, not_a_number(text)));
                }
                let names = sorted_names(texts().map(|(text, _)| cell::name(text)));
                if names.len() <= MOST_CLASSES {
                    self.check_spellings(texts())?;
                }
                names
            }
        };
        let codes: FxHashMap<&String, u64> = names.iter().zip(0..).collect();
        for Part { numbers, columns } in parts {
            let code = |(text, start): &(Cow<str>, usize)| {
                let code =
                    codes.get(&cell::name(text)).ok_or_else(|| self.at(*start, unknown(text, &names)))?;
                from_integer(*code)
            };
            let seen = &columns[self.index];
            let codes = seen.texts.iter().map(code).collect::<Outcome<Vec<T>>>()?;
            for (row, &index) in numbers.chunks_mut(columns.len()).zip(&seen.codes) {
                row[self.index] = codes[index];
            }
        }
        Ok(Some(names))
    }

    /// Refuses `Cat` beside `cat`, which would split a class. Short labels such as `a` and `A` may differ so.
    fn check_spellings<'a>(&self, texts: impl Iterator<Item = &'a (Cow<'a, str>, usize)>) -> Outcome<()> {
        let mut firsts = FxHashMap::default();
        for (text, start) in texts.filter(|(text, _)| text.chars().count() > 2) {
            let name = cell::name(text);
            let (first, first_start) = firsts.entry(cell::gist(&name)).or_insert((name.clone(), *start));
            if *first != name {
                let line = line(self.text, *first_start);
                let cause = format!("the label {} is nearly {} of line {line}", quoted(&name), quoted(first));
                return Err(
                    self.at(*start, Fault::new(cause, "spell them alike, or make them plainly differ"))
                );
            }
        }
        Ok(())
    }

    fn at(&self, start: usize, fault: Fault) -> Fault {
        fault.at(place(self.text, start, self.in_file))
    }

    fn among_numbers(&self, text: &str, first_number: Option<usize>) -> Fault {
        if cell::is_number(text) {
            return not_a_number(text);
        }
        let numbers = match first_number {
            Some(start) => format!("the first is on line {}", line(self.text, start)),
            None => "as it is in the first table".to_owned(),
        };
        Fault::new(
            format!("the text {} is in a column of numbers ({numbers})", quoted(text)),
            "write a plain number or `nan`, and remove any row of units, totals or further names; \
             a header that has numbers among its names must start with `# `",
        )
    }
}

fn sorted_names(names: impl Iterator<Item = String>) -> Vec<String> {
    let names = names.sorted_unstable().dedup().collect_vec();
    // True is 1, even in a column that is never false.
    match [["false", "true"], ["False", "True"], ["FALSE", "TRUE"]].iter().find(|[_, yes]| names == [*yes]) {
        Some(both) => both.map(str::to_owned).into(),
        None => names,
    }
}

fn not_a_number(text: &str) -> Fault {
    if cell::is_number(text) {
        let cause =
            format!("in {}, it is not clear which mark is decimal and which groups thousands", quoted(text));
        return Fault::new(cause, "write every number with a decimal point, and no mark between thousands");
    }
    Fault::new(
        format!("the column holds numbers with a unit or a sign, such as {}", quoted(text)),
        "write plain numbers or, if they are labels, start each with a letter",
    )
}

fn unknown(text: &str, names: &[String]) -> Fault {
    let known = names.iter().take(8).map(|name| quoted(name)).chain((names.len() > 8).then(|| "...".into()));
    Fault::new(
        format!("the first table has no label {}", quoted(text)),
        format!("remove the row, or use one of {}", { known }.join(", ")),
    )
}

fn joined<T: Element>(parts: Vec<Part<T>>, width: usize) -> Outcome<Tensor> {
    let size: usize = parts.iter().map(|part| part.numbers.len()).sum();
    if size == 0 {
        return Err(Fault::new("there are no columns of data", "check that the export finished"));
    }
    Ok(Tensor::filled("load", &[size / width, width], |mut out: &mut [T]| {
        for part in parts {
            out.split_off_mut(..part.numbers.len())
                .expect("the parts fill it")
                .copy_from_slice(&part.numbers);
        }
    })?)
}
