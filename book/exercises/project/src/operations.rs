//! Stage 3: arithmetic at every rank, for any type of number.

use super::ext::{ext1, ext2};
use super::number::Number;
use super::tensor::Tensor;

/// `f` of each pair of numbers, with broadcasting.
pub fn pairwise<N: Number>(f: impl Fn(N, N) -> N, t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    todo!()
}

pub fn add<N: Number>(t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    pairwise(|a, b| a + b, t, u)
}

pub fn mul<N: Number>(t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    pairwise(|a, b| a * b, t, u)
}

/// Each number that is above 0 as it is, and a constant 0 for the others.
pub fn rectify<N: Number>(t: &Tensor<N>) -> Tensor<N> {
    todo!()
}

/// The total of each innermost row.
pub fn sum<N: Number>(t: &Tensor<N>) -> Tensor<N> {
    todo!()
}

/// The dot product, with base ranks 1 and 1.
pub fn dot<N: Number>(w: &Tensor<N>, t: &Tensor<N>) -> Tensor<N> {
    todo!()
}

/// The dot product of each row of the matrix `w` with `t`. Its base ranks are 2 and 1.
pub fn dot_2_1<N: Number>(w: &Tensor<N>, t: &Tensor<N>) -> Tensor<N> {
    todo!()
}
