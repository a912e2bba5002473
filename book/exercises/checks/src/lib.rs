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
#[allow(missing_docs)]
pub mod shim {
    pub struct SameShape(pub little_tensor::Tensor, pub little_tensor::Tensor);
    pub struct AtLeast<const N: usize>(pub little_tensor::Tensor);
}
