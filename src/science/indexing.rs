//! Picking, adding and counting numbers at positions that are themselves data.

use crate::api::{Indices, Operand, apply};
use crate::compile::replayed;
use crate::cpu::{Element, with_element};
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Among, Func, Kind, Op};
use crate::shape::{Index, Shape, broadcast, resolve_axis};
use crate::tensor::Tensor;

/// The indices as positions along an axis of `len`. One out of range is an error once its value is known.
fn positions(indices: &Tensor, len: usize) -> Tensor {
    apply(Func::Position(Among::Elements(len)), [indices]).or_panic()
}

fn apart_from(axis: usize, shape: &Shape) -> Shape {
    (0..shape.len()).filter(|&other| other != axis).map(|other| shape[other]).collect()
}

/// The numbers of `t`, which decide the shape of a result.
fn known<'a>(op: &'static str, t: &'a Tensor, help: &str) -> Result<&'a Tensor> {
    let cause = "the shape of its result depends on values, and `compile` knows only shapes";
    if t.is_symbolic() { Err(Error::new(op, cause, help)) } else { Ok(t.primal()) }
}

impl Tensor {
    /// One number for each index: `result[i, j, k] = self[i, indices[i, j, k], k]` for axis 1. The other axes broadcast.
    /// It applies what [`argsort`](Tensor::argsort) gives. For whole entries, see [`take`](Tensor::take).
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[10, 20, 30], [40, 50, 60]];
    /// assert_eq!(t.take_along(1, tensor![[2], [0]]), tensor![[30], [40]]);
    /// ```
    ///
    /// # Panics
    /// If the ranks differ, the other axes do not broadcast, or the axis or an index is out of range.
    #[doc(alias("take_along_axis", "take_along_dim", "gather"))]
    #[track_caller]
    pub fn take_along(&self, axis: impl Index, indices: impl Indices) -> Tensor {
        self.try_take_along(axis, indices).or_panic()
    }

    /// [`take_along`](Tensor::take_along), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![10, 20].try_take_along(0, [2]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the ranks differ, the other axes do not broadcast, or the axis or an index is out of range.
    pub fn try_take_along(&self, axis: impl Index, indices: impl Indices) -> Result<Tensor> {
        self.checked_take_along(axis.signed(), &indices.to_tensor()?)
            .map_err(|error| error.named("take_along"))
    }

    fn checked_take_along(&self, axis: i64, indices: &Tensor) -> Result<Tensor> {
        let (shape, wanted) = (self.shape(), indices.shape());
        let axis = resolve_axis("take_along", axis, shape.len(), &shape)?;
        let others = [&shape, &wanted].map(|shape| apart_from(axis, shape));
        if shape.len() != wanted.len() || broadcast("take_along", [&others[0][..], &others[1]]).is_err() {
            let cause =
                format!("cannot pick from shape {shape} along axis {axis} by indices of shape {wanted}");
            let help = "give the indices the same rank, with `unsqueeze`, and other axes that broadcast";
            return Err(Error::new("take_along", cause, help));
        }
        replayed!([axis as u64], [self, indices], |[x, indices]| x
            .taken_along(axis, &positions(indices, shape[axis]))
            .or_panic())
    }

    /// A copy after `copy[i, indices[i, j, k], k] += updates[i, j, k]`, for axis 1. Repeated indices add up.
    /// The updates are like it on the other axes, and the indices stretch to their shape.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let totals = Tensor::zeros([3]).scatter_add(0, [2, 0, 2], &tensor![1, 10, 100]);
    /// assert_eq!(totals, tensor![10, 0, 101]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not fit, the axis or an index is out of range, or an integer overflows.
    #[doc(alias("index_add", "segment_sum", "add.at"))]
    #[track_caller]
    pub fn scatter_add(&self, axis: impl Index, indices: impl Indices, updates: &Tensor) -> Tensor {
        self.try_scatter_add(axis, indices, updates).or_panic()
    }

    /// [`scatter_add`](Tensor::scatter_add), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![0, 0].try_scatter_add(0, [2], &tensor![1]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, the axis or an index is out of range, or an integer overflows.
    pub fn try_scatter_add(
        &self,
        axis: impl Index,
        indices: impl Indices,
        updates: &Tensor,
    ) -> Result<Tensor> {
        self.checked_scatter_add(axis.signed(), &indices.to_tensor()?, updates)
            .map_err(|error| error.named("scatter_add"))
    }

    fn checked_scatter_add(&self, axis: i64, indices: &Tensor, updates: &Tensor) -> Result<Tensor> {
        let [shape, named, added] = [self, indices, updates].map(Tensor::shape);
        let axis = resolve_axis("scatter_add", axis, shape.len(), &shape)?;
        let stretches = named.iter().zip(&added[..]).all(|(&own, &len)| own == len || own == 1);
        if [named.len(), added.len()] != [shape.len(); 2]
            || !stretches
            || apart_from(axis, &shape) != apart_from(axis, &added)
        {
            let cause = format!(
                "cannot add updates of shape {added} into shape {shape} along axis {axis}, at indices of shape {named}"
            );
            let help = "give all three one rank, the updates the same other axes, and indices that stretch to the updates";
            return Err(Error::new("scatter_add", cause, help));
        }
        replayed!([axis as u64], [self, indices, updates], |[x, indices, updates]| {
            let updates = updates.to_kind(Kind::join_all([x.kind(), updates.kind()])).or_panic();
            x + updates.put_along(axis, &positions(indices, shape[axis]), shape[axis]).or_panic()
        })
    }

    /// The entries where `mask` is not 0, in row-major order. The mask has the shape of its first axes, which become one.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, -2], [-3, 4]];
    /// assert_eq!(t.masked(&t.greater(0)), tensor![1, 4]);
    /// assert_eq!(t.masked(&tensor![0, 1]), tensor![[-3, 4]]);
    /// ```
    ///
    /// # Panics
    /// If the mask has another shape. Also under `compile`, if the mask depends on an argument, because the shape of
    /// the result would too: there, keep the shape with [`select`](crate::select).
    #[doc(alias("masked_select", "compress", "extract", "filter"))]
    #[track_caller]
    pub fn masked(&self, mask: impl Operand) -> Tensor {
        self.try_masked(&mask.as_tensor()).map_err(|error| error.named("masked")).or_panic()
    }

    fn try_masked(&self, mask: &Tensor) -> Result<Tensor> {
        let (shape, covered) = (self.shape(), mask.shape());
        let Some(entry) = shape.strip_prefix(&covered[..]).filter(|_| !covered.is_empty()) else {
            let cause = format!("a mask of shape {covered} does not cover the first axes of shape {shape}");
            return Err(Error::new(
                "masked",
                cause,
                "give it the shape of one or more first axes; `broadcast_to` can help",
            ));
        };
        let mask = known(
            "masked",
            mask,
            "keep the shape with `select(mask, t, 0)`, or call `masked` outside `compile`",
        )?;
        let positions =
            with_element!(mask.kind().stored(), T => mask.with_values("masked", where_not_zero::<T>))??;
        bind(Op::Take { axis: 0 }, &[&self.with_shape(Shape::joined(&[covered.size()], entry))?, &positions])
    }

    /// How often each of 0, 1, 2 and so on occurs in this vector, as `I64`: up to its greatest, and at least `min_length` counts.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 3, 1].bincount(0), tensor![0, 2, 0, 1]);
    /// ```
    ///
    /// # Panics
    /// Unless it is a vector of whole numbers from 0 up. Also under `compile`, if it depends on an argument, because the
    /// length of the result would too: there, count with [`scatter_add`](Tensor::scatter_add).
    #[doc(alias("histogram", "value_counts"))]
    #[track_caller]
    pub fn bincount(&self, min_length: usize) -> Tensor {
        self.try_bincount(min_length).map_err(|error| error.named("bincount")).or_panic()
    }

    fn try_bincount(&self, min_length: usize) -> Result<Tensor> {
        if self.rank() != 1 {
            let cause = format!("counts the numbers of a vector, but got shape {}", self.shape());
            return Err(Error::new("bincount", cause, "make it one row with `reshape([-1])`"));
        }
        let help = "count into a fixed length with `Tensor::zeros([len]).scatter_add(0, t, &t.ones_like())`";
        let labels = known("bincount", self, help)?.to_tensor()?;
        let (least, most) = labels.with_values("bincount", |labels: &[i64]| {
            labels.iter().fold((0, -1), |(least, most), &label| (label.min(least), label.max(most)))
        })?;
        if least < 0 {
            return Err(Error::new(
                "bincount",
                format!("cannot count {least}"),
                "number what is counted from 0",
            ));
        }
        let len = usize::try_from(most.saturating_add(1)).unwrap_or(usize::MAX).max(min_length);
        labels.with_values("bincount", |labels: &[i64]| {
            Tensor::filled("bincount", &[len], |counts: &mut [i64]| {
                counts.fill(0);
                labels.iter().for_each(|&label| counts[label as usize] += 1);
            })
        })?
    }
}

fn where_not_zero<T: Element>(mask: &[T]) -> Result<Tensor> {
    let count = mask.iter().filter(|&&x| x != T::default()).count();
    Tensor::filled("masked", &[count], |positions: &mut [i64]| {
        // Each position is written, and kept only if it holds. A branch would be mispredicted half the time.
        let (mut found, mut position) = (0, 0);
        while found < count {
            positions[found] = position as i64;
            (found, position) = (found + usize::from(mask[position] != T::default()), position + 1);
        }
    })
}
