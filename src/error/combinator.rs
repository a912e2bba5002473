//! A closure cannot track its caller. So a combinator notes where it was built, and a panic inside it says that,
//! with the whole shapes that it was called on.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;
use std::path::Path;

use itertools::Itertools;
use smallvec::SmallVec;

thread_local! {
    /// The calls that this thread is in, outermost first. Only the text of a panic depends on them.
    static CALLS: RefCell<Vec<Call>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Combinator {
    pub name: &'static str,
    built_at: &'static Location<'static>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Call {
    of: Combinator,
    shapes: SmallVec<SmallVec<usize, 4>, 2>,
}

impl Combinator {
    #[track_caller]
    pub fn here(name: &'static str) -> Combinator {
        Combinator { name, built_at: Location::caller() }
    }

    /// Runs `body` as a call on operands of these shapes.
    #[inline]
    pub fn call<R>(self, shapes: &[impl AsRef<[usize]>], body: impl FnOnce() -> R) -> R {
        let _call = self.enter(&mut shapes.iter().map(AsRef::as_ref));
        body()
    }

    /// The call lasts until what this gives is dropped.
    pub fn enter(self, shapes: &mut dyn Iterator<Item = &[usize]>) -> Entered {
        let shapes = shapes.map(SmallVec::from).collect();
        let _ = CALLS.try_with(|calls| calls.borrow_mut().push(Call { of: self, shapes }));
        Entered
    }
}

#[must_use]
pub(crate) struct Entered;

impl Drop for Entered {
    fn drop(&mut self) {
        let _ = CALLS.try_with(|calls| calls.borrow_mut().pop());
    }
}

impl Call {
    /// Innermost first.
    pub fn under_way() -> Vec<Call> {
        CALLS.try_with(|calls| calls.borrow().iter().rev().cloned().collect()).unwrap_or_default()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in the {}", self.of.name)?;
        // A combinator that is passed by name is called from the standard library, which tells the user nothing.
        if !Path::new(self.of.built_at.file()).ends_with("core/src/ops/function.rs") {
            write!(f, " built at {}", self.of.built_at)?;
        }
        match &self.shapes[..] {
            [] => Ok(()),
            [shape] => write!(f, ", called on shape {shape:?}"),
            shapes => write!(f, ", called on shapes {:?}", shapes.iter().format(" and ")),
        }
    }
}
