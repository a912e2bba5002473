//! The reductions that have a quicker form than a loop over their axes.

use itertools::Itertools;

use super::lazy::Lazy;
use crate::ir::task::{SPARSEST, Summand, Term};
use crate::ir::{DType, Func};
use crate::shape::{AxisMap, AxisSet, MappedAxis};

/// The most numbers in a fold that is written out: a pooling window of 3 by 3.
pub(super) const MOST_WRITTEN_OUT: usize = 9;
/// With fewer results, a fold gains more by sharing a pass with its neighbours.
const FEWEST_RESULTS: usize = 512;

/// The two sides of `a * b` or of `sqr(a - b)`, if each has a kept axis to itself, as in a matrix product.
/// A matrix of half floats by a vector counts too, since a sweep would widen it in a pass of its own.
pub(super) fn as_product(value: &Lazy, is_kept: impl Fn(usize) -> bool) -> Option<(Summand, [Lazy; 2])> {
    let Term::Apply(func @ (Func::Mul | Func::Sqr), args) = value.root() else { return None };
    let (summand, sides) = match &value.terms[args[0]] {
        Term::Apply(Func::Sub, sides) if *func == Func::Sqr || args[0] == args[1] => {
            (Summand::SquaredDifference, sides)
        }
        _ if *func == Func::Mul => (Summand::Product, args),
        _ => return None,
    };
    let pair = [value.part(sides[0]), value.part(sides[1])];
    let is_own =
        |k: usize, axis| is_kept(axis) && pair[k].varies_along(axis) && !pair[1 - k].varies_along(axis);
    let has_own = [0, 1].map(|k| (0..value.shape.len()).any(|axis| is_own(k, axis)));
    let is_half_matrix = |k: usize| has_own[k] && pair[k].as_halves().is_some();
    (has_own == [true; 2] || (0..2).any(is_half_matrix)).then_some((summand, pair))
}

/// The value at each position of the folded axes, if those are few. Combining them is then a map, which fills
/// whole vectors and fuses with whatever reads it.
pub(super) fn written_out(value: &Lazy, axes: AxisSet, keep: bool) -> Option<Vec<Lazy>> {
    let (shape, count) = (&value.shape, axes.count_in(&value.shape));
    let is_few =
        count <= MOST_WRITTEN_OUT && shape.size() >= FEWEST_RESULTS * count && value.dtype != DType::I64;
    let is_dense = || {
        let strides = &value.leading_load()?.strides;
        let moves = |axis: &usize| shape[*axis] > 1;
        let finest = (0..shape.len())
            .filter(|axis| moves(axis) && !axes.has(*axis))
            .map(|axis| strides[axis])
            .min()?;
        // Short rows that lie end to end have a loop of their own.
        let is_rows = value.terms.len() == 1 && finest == count as isize;
        ((1..=SPARSEST).contains(&finest) && !is_rows).then_some(())
    };
    if count > 1 && !(is_few && is_dense().is_some() && as_product(value, |axis| !axes.has(axis)).is_none()) {
        return None;
    }
    let mapped = |axis: usize| match axes.has(axis) {
        true => keep.then(|| MappedAxis::repeat(1)),
        false => Some(MappedAxis::along(axis, shape[axis], 1)),
    };
    let map = AxisMap::new(shape.len(), (0..shape.len()).filter_map(mapped));
    let positions = (0..shape.len()).map(|axis| 0..if axes.has(axis) { shape[axis] } else { 1 });
    let part = |start: Vec<usize>| value.clone().viewed(&AxisMap { start: start.into(), ..map.clone() });
    Some(positions.multi_cartesian_product().map(part).collect())
}
