//! What the derivatives of a recurrence and of a sort are made of.

use crate::engine::bind;
use crate::error::Result;
use crate::ir::{Op, Sorting};
use crate::shape::{AxisMap, AxisSet};
use crate::tensor::Tensor;

/// The gradient runs through the same factors, from the other end.
pub(super) fn of_recurrence(start: u8, k: usize, factors: &Tensor, y: &Tensor, z: &Tensor) -> Result<Tensor> {
    let backwards = |t: &Tensor| t.flipped(AxisSet::from_iter([y.rank() - 1]));
    let factors = delayed(&backwards(factors)?, 0)?;
    let by_terms = backwards(&bind(Op::Recurrence { start: 0 }, &[&backwards(z)?, &factors])?)?;
    Ok(if k == 0 { by_terms } else { by_terms * delayed(y, start)? })
}

/// Each row moved one place on, with `first` in front.
pub(super) fn delayed(t: &Tensor, first: u8) -> Result<Tensor> {
    let (shape, last) = (t.shape(), t.rank() - 1);
    let (mut pads, moved) = (vec![[0, 0]; shape.len()], shape[last].min(1));
    pads[last][0] = moved;
    t.viewed(AxisMap::range(&shape, last, 0, shape[last] - moved))?.padded(&pads, &first.into())
}

/// Where each sorted number of `x` came from.
pub(super) fn origins(how: Sorting, x: &Tensor) -> Result<Tensor> {
    bind(Op::Sort(Sorting { positions: true, ..how }), &[x])
}
