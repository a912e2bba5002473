//! The checks of the book's exercises. Each takes the reader's function, and gives a [`Verdict`].
#![warn(missing_docs)]

mod attempt;
mod chapters;
mod draw;
mod flowers;
mod property;
mod secret;
mod value;

pub use chapters::*;
pub use property::Verdict;

/// What checks are made of, for those of the project's stages.
pub mod kit {
    pub use crate::attempt::{Attempt, expect, refuse, require};
    pub use crate::draw::Draw;
    pub use crate::flowers::learns_the_irises;
    pub use crate::property::{for_all, for_cases};
    pub use crate::value::Value;
}
