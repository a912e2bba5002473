//! `ext1` and `ext2`: they check the shapes, and choose between descent and its two faster forms.

use super::cells::Cells;
use super::lifted::lifted;
use super::{descend, descend_both, numbers};
use crate::error::{Combinator, OrPanic, Result};
use crate::shape::{Shape, frame};
use crate::tensor::Tensor;

/// Extends `f`, a function for tensors of rank `base`, to every higher rank.
///
/// The extended function descends to each cell of that rank, and calls `f` on it: once, and in order.
/// With no cells, it calls `f` once on zeros to learn the shape. Inside [`compile`](crate::compile()),
/// where its result depends on an argument, `f` is recorded for one cell and lifted over all.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let spread = ext1(|row| row.max(..) - row.min(..), 1);
/// assert_eq!(spread(&tensor![1, 5, 2]), Tensor::from(4));
/// assert_eq!(spread(&tensor![[1, 5, 2], [0, 0, 7]]), tensor![4, 7]);
/// ```
///
/// # Panics
/// The extended function panics if a rank is below the base rank, or the results of `f` differ in shape.
#[doc(alias("vmap", "apply_along_axis"))]
#[track_caller]
pub fn ext1(f: impl Fn(&Tensor) -> Tensor, base: usize) -> impl Fn(&Tensor) -> Tensor {
    let ext1 = Combinator::here("ext1");
    move |t| {
        let gather = |[t]: [&Tensor; 1], cells: &mut Cells| match numbers::runs([t], [base]) {
            Some(runs) => runs.gather(
                cells,
                #[inline(always)]
                |t, _| f(t),
            ),
            None => descend(&f, base, t, cells),
        };
        let shapes = [t.shape()];
        ext1.call(&shapes, || extended(ext1.name, [t], &shapes, [base], &|[t]| f(t), &gather).or_panic())
    }
}

/// Extends `f`, a function for two tensors of ranks `base_t` and `base_u`, to all higher ranks.
///
/// The extended function descends into the operand that is further above its base rank. Where both are equally far
/// it pairs their elements, and a length of 1 stretches. At base ranks 0 this is NumPy's broadcasting.
/// `f` is called as by [`ext1`].
///
/// ```
/// use little_tensor::prelude::*;
///
/// let t = tensor![[1, 2], [3, 4]];
/// assert_eq!(ext2(add, 0, 0)(&t, &tensor![10, 20]), tensor![[11, 22], [13, 24]]);
/// assert_eq!(ext2(add, 1, 0)(&t, &tensor![10, 20]), tensor![[11, 12], [23, 24]]);
/// ```
///
/// # Panics
/// The extended function panics where that of [`ext1`] would, or if it must pair unequal lengths.
#[track_caller]
pub fn ext2(
    f: impl Fn(&Tensor, &Tensor) -> Tensor,
    base_t: usize,
    base_u: usize,
) -> impl Fn(&Tensor, &Tensor) -> Tensor {
    let (ext2, bases) = (Combinator::here("ext2"), [base_t, base_u]);
    move |t, u| {
        let gather = |operands: [&Tensor; 2], cells: &mut Cells| match numbers::runs(operands, bases) {
            Some(runs) => runs.gather(
                cells,
                #[inline(always)]
                |t, u| f(t, u),
            ),
            None => descend_both(&f, bases, operands, cells),
        };
        let shapes = [t.shape(), u.shape()];
        ext2.call(&shapes, || {
            extended(ext2.name, [t, u], &shapes, bases, &|[t, u]| f(t, u), &gather).or_panic()
        })
    }
}

/// Checks the shapes, and gathers the results of `f`.
fn extended<const N: usize>(
    op: &'static str,
    operands: [&Tensor; N],
    shapes: &[Shape; N],
    bases: [usize; N],
    f: &dyn Fn([&Tensor; N]) -> Tensor,
    gather: &dyn Fn([&Tensor; N], &mut Cells),
) -> Result<Tensor> {
    if (0..N).all(|k| shapes[k].len() == bases[k]) {
        return Ok(f(operands));
    }
    let frame = frame(op, &std::array::from_fn::<_, N, _>(|k| (&shapes[k][..], bases[k])))?;
    if operands.iter().any(|operand| operand.is_symbolic()) {
        return lifted(operands, bases, f);
    }
    let mut cells = Cells::new(op, frame);
    if cells.expects_none() {
        let cell = |k: usize| &shapes[k][shapes[k].len() - bases[k]..];
        let zeros: [_; N] =
            std::array::from_fn(|k| Tensor::from(0).cast(operands[k].dtype()).broadcast_to(cell(k)));
        return cells.none_like(&f(zeros.each_ref()));
    }
    gather(operands.map(Tensor::settled), &mut cells);
    // The operands are constants, but `f` has captured something that is being recorded.
    if cells.are_symbolic() { lifted(operands, bases, f) } else { cells.finish() }
}
