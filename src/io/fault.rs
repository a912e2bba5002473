//! What is wrong with a file, before it is known which call and which path to blame.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::error::{Error, Result};

pub(super) type FileResult<T> = std::result::Result<T, Fault>;

pub(super) struct Fault {
    cause: String,
    help: String,
}

impl Fault {
    pub fn new(cause: impl Display, help: impl Display) -> Fault {
        Fault { cause: cause.to_string(), help: help.to_string() }
    }

    pub fn damaged(cause: impl Display) -> Fault {
        Fault::new(cause, "the file is damaged or incomplete: save or download it again")
    }

    /// Says where in the file it lies.
    pub fn at(self, place: impl Display) -> Fault {
        Fault { cause: format!("{place}: {}", self.cause), ..self }
    }

    pub fn in_tensor(self, name: &str) -> Fault {
        self.at(format_args!("tensor {}", quoted(name)))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        let (cause, help) = error.into_cause_and_help();
        Fault { cause, help }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        match error.kind() {
            ErrorKind::UnexpectedEof => Fault::damaged("the data is cut short"),
            ErrorKind::InvalidData | ErrorKind::InvalidInput if error.raw_os_error().is_none() => {
                Fault::damaged(format!("the data is corrupt ({error})"))
            }
            ErrorKind::NotFound => {
                Fault::new(error, "check the path; a relative one starts at the working folder")
            }
            ErrorKind::OutOfMemory => Fault::new(error, "split the file, and work in batches"),
            _ => Fault::new(error, "check the path, its permissions and the room on the disk"),
        }
    }
}

/// Runs `work`, and blames `op` and `path` for its fault.
pub(super) fn on_file<T>(
    op: &'static str,
    path: impl AsRef<Path>,
    work: impl FnOnce(&Path) -> FileResult<T>,
) -> Result<T> {
    let path = path.as_ref();
    work(path).map_err(|Fault { cause, help }| Error::new(op, format!("{}: {cause}", path.display()), help))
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
