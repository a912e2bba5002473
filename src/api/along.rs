//! Picking and adding single numbers by their positions along an axis. Those are in range, and have the tensor's rank.

use itertools::Itertools;

use crate::engine::bind;
use crate::error::Result;
use crate::ir::Op;
use crate::shape::{AxisMap, Shape};
use crate::tensor::Tensor;

impl Tensor {
    /// `result[i, j, k] = self[i, positions[i, j, k], k]`, for axis 1. The other axes broadcast.
    pub(crate) fn taken_along(&self, axis: usize, positions: &Tensor) -> Result<Tensor> {
        let (shape, mut picked) = (self.shape(), positions.shape());
        let (shared, own): (Vec<_>, Vec<_>) = (0..shape.len())
            .filter(|&other| other != axis)
            .partition(|&other| shape[other] == 1 && picked[other] != 1);
        own.iter().for_each(|&other| picked.0[other] = shape[other]);
        let positions = positions.stretched("take_along", &picked)?;
        if shared.is_empty() {
            return bind(Op::TakeAlong { axis }, &[self, &positions]);
        }
        // Lines that pick from one line of the table become one, or the gradient would have a table for each.
        let order = own.iter().chain(&shared).copied().chain([axis]).collect_vec();
        let lengths = |axes: &[usize]| axes.iter().map(|&axis| picked[axis]).collect::<Shape>();
        let in_rows = |t: &Tensor, len: usize| {
            t.viewed(AxisMap::permutation(&t.shape(), order.iter().copied()))?
                .with_shape(Shape::joined(&lengths(&own), &[len]))
        };
        let rows = [in_rows(self, shape[axis])?, in_rows(&positions, lengths(&order[own.len()..]).size())?];
        let taken = bind(Op::TakeAlong { axis: own.len() }, &rows.each_ref())?.with_shape(lengths(&order))?;
        taken.viewed(AxisMap::permutation(
            &taken.shape(),
            (0..order.len()).sorted_by_key(|&place| order[place]),
        ))
    }

    /// Zeros of length `len` along `axis`, after `result[i, positions[i, j, k], k] += self[i, j, k]`, for axis 1.
    pub(crate) fn put_along(&self, axis: usize, positions: &Tensor, len: usize) -> Result<Tensor> {
        bind(Op::PutAlong { axis, len }, &[self, &positions.stretched("scatter_add", &self.shape())?])
    }
}
