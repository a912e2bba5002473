//! Stage 2: write a function for its base ranks, and use it on any higher ones.

use super::tensor::Tensor;

pub type Unary<'a, N> = &'a dyn Fn(&Tensor<N>) -> Tensor<N>;
pub type Binary<'a, N> = &'a dyn Fn(&Tensor<N>, &Tensor<N>) -> Tensor<N>;

/// `f` of each element.
pub fn tmap<N: Copy>(f: Unary<N>, t: &Tensor<N>) -> Tensor<N> {
    todo!()
}

/// `f` of each cell of rank `base`.
pub fn ext1<N: Copy>(f: Unary<N>, base: usize, t: &Tensor<N>) -> Tensor<N> {
    todo!()
}

/// `f` of each pair of elements. An operand of length 1 stretches. Other unequal lengths panic.
pub fn tmap2<N: Copy>(f: Binary<N>, t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    todo!()
}

/// Descends to rank `n` in `t` and rank `m` in `u`, by the rule of descent.
pub fn ext2<N: Copy>(f: Binary<N>, n: usize, m: usize, t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    todo!()
}
