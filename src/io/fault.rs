//! What is wrong with a file, before it is known which call and which path to blame.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};

pub(super) type FileResult<T> = std::result::Result<T, Fault>;

pub(super) struct Fault(Error);

impl Fault {
    pub fn new(cause: impl Display, help: impl Display) -> Fault {
        Fault(Error::new("file", cause, help).of_kind(ErrorKind::Format))
    }

    pub fn damaged(cause: impl Display) -> Fault {
        Fault::new(cause, "the file is damaged or incomplete: save or download it again")
    }

    /// Says where in the file it lies.
    pub fn at(self, place: impl Display) -> Fault {
        Fault(self.0.at(place))
    }

    pub fn in_tensor(self, name: &str) -> Fault {
        self.at(format_args!("tensor {}", quoted(name)))
    }
}

impl From<Error> for Fault {
    /// The arguments that an operation refuses here are the file's.
    fn from(error: Error) -> Fault {
        Fault(if error.kind() == ErrorKind::Argument { error.of_kind(ErrorKind::Format) } else { error })
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        use io::ErrorKind::{InvalidData, InvalidInput, NotFound, OutOfMemory, UnexpectedEof};
        let failed = |kind, help| Fault(Error::new("file", &error, help).of_kind(kind));
        let Fault(report) = match error.kind() {
            UnexpectedEof => Fault::damaged("the data is cut short"),
            InvalidData | InvalidInput if error.raw_os_error().is_none() => {
                Fault::damaged(format!("the data is corrupt ({error})"))
            }
            NotFound => failed(ErrorKind::Io, "check the path; a relative one starts at the working folder"),
            OutOfMemory => failed(ErrorKind::Memory, "split the file, and work in batches"),
            _ => failed(ErrorKind::Io, "check the path, its permissions and the room on the disk"),
        };
        Fault(report.caused_by(error))
    }
}

/// Runs `work`, and blames `op` and `path` for its fault.
pub(super) fn on_file<T>(
    op: &'static str,
    path: impl AsRef<Path>,
    work: impl FnOnce(&Path) -> FileResult<T>,
) -> Result<T> {
    let path = path.as_ref();
    work(path).map_err(|fault| fault.at(path.display()).0.named(op))
}

/// A file's text as a message shows it: short, and with no character that a terminal would obey.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first `most` of some texts, each as `quoted` shows it.
pub(super) fn listed(texts: &[String], most: usize) -> String {
    let shown = texts.iter().take(most).map(|text| quoted(text));
    Vec::from_iter(shown.chain((texts.len() > most).then(|| "...".to_owned()))).join(", ")
}
