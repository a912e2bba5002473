//! Extending a function from its base ranks to every rank, by descent.
//!
//! The two recursions here are the book's, and they are the meaning. `numbers` is the same for rank 0 as one loop, and
//! `lifted` is the same inside `compile`, where one recorded cell stands for all.

mod cells;
mod extend;
mod lifted;
mod numbers;

use std::cmp::Ordering;

pub(crate) use cells::Cells;
pub use extend::{ext1, ext2};

use crate::tensor::Tensor;

/// Gathers `f` of each cell of rank `base`, in order.
fn descend(f: &impl Fn(&Tensor) -> Tensor, base: usize, t: &Tensor, cells: &mut Cells) {
    match t.rank() - base {
        // `compile` is recording `f`, which is then lifted instead.
        _ if cells.are_symbolic() => {}
        0 => cells.gather(|| f(t)),
        // Unlike the recursive call, this one can be inlined into the loop.
        1 => t.for_each_element(|cell| cells.gather(|| f(cell))),
        _ => t.for_each_element(|element| descend(f, base, element, cells)),
    }
}

/// Gathers `f` of each pair of cells of the base ranks, in order.
fn descend_both(
    f: &impl Fn(&Tensor, &Tensor) -> Tensor,
    bases: [usize; 2],
    [t, u]: [&Tensor; 2],
    cells: &mut Cells,
) {
    let excess = [t.rank() - bases[0], u.rank() - bases[1]];
    match (excess, excess[0].cmp(&excess[1])) {
        _ if cells.are_symbolic() => {}
        ([_, 0], _) => descend(&|t| f(t, u), bases[0], t, cells),
        ([0, _], _) => descend(&|u| f(t, u), bases[1], u, cells),
        (_, Ordering::Greater) => t.for_each_element(|t| descend_both(f, bases, [t, u], cells)),
        (_, Ordering::Less) => u.for_each_element(|u| descend_both(f, bases, [t, u], cells)),
        _ if t.tlen() == 1 => descend_both(f, bases, [&t.tref(0), u], cells),
        _ if u.tlen() == 1 => descend_both(f, bases, [t, &u.tref(0)], cells),
        ([1, 1], _) => t.for_each_pair(u, |t, u| cells.gather(|| f(t, u))),
        _ => t.for_each_pair(u, |t, u| descend_both(f, bases, [t, u], cells)),
    }
}
