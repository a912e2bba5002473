//! The checks of the book's exercises. Each takes the reader's function, and gives a [`Verdict`].
#![warn(missing_docs)]

mod attempt;
mod chapters;
mod draw;
mod flowers;
mod property;
mod value;

pub use chapters::*;
pub use property::Verdict;
