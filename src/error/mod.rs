//! What went wrong, in which operation, and what to do about it.

mod combinator;
mod quiet;

use std::fmt;
use std::panic::{AssertUnwindSafe, Location};
use std::sync::Arc;

use combinator::Call;
pub(crate) use combinator::{Combinator, Entered};
pub(crate) use quiet::quietly;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A refused operation. It prints the operation, the cause and the likely fix.
///
/// ```
/// use little_tensor::tensor;
///
/// let error = tensor![1, 2].try_add(tensor![1, 2, 3]).unwrap_err();
/// assert!(error.to_string().starts_with("add: cannot combine shapes [2] and [3]"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Report>);

/// What sort of thing went wrong, for a program that treats them differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shapes, types or values do not suit the operation, or are past a [limit](crate::limits).
    Argument,
    /// A matrix is singular or indefinite, or its factorisation did not converge.
    Numerical,
    /// There is no room for a tensor, in memory or on a GPU.
    Memory,
    /// The system could not read or write a file. Its `std::io::Error` is the [`source`](std::error::Error::source).
    Io,
    /// A file is damaged or cannot be read as asked, or its format cannot hold what was given.
    Format,
    /// A GPU is missing, or has failed.
    Device,
}

/// The system's own error. It is only ever read.
#[derive(Clone)]
struct Source(Arc<AssertUnwindSafe<std::io::Error>>);

impl PartialEq for Source {
    fn eq(&self, other: &Source) -> bool {
        self.0.kind() == other.0.kind()
    }
}

impl Eq for Source {}

#[derive(Clone, PartialEq, Eq)]
struct Report {
    kind: ErrorKind,
    source: Option<Source>,
    op: &'static str,
    cause: String,
    help: String,
    built_at: Option<&'static Location<'static>>,
    calls: Vec<Call>,
}

impl Error {
    /// What sort of thing went wrong.
    ///
    /// ```
    /// use little_tensor::{ErrorKind, tensor};
    ///
    /// assert_eq!(tensor![1, 2].try_add(tensor![1, 2, 3]).unwrap_err().kind(), ErrorKind::Argument);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// It blames the arguments, until it is told to be [`of_kind`](Error::of_kind).
    #[cold]
    pub(crate) fn new(op: &'static str, cause: impl fmt::Display, help: impl fmt::Display) -> Error {
        Error(Box::new(Report {
            kind: ErrorKind::Argument,
            source: None,
            op,
            cause: cause.to_string(),
            help: help.to_string(),
            built_at: None,
            calls: Vec::new(),
        }))
    }

    #[cold]
    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind = kind;
        self
    }

    /// Blames the operation that the user called, not the one it is made of.
    #[cold]
    pub(crate) fn named(mut self, op: &'static str) -> Error {
        self.0.op = op;
        self
    }

    /// Blames `op`, and puts `context` before the cause that an inner operation gave.
    #[cold]
    pub(crate) fn within(mut self, op: &'static str, context: impl fmt::Display) -> Error {
        self.0.cause = format!("{context}\n  {}: {}", self.0.op, self.0.cause);
        self.named(op)
    }

    /// Names the user's function that is to blame, where no [`Combinator::call`] of it is under way.
    #[cold]
    pub(crate) fn built_at(mut self, place: &'static Location<'static>) -> Error {
        self.0.built_at = Some(place);
        self
    }

    #[cfg(feature = "io")]
    pub(crate) fn caused_by(mut self, source: std::io::Error) -> Error {
        self.0.source = Some(Source(Arc::new(AssertUnwindSafe(source))));
        self
    }

    /// Puts the place where it lies before its cause.
    #[cfg(feature = "io")]
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Error {
        self.0.cause = format!("{place}: {}", self.0.cause);
        self
    }

    #[cold]
    #[track_caller]
    pub(crate) fn raise(mut self) -> ! {
        self.0.calls = Call::under_way();
        quiet::unwind_if_quiet(&self);
        panic!("{self}")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { op, cause, help, built_at, calls, .. } = &*self.0;
        writeln!(f, "{op}: {cause}")?;
        if let Some(place) = built_at {
            writeln!(f, "  in the function built at {place}")?;
        }
        calls.iter().try_for_each(|call| writeln!(f, "  {call}"))?;
        write!(f, "  help: {help}")
    }
}

// `unwrap` and `main` print with `Debug`, and should be as readable as a panic.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0.source.as_ref()?.0.0)
    }
}

/// Turns a `try_` form into the panicking form.
pub(crate) trait OrPanic<T> {
    fn or_panic(self) -> T;
}

impl<T> OrPanic<T> for Result<T> {
    #[inline]
    #[track_caller]
    fn or_panic(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => error.raise(),
        }
    }
}
