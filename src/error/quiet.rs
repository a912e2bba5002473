//! Trying a user's function that may be refused, where a refusal is nothing to tell them about.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::Error;

thread_local! {
    static ATTEMPTS: Cell<usize> = const { Cell::new(0) };
}

/// A gradient's rule may build another like itself, without end.
const DEEPEST: usize = 3;

/// The result of `attempt`, unless it panics or lies too deep among others.
pub(crate) fn quietly<R>(attempt: impl FnOnce() -> R) -> Option<R> {
    let depth = ATTEMPTS.replace(ATTEMPTS.get() + 1);
    let result = (depth < DEEPEST).then(|| catch_unwind(AssertUnwindSafe(attempt)).ok()).flatten();
    ATTEMPTS.set(depth);
    result
}

/// Unlike a panic, this prints nothing.
pub(super) fn unwind_if_quiet(error: &Error) {
    if ATTEMPTS.try_with(Cell::get).is_ok_and(|depth| depth > 0) {
        resume_unwind(Box::new(error.to_string()));
    }
}
