//! Stage 2: write a function for its base ranks, and use it on any higher ones.

use super::tensor::Tensor;

pub type Unary<'a, N> = &'a dyn Fn(&Tensor<N>) -> Tensor<N>;
pub type Binary<'a, N> = &'a dyn Fn(&Tensor<N>, &Tensor<N>) -> Tensor<N>;

/// `f` of each element.
pub fn tmap<N: Copy>(f: Unary<N>, t: &Tensor<N>) -> Tensor<N> {
    Tensor::Nested(t.elements().iter().map(f).collect())
}

/// `f` of each cell of rank `base`.
pub fn ext1<N: Copy>(f: Unary<N>, base: usize, t: &Tensor<N>) -> Tensor<N> {
    if t.rank() == base { f(t) } else { tmap(&|element| ext1(f, base, element), t) }
}

/// `f` of each pair of elements. An operand of length 1 stretches. Other unequal lengths panic.
pub fn tmap2<N: Copy>(f: Binary<N>, t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    match (t.elements(), u.elements()) {
        ([only], _) => tmap(&|b| f(only, b), u),
        (_, [only]) => tmap(&|a| f(a, only), t),
        (left, right) => {
            assert_eq!(left.len(), right.len(), "tmap2: the lengths differ");
            Tensor::Nested(left.iter().zip(right).map(|(a, b)| f(a, b)).collect())
        }
    }
}

/// Descends to rank `n` in `t` and rank `m` in `u`, by the rule of descent.
pub fn ext2<N: Copy>(f: Binary<N>, n: usize, m: usize, t: &Tensor<N>, u: &Tensor<N>) -> Tensor<N> {
    let again = |a: &Tensor<N>, b: &Tensor<N>| ext2(f, n, m, a, b);
    match (t.rank() - n, u.rank() - m) {
        (0, 0) => f(t, u),
        (left, right) if left > right => tmap(&|a| again(a, u), t),
        (left, right) if left < right => tmap(&|b| again(t, b), u),
        _ => tmap2(&again, t, u),
    }
}
