//! From the bytes of a file to the lines that hold a table.

use std::borrow::Cow;
use std::ops::RangeBounds;

use encoding_rs::Encoding;

use super::options::TableOptions;
use super::rows::{line, next_line};
use crate::io::fault::{Fault, FileResult, quoted};

pub(super) fn of<'a>(bytes: &'a [u8], options: &TableOptions) -> FileResult<Cow<'a, str>> {
    if let Some(format) = other_format(bytes) {
        let cause = format!("this is {format}, not a table in text");
        return Err(Fault::new(cause, "unpack or export it as CSV"));
    }
    let name = options.encoding.as_deref().unwrap_or("utf-8");
    let encoding = Encoding::for_label(name.as_bytes()).ok_or_else(|| {
        Fault::new(format!("no encoding is named {}", quoted(name)), "try `encoding(\"windows-1252\")`")
    })?;
    let (text, encoding, is_malformed) = encoding.decode(bytes);
    // UTF-16 with no byte order mark is often valid UTF-8, with a NUL beside each letter.
    if is_malformed || matches!(text.as_bytes(), [0, _, 0, ..] | [_, 0, _, 0, ..]) {
        let line = line(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(Fault::new(
            format!("line {line}: this is not text in {}", encoding.name()),
            "name its encoding with the option `encoding`, such as \"windows-1252\" or \"utf-16le\"",
        ));
    }
    let skips_any = options.skipped_last_lines > 0 || !options.skipped_lines.is_empty();
    Ok(if skips_any { without_skipped_lines(&text, options).into() } else { text })
}

fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let mentions = |words: &[u8]| bytes.windows(words.len()).any(|window| window == words);
    let opens_with = |tag: &[u8]| bytes.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    Some(match bytes {
        [b'P', b'K', 3, 4, ..] if mentions(b"xl/workbook") => "an Excel spreadsheet (.xlsx)",
        [b'P', b'K', 3, 4, ..] if mentions(b"opendocument.spreadsheet") => "a spreadsheet (.ods)",
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => "a zip archive",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an Excel spreadsheet (.xls)",
        [b'P', b'A', b'R', b'1', .., b'P', b'A', b'R', b'1'] => "a Parquet file",
        _ if opens_with(b"<!doctype html") || opens_with(b"<html") => "a web page",
        _ => return None,
    })
}

/// A skipped line stays as a blank one, so that the others keep their numbers.
fn without_skipped_lines(text: &str, options: &TableOptions) -> String {
    let mut text = text;
    for _ in 0..options.skipped_last_lines.min(text.len()) {
        text = text.trim_end().trim_end_matches(|c| c != '\n' && c != '\r');
    }
    let (mut kept, mut start, mut number) = (String::with_capacity(text.len()), 0, 1);
    while start < text.len() {
        let end = next_line(text, start);
        let end = end + usize::from(text[..end].ends_with('\r') && text[end..].starts_with('\n'));
        let is_skipped = options.skipped_lines.iter().any(|lines| lines.contains(&number));
        kept += if is_skipped { "\r\n" } else { &text[start..end] };
        (start, number) = (end, number + 1);
    }
    kept
}
