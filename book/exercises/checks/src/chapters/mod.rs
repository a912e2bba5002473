//! A check for each exercise, in the order of the book.

mod arrays;
mod data;
mod derivatives;
mod inside;
mod laws;
mod learning;
mod nested;
mod networks;
mod optimisers;
mod sequences;
mod transfer;

pub use arrays::*;
pub use data::*;
pub use derivatives::*;
pub use inside::*;
pub use laws::*;
pub use learning::*;
pub use nested::*;
pub use networks::*;
pub use optimisers::*;
pub use sequences::*;
pub use transfer::*;

use little_tensor::Tensor;

type Unary = fn(&Tensor) -> Tensor;
type Binary = fn(&Tensor, &Tensor) -> Tensor;
type Target = fn(&Tensor, &[Tensor]) -> Tensor;
type Objective<'a> = &'a dyn Fn(&[Tensor]) -> Tensor;
type Lent<'a> = &'a dyn Fn(&Tensor) -> Tensor;
