//! From a file to a table: the text, its sheet, its rows, and then the codes of its labels.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::body::{self, Part, Role};
use super::cell::is_missing;
use super::coding::Coding;
use super::column::Pick;
use super::guess;
use super::options::{ColumnKind, TableOptions};
use super::sheet::Sheet;
use super::{Table, dates, text};
use crate::cpu::{Element, with_element};
use crate::io::bounded::BoundedReader;
use crate::io::fault::{Fault, FileResult, quoted};
use crate::ir::DType;
use crate::tensor::Tensor;

pub(in crate::io) fn read(path: &Path, options: &TableOptions) -> FileResult<Table> {
    BoundedReader::plain_or_gzipped(path)?.with_text(|bytes| parse(&text::of(bytes, options)?, options))
}

fn parse(text: &str, options: &TableOptions) -> FileResult<Table> {
    let sheet = guess::sheet(text, options)?;
    let (wanted, kinds) = wanted_columns(&sheet, options)?;
    let kept = wanted.iter().copied().sorted().dedup().collect_vec();
    let names =
        sheet.names.as_ref().map(|names| kept.iter().map(|&column| names[column].clone()).collect_vec());
    let first = options.first.as_ref();
    let models = first.map(|first| matching_columns(first, names.as_deref(), kept.len())).transpose()?;
    let model = |index: usize| models.as_ref().and_then(|models| models[index]);
    let date_format = options.date_format.as_deref().or(first.and_then(|first| first.date_format.as_deref()));
    let codings = Vec::from_fn(kept.len(), |index| Coding {
        sheet: &sheet,
        index,
        in_file: kept[index],
        kind: kinds[kept[index]],
        known: first.zip(model(index)).map(|(first, column)| first.labels[column].as_deref()),
        date_format,
    });
    let dtype = options.dtype.or(first.map(|first| first.data.dtype())).unwrap_or(DType::F64);
    let table = with_element!(dtype, T => {
        let mut parts = parts::<T>(&sheet, &codings, options)?;
        let labels = codings.iter().map(|coding| coding.code(&mut parts)).collect::<FileResult<Vec<_>>>()?;
        if !sheet.is_saved && !options.keeps_totals {
            guess::check_for_totals(&sheet, &parts, &labels)?;
        }
        let (data, date_format) = (joined(parts, kept.len())?, date_format.map(Into::into));
        Table { data, names: names.map(Into::into), labels: labels.into(), date_format }
    });
    check_date_format(&table, options)?;
    let order = wanted.iter().map(|column| kept.partition_point(|other| other < column));
    let order = order.sorted_by_key(|&index| model(index).unwrap_or(usize::MAX)).collect_vec();
    Ok(if order.iter().copied().eq(0..kept.len()) { table } else { table.picked(&order)? })
}

/// The file's columns that the table will have, and the kind that the options give each of the file's.
fn wanted_columns(
    sheet: &Sheet,
    options: &TableOptions,
) -> FileResult<(Vec<usize>, Vec<Option<ColumnKind>>)> {
    let find = |pick: &Pick| pick.among("load", sheet.names.as_deref(), sheet.roles.len());
    let mut wanted: Vec<_> = match &options.columns {
        Some(picks) => picks.iter().map(find).try_collect()?,
        None => sheet.roles.iter().positions(|role| *role == Role::Data).collect(),
    };
    let left_out: Vec<_> = options.left_out.iter().map(find).try_collect()?;
    wanted.retain(|column| !left_out.contains(column));
    if wanted.is_empty() {
        return Err(Fault::new("there are no columns of data", "check the options `columns` and `index`"));
    }
    let mut kinds = vec![None; sheet.roles.len()];
    for (pick, kind) in &options.kinds {
        kinds[find(pick)?] = Some(*kind);
    }
    Ok((wanted, kinds))
}

/// For each column of a file, the first table's column of the same name or, without names, the same position.
fn matching_columns(first: &Table, names: Option<&[String]>, width: usize) -> FileResult<Vec<Option<usize>>> {
    match (first.names(), names) {
        (Some(known), Some(names)) if known != names => {
            let columns: FxHashMap<_, _> = known.iter().zip(0..).collect();
            let matches = names.iter().map(|name| columns.get(name).copied()).collect_vec();
            match names.iter().zip(&matches).find(|(_, found)| found.is_none()) {
                Some((name, _)) if known.iter().any(|known| !names.contains(known)) => Err(Fault::new(
                    format!("the first table has no column {}, and this one lacks one of its", quoted(name)),
                    "spell the names as the first table does, or use the option `without`",
                )),
                _ => Ok(matches),
            }
        }
        _ if width == first.labels.len() => Ok((0..width).map(Some).collect()),
        _ => Err(Fault::new(
            format!("it has {width} columns, but the first table has {}", first.labels.len()),
            "give both a header, so that their columns can be matched by name, or use the option `columns`",
        )),
    }
}

/// The rows, in which each column is numbers with gaps, or text throughout.
fn parts<'a, T: Element>(
    sheet: &Sheet<'a>,
    codings: &[Coding],
    options: &TableOptions,
) -> FileResult<Vec<Part<'a, T>>> {
    let passed_over =
        |&role: &Role| if role == Role::Unused && options.columns.is_none() { role } else { Role::LeftOut };
    let mut roles = sheet.roles.iter().map(passed_over).collect_vec();
    for coding in codings {
        roles[coding.in_file] = if coding.expects_text() { Role::Text } else { Role::Data };
    }
    let parts = body::read(sheet.body, &roles, sheet.notation, options)?;
    let is_mixed = |coding: &&Coding| {
        let seen = || parts.iter().map(|part: &Part<T>| &part.columns[coding.index]);
        seen().any(|seen| seen.has_numbers)
            && seen().flat_map(|seen| &seen.texts).any(|text| !is_missing(&text.cell))
    };
    let mixed = codings.iter().filter(is_mixed).collect_vec();
    if mixed.is_empty() {
        return Ok(parts);
    }
    // The spelling of numbers was not kept, since few columns turn out to need it.
    drop(parts);
    mixed.iter().for_each(|coding| roles[coding.in_file] = Role::Text);
    body::read(sheet.body, &roles, sheet.notation, options)
}

/// A format that fits nothing is a slip, which would leave dates coded as plain text.
fn check_date_format(table: &Table, options: &TableOptions) -> FileResult<()> {
    let Some(format) = &options.date_format else { return Ok(()) };
    let mut firsts = table.labels.iter().flatten().filter_map(|labels| labels.first());
    if firsts.any(|label| dates::formatted(label, format).is_some()) {
        return Ok(());
    }
    Err(Fault::new(
        format!("no column of text has dates like {}", quoted(format)),
        "mend the option `date_format`; dates that are only digits also need `kind` with `ColumnKind::Dates`",
    ))
}

fn joined<T: Element>(parts: Vec<Part<T>>, width: usize) -> FileResult<Tensor> {
    let size: usize = parts.iter().map(|part| part.numbers.len()).sum();
    Ok(Tensor::filled("load", &[size / width, width], |mut out: &mut [T]| {
        let room = |part: &Part<T>| out.split_off_mut(..part.numbers.len()).expect("the parts fill it");
        let rooms = parts.iter().map(room).collect_vec();
        rooms.into_par_iter().zip(parts).for_each(|(room, part)| room.copy_from_slice(&part.numbers));
    })?)
}
