mod error;
mod kernel;
pub mod limits;
mod op;
mod plan;
mod shape;
mod ops;
mod tensor;
pub use {error::Error, tensor::Tensor};
