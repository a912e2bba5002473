//! A check for each exercise, in the order of the book.

mod arrays;
mod inside;
mod laws;
mod learning;
mod nested;
mod networks;

pub use arrays::*;
pub use inside::*;
pub use laws::*;
pub use learning::*;
pub use nested::*;
pub use networks::*;

use little_tensor::Tensor;

type Unary = fn(&Tensor) -> Tensor;
type Binary = fn(&Tensor, &Tensor) -> Tensor;
type Target = fn(&Tensor, &[Tensor]) -> Tensor;
