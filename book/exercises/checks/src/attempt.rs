//! One call of the reader's code, which may panic.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::value::Value;

/// What was expected of one call, and what came.
pub struct Attempt {
    pub(crate) expected: String,
    pub(crate) got: Got,
}

pub(crate) enum Got {
    Right,
    Wrong(String),
    /// The place of the `todo!()` that was reached.
    Todo(String),
}

/// `answer` must give `expected`, up to rounding.
pub fn expect<V: Value>(expected: V, answer: impl FnOnce() -> V) -> Attempt {
    require(expected.show(), || {
        let got = answer();
        (!got.matches(&expected)).then(|| got.show())
    })
}

/// For a question with many right answers. `complaint` says what came, if that is not as `expected` describes.
pub fn require(expected: impl Into<String>, complaint: impl FnOnce() -> Option<String>) -> Attempt {
    let got = match quietly(complaint) {
        Ok(None) => Got::Right,
        Ok(Some(got)) => Got::Wrong(got),
        Err(panic) if panic.is_todo() => Got::Todo(panic.place),
        Err(Panic { place, message }) => Got::Wrong(format!("a panic at {place}\n{message}")),
    };
    Attempt { expected: expected.into(), got }
}

/// `answer` must panic.
pub fn refuse<V: Value>(answer: impl FnOnce() -> V) -> Attempt {
    let got = match quietly(answer) {
        Ok(value) => Got::Wrong(value.show()),
        Err(panic) if panic.is_todo() => Got::Todo(panic.place),
        Err(_) => Got::Right,
    };
    Attempt { expected: "a panic".into(), got }
}

impl Attempt {
    /// Says what was compared, where that is not simply the answer.
    pub fn about(self, subject: &str) -> Attempt {
        Attempt { expected: format!("{subject}:\n{}", self.expected), ..self }
    }

    /// This attempt if it failed, and otherwise the next.
    pub fn and(self, next: impl FnOnce() -> Attempt) -> Attempt {
        if matches!(self.got, Got::Right) { next() } else { self }
    }
}

#[derive(Default)]
pub(crate) struct Panic {
    place: String,
    message: String,
}

impl Panic {
    fn is_todo(&self) -> bool {
        self.message.starts_with("not yet implemented")
    }
}

thread_local! {
    static IS_QUIET: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<Panic> = RefCell::default();
}

/// Catches a panic without printing it, since shrinking may meet it a hundred times.
fn quietly<T>(f: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                return print(info);
            }
            let place = info.location().map(|at| format!("{}:{}", at.file(), at.line())).unwrap_or_default();
            LAST_PANIC.set(Panic { place, message: info.payload_as_str().unwrap_or_default().into() });
        }));
    });
    let was_quiet = IS_QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(f));
    IS_QUIET.set(was_quiet);
    result.map_err(|_| LAST_PANIC.take())
}
