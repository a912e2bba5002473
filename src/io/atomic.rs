//! Replacing a file all at once, so that a kill or a full disk leaves the old one whole.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::{Compression, write::GzEncoder};

use super::fault::{Fault, Outcome};
use super::format::is_named_gzip;

/// Lets `write` fill a new file beside `path`, which takes its place once it is on the disk.
pub(super) fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Outcome<()>) -> Outcome<()> {
    // A link stays a link, and the file that it leads to is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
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

/// `replace`, through gzip if the name asks for it.
pub(super) fn replace_stream(path: &Path, write: impl FnOnce(&mut dyn Write) -> Outcome<()>) -> Outcome<()> {
    replace(path, |out| {
        if !is_named_gzip(path) {
            return write(out);
        }
        let mut gzip = BufWriter::new(GzEncoder::new(out, Compression::default()));
        write(&mut gzip)?;
        gzip.into_inner().map_err(|error| error.into_error())?.finish()?.flush().map_err(Fault::from)
    })
}
