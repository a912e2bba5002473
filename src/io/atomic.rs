//! Replacing a file all at once, so that a kill or a full disk leaves the old one whole.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::{Compression, write::GzEncoder};

use super::fault::{Fault, FileResult};
use super::format::is_named_gzip;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Lets `write` fill a new file beside `path`, which takes its place once it is on the disk.
pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> FileResult<()>,
) -> FileResult<()> {
    let path = behind_links(path)?;
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(Fault::new("this is not a file that may be overwritten", "save under another name"));
    }
    let folder = path.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| Fault::new("its folder does not exist", "create the folder first"))?;
    // `create_new` gives the permissions of any new file, where tempfile's own are private.
    let draft =
        tempfile::Builder::new().prefix(".saving-").make_in(folder, |draft| File::create_new(draft))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, draft.as_file());
    write(&mut out)?;
    out.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    draft.persist(&path).map_err(|error| error.error)?;
    // The save has happened. Not every system can also make the new name outlast a power cut.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Where a chain of links ends, whether or not a file is there yet. Renaming onto a link would destroy it.
fn behind_links(path: &Path) -> FileResult<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(Fault::new("its symbolic links go round in a loop, or are too many", "point the link at a file"))
}

/// `replace`, through gzip if the name asks for it. The reader inflates no more than `most_inflated` bytes.
pub(super) fn replace_stream(
    path: &Path,
    most_inflated: u64,
    write: impl FnOnce(&mut dyn Write) -> FileResult<()>,
) -> FileResult<()> {
    replace(path, |out| {
        if !is_named_gzip(path) {
            return write(out);
        }
        let mut gzip = BufWriter::new(Counted(GzEncoder::new(out, Compression::default()), 0));
        write(&mut gzip)?;
        let Counted(gzip, bytes) = gzip.into_inner().map_err(|error| error.into_error())?;
        if bytes > most_inflated {
            let cause = format!("{bytes} bytes are past the limit of {most_inflated} for a gzipped file");
            return Err(Fault::new(cause, "leave .gz off the name"));
        }
        Ok(gzip.finish()?.flush()?)
    })
}

/// A writer, and how many bytes it has taken.
struct Counted<W>(W, u64);

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1 += count as u64)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}
