//! Stage 8: the same network on flat buffers, with plain loops and no recursion on the nesting.

use super::tensor::Tensor;

/// A shape, and the numbers in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Flat {
    pub shape: Vec<usize>,
    pub numbers: Vec<f64>,
}

pub fn pack(t: &Tensor<f64>) -> Flat {
    todo!()
}

pub fn unpack(t: &Flat) -> Tensor<f64> {
    todo!()
}

/// `w` is a matrix, `[outputs, inputs]`. It turns `[.., inputs]` into `[.., outputs]`.
pub fn dot_2_1(w: &Flat, t: &Flat) -> Flat {
    todo!()
}

/// Adds the vector `bias` to each innermost row of `t`. They have the same length.
pub fn add_bias(t: &Flat, bias: &Flat) -> Flat {
    todo!()
}

/// What the network of stage 7 gives.
pub fn network(t: &Flat, theta: &[Flat]) -> Flat {
    todo!()
}
