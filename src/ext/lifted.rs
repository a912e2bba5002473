//! The descent rule inside `compile`, where one symbol stands for all the elements at each level.

use itertools::Itertools;

use crate::compile::lift;
use crate::error::Result;
use crate::tensor::Tensor;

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
    let for_one = |elements: &[Tensor]| {
        paired.iter().zip(elements).for_each(|(&k, element)| next[k] = element.clone());
        Ok(vec![lifted(next.each_ref(), bases, f)?])
    };
    Ok(lift(&paired.iter().map(|&k| operands[k]).collect_vec(), for_one)?.remove(0))
}
