//! The descent rule, as recursion on tensors whose shapes have been checked.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::compile::lift;
use crate::error::Result;
use crate::tensor::Tensor;

/// Visits the cells of rank `base`, in order.
pub(super) fn each_cell(t: &Tensor, base: usize, visit: &mut impl FnMut(&Tensor)) {
    match t.rank() - base {
        0 => visit(t),
        // Unlike the recursive call, this one can be inlined into the loop.
        1 => t.for_each_element(visit),
        _ => t.for_each_element(|element| each_cell(element, base, visit)),
    }
}

/// Visits the pairs of cells of the base ranks, in order.
pub(super) fn each_pair_of_cells(
    t: &Tensor,
    u: &Tensor,
    bases: [usize; 2],
    visit: &mut impl FnMut(&Tensor, &Tensor),
) {
    let excess = [t.rank() - bases[0], u.rank() - bases[1]];
    match (excess, excess[0].cmp(&excess[1])) {
        ([_, 0], _) => each_cell(t, bases[0], &mut |t| visit(t, u)),
        ([0, _], _) => each_cell(u, bases[1], &mut |u| visit(t, u)),
        (_, Ordering::Greater) => t.for_each_element(|t| each_pair_of_cells(t, u, bases, visit)),
        (_, Ordering::Less) => u.for_each_element(|u| each_pair_of_cells(t, u, bases, visit)),
        _ if t.tlen() == 1 => each_pair_of_cells(&t.tref(0), u, bases, visit),
        _ if u.tlen() == 1 => each_pair_of_cells(t, &u.tref(0), bases, visit),
        ([1, 1], _) => t.for_each_pair(u, visit),
        _ => t.for_each_pair(u, |t, u| each_pair_of_cells(t, u, bases, visit)),
    }
}

/// The same descent inside `compile`, where one symbol stands for all the elements at each level.
pub(super) fn lifted<const N: usize>(
    operands: [&Tensor; N],
    bases: [usize; N],
    f: &dyn Fn([&Tensor; N]) -> Tensor,
) -> Result<Tensor> {
    let excess = |k: usize| operands[k].rank() - bases[k];
    let deepest = (0..N).max_set_by_key(|&k| excess(k));
    if excess(deepest[0]) == 0 {
        return Ok(f(operands));
    }
    let len = deepest.iter().map(|&k| operands[k].tlen()).find(|&len| len != 1).unwrap_or(1);
    let (paired, stretched): (Vec<usize>, Vec<usize>) =
        deepest.iter().partition(|&&k| operands[k].tlen() == len);
    let mut next = operands.map(Tensor::clone);
    stretched.iter().for_each(|&k| next[k] = operands[k].tref(0));
    lift(&paired.iter().map(|&k| operands[k]).collect_vec(), &mut |elements| {
        paired.iter().zip(elements).for_each(|(&k, element)| next[k] = element.clone());
        lifted(next.each_ref(), bases, f)
    })
}
