//! The format that a file's name stands for.

use std::path::Path;

use super::fault::{Fault, FileResult};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Npy,
    Idx,
    /// An idx file whose name promises unsigned bytes.
    IdxOfBytes,
    /// A table, with the separator that it is saved with.
    Table(char),
    Npz,
    Safetensors,
    /// The index of a model in several safetensors files.
    Shards,
}

const ENDINGS: [(&str, Format); 9] = [
    (".npy", Format::Npy),
    (".idx", Format::Idx),
    ("-ubyte", Format::IdxOfBytes),
    (".csv", Format::Table(',')),
    (".tsv", Format::Table('\t')),
    (".txt", Format::Table(' ')),
    (".npz", Format::Npz),
    (".safetensors", Format::Safetensors),
    (".safetensors.index.json", Format::Shards),
];

impl Format {
    pub fn of(path: &Path) -> FileResult<Format> {
        let name = path.to_string_lossy().to_ascii_lowercase();
        let inner = name.strip_suffix(".gz").unwrap_or(&name);
        match ENDINGS.iter().find(|(ending, _)| inner.ends_with(ending)) {
            Some((_, Format::Npz | Format::Safetensors | Format::Shards)) if is_named_gzip(path) => {
                Err(Fault::new(
                    "a file of named tensors cannot be gzipped",
                    "use a plain .npz or .safetensors file",
                ))
            }
            Some(&(_, format)) => Ok(format),
            None => Err(Fault::new(
                "the name does not tell the format",
                format!("end it with one of {}", ENDINGS.map(|(ending, _)| ending).join(" ")),
            )),
        }
    }

    /// The fault of giving this format to a function that is for another.
    pub fn misused(self) -> Fault {
        match self {
            Format::Npy | Format::Idx | Format::IdxOfBytes => {
                Fault::new("this format holds one tensor, with no names", "use `load` or `save`")
            }
            Format::Shards => Fault::new(
                "this is an index of shards",
                "read it with `load_named`, and save as one .safetensors file",
            ),
            Format::Table(_) => Fault::new("this format holds a table", "use `load_table` or `save_table`"),
            Format::Npz | Format::Safetensors => {
                Fault::new("this format holds tensors by name", "use `load_named` or `save_named`")
            }
        }
    }
}

pub(super) fn is_named_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}
