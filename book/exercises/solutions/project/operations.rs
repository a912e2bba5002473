//! Stage 3: arithmetic at every rank, for any type of number.

use super::ext::{ext1, ext2};
use super::number::Number;
use super::tensor::Tensor;

/// `f` of each pair of numbers, with broadcasting.
pub fn pairwise<N: Number>(f: impl Fn(N, N) -> N, t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    ext2(&|a, b| Tensor::Scalar(f(a.item(), b.item())), 0, 0, t, u)
}

pub fn add<N: Number>(t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    pairwise(|a, b| a + b, t, u)
}

pub fn mul<N: Number>(t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    pairwise(|a, b| a * b, t, u)
}

/// Each number that is above 0 as it is, and a constant 0 for the others.
pub fn rectify<N: Number>(t: &Tensor<N>) -> Tensor<N> {
    t.map(|x| if x.real() > 0.0 { x } else { N::constant(0.0) })
}

/// The total of each innermost row.
pub fn sum<N: Number>(t: &Tensor<N>) -> Tensor<N> {
    let total = |row: &Tensor<N>| row.elements().iter().fold(N::constant(0.0), |sum, x| sum + x.item());
    ext1(&|row| Tensor::Scalar(total(row)), 1, t)
}

/// The dot product, with base ranks 1 and 1.
pub fn dot<N: Number>(w: &Tensor<N>, t: &Tensor<N>) -> Tensor<N> {
    sum(&mul(w, t))
}

/// The dot product of each row of the matrix `w` with `t`. Its base ranks are 2 and 1.
pub fn dot_2_1<N: Number>(w: &Tensor<N>, t: &Tensor<N>) -> Tensor<N> {
    ext2(&dot, 2, 1, w, t)
}
