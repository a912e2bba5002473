//! The diagonals and triangles of matrices, for each place on the leading axes.

use std::sync::Arc;

use super::select;
use crate::error::{Error, OrPanic, Result};
use crate::shape::{AxisMap, Index, Layout, MappedAxis, Shape, frame};
use crate::tensor::Tensor;

impl Tensor {
    /// Its leading axes, and the rows and columns of its matrices.
    pub(crate) fn matrices(&self, op: &'static str) -> Result<(Shape, [usize; 2])> {
        let shape = self.shape();
        shape.split_last_chunk().map(|(batch, matrix)| (Shape::of(batch), *matrix)).ok_or_else(|| {
            let cause = format!("needs a matrix, but got shape {shape}");
            Error::new(op, cause, "give a tensor of rank 2 or more; `unsqueeze` adds an axis")
        })
    }

    /// The matrices that lie one above the other in its own, and have so many rows.
    pub(crate) fn unstacked<const N: usize>(&self, rows: [usize; N]) -> [Tensor; N] {
        self.split(rows, -2).try_into().expect("there is a part for each length")
    }

    /// The numbers `t[i, i + offset]` of each matrix, as a row. An offset past the matrix gives an empty one.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(t.diagonal(0), tensor![1, 5]);
    /// assert_eq!(t.diagonal(1), tensor![2, 6]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[track_caller]
    pub fn diagonal(&self, offset: impl Index) -> Tensor {
        self.diagonal_of("diagonal", offset.signed()).or_panic()
    }

    pub(crate) fn diagonal_of(&self, op: &'static str, offset: i64) -> Result<Tensor> {
        let (batch, [m, n]) = self.matrices(op)?;
        let skipped = |count: i64, len: usize| count.clamp(0, len as i64) as usize;
        let (row, col) = (skipped(offset.saturating_neg(), m), skipped(offset, n));
        let (len, last) = ((m - row).min(n - col), batch.len());
        // No view can say this, but strides can, and so spare a transposed matrix its copy.
        if let Some(flat) = self.flat()?.filter(|_| len > 0) {
            let (mut strides, [down, across]) =
                (flat.layout.strides.clone(), [0, 1].map(|k| flat.layout.strides[last + k]));
            strides.truncate(last);
            strides.push(down + across);
            let layout = Arc::new(Layout::new(Shape::joined(&batch, &[len]), strides));
            return Ok(flat.with_layout(row as isize * down + col as isize * across, layout));
        }
        self.with_shape(Shape::joined(&batch, &[m * n]))?.viewed(spaced(&batch, row * n + col, len, n + 1))
    }

    /// For each row, the square matrix that has it on the diagonal, and 0 elsewhere.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].diag(), tensor![[1, 0], [0, 2]]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar.
    #[doc(alias("diag_embed", "diagflat"))]
    #[track_caller]
    pub fn diag(&self) -> Tensor {
        let shape = self.shape();
        let Some((&n, batch)) = shape.split_last() else {
            Error::new("diag", "a scalar has no row to put on a diagonal", "multiply `Tensor::eye` by it")
                .raise()
        };
        let rows = self.placed(Shape::joined(batch, &[n.saturating_mul(n)]), spaced(batch, 0, n, n + 1));
        rows.and_then(|rows| rows.with_shape(Shape::joined(&shape, &[n])))
            .map_err(|error| error.named("diag"))
            .or_panic()
    }

    /// The sum of the diagonal of each matrix.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].trace(), 5);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, or an integer overflows.
    #[track_caller]
    pub fn trace(&self) -> Tensor {
        self.diagonal_of("trace", 0).or_panic().sum(-1)
    }

    /// Each matrix with 0 above the [`diagonal`](Tensor::diagonal) at `offset`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].tril(0), tensor![[1, 0], [3, 4]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[track_caller]
    pub fn tril(&self, offset: impl Index) -> Tensor {
        select(self.diagonals_where("tril", |own| own <= offset.signed()).or_panic(), self, 0)
    }

    /// Each matrix with 0 below the [`diagonal`](Tensor::diagonal) at `offset`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].triu(1), tensor![[0, 2], [0, 0]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[track_caller]
    pub fn triu(&self, offset: impl Index) -> Tensor {
        select(self.diagonals_where("triu", |own| own >= offset.signed()).or_panic(), self, 0)
    }

    /// A matrix like its own, with 1 on the diagonals whose offsets are chosen. It stores one number for each.
    pub(crate) fn diagonals_where(
        &self,
        op: &'static str,
        is_chosen: impl Fn(i64) -> bool,
    ) -> Result<Tensor> {
        let (_, [m, n]) = self.matrices(op)?;
        let marks = Tensor::try_from_fn([m + n + 1], |at| f32::from(is_chosen(at[0] as i64 - m as i64)))?;
        let map = AxisMap {
            start: [m].into(),
            axes: [MappedAxis::along(0, m, -1), MappedAxis::along(0, n, 1)].into(),
        };
        marks.to_kind(self.kind())?.viewed(map)
    }

    /// For each pair of rows, the matrix of the products of their numbers. Leading axes broadcast.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].outer(&tensor![10, 1]), tensor![[10, 1], [20, 2]]);
    /// ```
    ///
    /// # Panics
    /// If either is a scalar, or the leading axes do not broadcast.
    #[track_caller]
    pub fn outer(&self, other: &Tensor) -> Tensor {
        frame("outer", &[(&self.shape(), 1), (&other.shape(), 1)]).or_panic();
        self.unsqueeze(-1).try_mul(other.unsqueeze(-2)).map_err(|error| error.named("outer")).or_panic()
    }
}

/// `len` numbers of each row, `step` apart from `start` on.
fn spaced(batch: &[usize], start: usize, len: usize, step: usize) -> AxisMap {
    let mut map = AxisMap::identity(batch);
    map.start.push(if len > 0 { start } else { 0 });
    map.axes.push(MappedAxis::along(batch.len(), len, step as isize));
    map
}
