//! NumPy's `.npz`: a zip archive with one `.npy` for each name.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use im::OrdMap;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::bounded::{self, BoundedReader, DEFLATE_RATIO};
use super::fault::{Fault, FileResult};
use super::members::{Choice, Entry};
use super::{atomic, npy};
use crate::tensor::Tensor;

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Fault {
        match error {
            ZipError::Io(error) => error.into(),
            ZipError::InvalidArchive(_) => {
                Fault::damaged(format!("the archive is cut short, or is not a zip archive ({error})"))
            }
            _ => Fault::new(error, "save it with `numpy.savez` or `numpy.savez_compressed`"),
        }
    }
}

pub(super) fn read(
    path: &Path,
    choose: &mut dyn FnMut(&str, &Entry) -> Choice,
) -> FileResult<OrdMap<String, Tensor>> {
    let (file, len) = bounded::open(path)?;
    let mut archive = ZipArchive::new(file)?;
    check_directory(&archive, len)?;
    let (mut tensors, mut names) = (OrdMap::new(), BTreeSet::new());
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let (name, size, is_folder) = (member.name()?.into_owned(), member.size(), member.is_dir());
        let mut member = BufReader::new(member);
        // Zipping a folder adds these entries, which hold no data.
        let is_finder_note = name.starts_with("__MACOSX/") && !member.fill_buf()?.starts_with(&npy::MAGIC);
        if (is_folder && size == 0) || is_finder_note {
            continue;
        }
        let name = name.strip_suffix(".npy").unwrap_or(&name);
        let mut source = BoundedReader::new(member, size);
        // A member that is no array, such as a note, is a fault only if it is wanted.
        let header = npy::header(&mut source);
        let entry = header.as_ref().map_or_else(|_| Entry::default(), |header| npy::described(header));
        if !names.insert(name.to_owned()) {
            return Err(repeated_name().in_tensor(name));
        }
        if let Choice::Load(dtype) = choose(name, &entry) {
            let t = header.and_then(|header| npy::read_after(&header, source, dtype));
            tensors.insert(name.to_owned(), t.map_err(|fault| fault.in_tensor(name))?);
        }
    }
    Ok(tensors)
}

/// The directory's sizes bound what is allocated, so they are first held against the file's own length.
fn check_directory(archive: &ZipArchive<impl Read + Seek>, len: u64) -> FileResult<()> {
    // `zip` would show only one member of a name.
    if archive.has_duplicate_names() {
        return Err(repeated_name());
    }
    let (mut packed, mut inflated) = (0u64, 0u64);
    for index in 0..archive.len() {
        let member = archive.by_index_data(index)?;
        let is_stored = member.compression() == CompressionMethod::Stored;
        let most = member.compressed_size().saturating_mul(if is_stored { 1 } else { DEFLATE_RATIO });
        packed = packed.saturating_add(member.compressed_size());
        inflated = inflated.saturating_add(if is_stored { 0 } else { member.size() });
        if packed > len || member.size() > most {
            return Err(Fault::damaged("the archive's directory claims more data than the file holds"));
        }
    }
    bounded::check_inflated(inflated)
}

fn repeated_name() -> Fault {
    Fault::new("two members of the archive have the same name", "save it again, with a name for each array")
}

pub(super) fn write(path: &Path, tensors: &OrdMap<String, Tensor>) -> FileResult<()> {
    atomic::replace(path, |out| {
        let mut archive = ZipWriter::new(out);
        // As in `numpy.savez`: not compressed, and with room for members past 4 GiB.
        let options =
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        for (name, t) in tensors {
            let mut add = || {
                let member = format!("{name}.npy");
                if u16::try_from(member.len()).is_err() {
                    return Err(Fault::new("the name is too long for a zip archive", "shorten it"));
                }
                archive.start_file(member, options)?;
                npy::write(&mut archive, t)
            };
            add().map_err(|fault| fault.in_tensor(name))?;
        }
        archive.finish()?;
        Ok(())
    })
}
