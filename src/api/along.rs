//! Picking and adding single numbers by their positions along an axis.
//!
//! Both are `Take` and `Put` on the tensor as one long row. The positions are in range, and have the tensor's rank.

use crate::engine::bind;
use crate::error::Result;
use crate::ir::Op;
use crate::shape::{Shape, row_major};
use crate::tensor::Tensor;

/// Whether all lines along the axis share their positions, so that these name whole entries.
fn are_shared(positions: &Shape, axis: usize) -> bool {
    (0..positions.len()).all(|other| other == axis || positions[other] == 1)
}

/// Where the positions lie among all the numbers of `shape`. Its other axes broadcast with theirs.
fn in_one_row(positions: &Tensor, axis: usize, shape: &Shape) -> Result<Tensor> {
    let (strides, mut lines) = (row_major(shape), shape.clone());
    lines.0[axis] = 1;
    let start =
        |at: &[usize]| at.iter().zip(&strides).map(|(&at, &stride)| at as i64 * stride as i64).sum::<i64>();
    let starts = Tensor::try_from_fn(lines, start)?;
    if strides[axis] == 1 {
        starts.try_add(positions)
    } else {
        starts.try_add(positions.try_mul(strides[axis] as i64)?)
    }
}

impl Tensor {
    /// `result[i, j, k] = self[i, positions[i, j, k], k]`, for axis 1.
    pub(crate) fn taken_along(&self, axis: usize, positions: &Tensor) -> Result<Tensor> {
        if are_shared(&positions.shape(), axis) {
            return bind(Op::Take { axis }, &[self, &positions.flattened()?]);
        }
        bind(Op::Take { axis: 0 }, &[&self.flattened()?, &in_one_row(positions, axis, &self.shape())?])
    }

    /// Zeros of `shape`, after `result[i, positions[i, j, k], k] += self[i, j, k]`, for axis 1.
    pub(crate) fn put_along(&self, axis: usize, positions: &Tensor, shape: &Shape) -> Result<Tensor> {
        if are_shared(&positions.shape(), axis) {
            let positions = positions.flattened()?.stretched("scatter_add", &[self.shape()[axis]])?;
            return bind(Op::Put { axis, len: shape[axis] }, &[self, &positions]);
        }
        let positions = in_one_row(positions, axis, shape)?.stretched("scatter_add", &self.shape())?;
        bind(Op::Put { axis: 0, len: shape.size() }, &[self, &positions])?.with_shape(shape.clone())
    }

    fn flattened(&self) -> Result<Tensor> {
        self.with_shape(Shape::of(&[self.size()]))
    }
}
