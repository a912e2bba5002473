//! Sums, extremes and their positions, along named axes.

use std::mem::ManuallyDrop;

use crate::engine::{bind, bind_or_panic};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Fold, Op};
use crate::shape::{Axes, AxisSet, Index, resolve_axis};
use crate::tensor::Tensor;

fn nothing_to_choose(op: &'static str, shape: &[usize]) -> Error {
    let cause = format!("an empty axis of shape {shape:?} has no {op}");
    Error::new(op, cause, "check for an empty tensor first, or name another axis")
}

impl Tensor {
    /// Adds up along `axes`. The sum of nothing is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2], [3, 4]];
    /// assert_eq!(t.sum(..), 10);
    /// assert_eq!(t.sum(0), tensor![4, 6]);
    /// assert_eq!(t.sum(keep(-1)), tensor![[3], [7]]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated, or an integer overflows.
    #[track_caller]
    pub fn sum(&self, axes: impl Axes) -> Tensor {
        self.reduce(Fold::Sum, "sum", &axes).0
    }

    /// The average along `axes`. That of nothing is NaN, and integers give `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].mean(0), tensor![2, 3]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[doc(alias = "average")]
    #[track_caller]
    pub fn mean(&self, axes: impl Axes) -> Tensor {
        let (total, count) = match self.kind().stored() {
            DType::I64 => self.to_float().or_panic().reduce(Fold::Sum, "mean", &axes),
            _ => self.reduce(Fold::Sum, "mean", &axes),
        };
        total / count as f64
    }

    /// The largest number along `axes`, or NaN if there is one. Ties share the gradient evenly.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 5], [3, 4]].max(0), tensor![3, 5]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range, repeated or empty.
    #[doc(alias = "amax")]
    #[track_caller]
    pub fn max(&self, axes: impl Axes) -> Tensor {
        self.reduce(Fold::Max, "max", &axes).0
    }

    /// The smallest number along `axes`, or NaN if there is one. Ties share the gradient evenly.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 5], [3, 4]].min(-1), tensor![1, 3]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range, repeated or empty.
    #[doc(alias = "amin")]
    #[track_caller]
    pub fn min(&self, axes: impl Axes) -> Tensor {
        self.reduce(Fold::Min, "min", &axes).0
    }

    /// The position of the first largest number along `axis`, or of the first NaN, as `I64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 5, 5], [7, 0, 3]].argmax(-1), tensor![1, 0]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range or empty.
    #[track_caller]
    pub fn argmax(&self, axis: impl Index) -> Tensor {
        self.position_of("argmax", Fold::Max, axis.signed()).or_panic()
    }

    /// The position of the first smallest number along `axis`, or of the first NaN, as `I64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 5, 5], [7, 0, 3]].argmin(-1), tensor![0, 1]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range or empty.
    #[track_caller]
    pub fn argmin(&self, axis: impl Index) -> Tensor {
        self.position_of("argmin", Fold::Min, axis.signed()).or_panic()
    }

    /// The running sum along `axis`, each number included.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].cumsum(0), tensor![1, 3, 6]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range, or an integer overflows.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Index) -> Tensor {
        let axis = resolve_axis("cumsum", axis.signed(), self.rank(), &self.shape()).or_panic();
        bind(Op::Cumsum { axis }, &[self]).or_panic()
    }

    /// The fold, and how many numbers went into each of its own.
    #[inline(always)]
    #[track_caller]
    fn reduce(&self, how: Fold, op: &'static str, axes: &impl Axes) -> (Tensor, usize) {
        let (own, shape);
        if let Tensor::Flat(flat) = self {
            shape = &flat.layout.shape[..];
        } else {
            own = self.shape();
            shape = &own;
        }
        let (keep, axes) = (axes.kept(), AxisSet::resolve(op, axes, shape).or_panic());
        let count = axes.count_in(shape);
        if how != Fold::Sum && count == 0 {
            nothing_to_choose(op, shape).raise();
        }
        if axes.is_empty() {
            return (self.clone(), count);
        }
        (bind_or_panic(&ManuallyDrop::new(Op::Reduce { how, axes, keep }), &[self]), count)
    }

    pub(crate) fn fold(&self, how: Fold, axes: AxisSet, keep: bool) -> Result<Tensor> {
        if axes.is_empty() {
            Ok(self.to_kind(self.kind().widened())?.into_owned())
        } else {
            bind(Op::Reduce { how, axes, keep }, &[self])
        }
    }

    fn position_of(&self, op: &'static str, how: Fold, axis: i64) -> Result<Tensor> {
        let shape = self.shape();
        match resolve_axis(op, axis, shape.len(), &shape)? {
            axis if shape[axis] == 0 => Err(nothing_to_choose(op, &shape)),
            axis => bind(Op::Arg { how, axis }, &[self]),
        }
    }
}
