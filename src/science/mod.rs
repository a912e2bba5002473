//! The scientist's vocabulary: order, indexing, `einsum`, linear algebra and more mathematics, composed from simpler
//! operations.

mod einsum;
mod folds;
mod indexing;
#[cfg(feature = "linalg")]
mod linalg;
mod numbers;
mod order;

pub use einsum::einsum;
