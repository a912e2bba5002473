//! The same numbers in another shape or order. All of these are views, which copy nothing, except a
//! `reshape` that the strides cannot show.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::Op;
use crate::shape::{AxisMap, AxisSet, Index, Shape, broadcast, checked_size, resolve_axis};
use crate::tensor::Tensor;

/// The lengths of a new shape: a list of integers, or a tuple of up to six, which may mix `usize` and `-1`.
pub trait Lengths<I> {
    #[doc(hidden)]
    fn signed(&self) -> SmallVec<i64, 4>;
}

impl<I: Index, List: AsRef<[I]>> Lengths<I> for List {
    fn signed(&self) -> SmallVec<i64, 4> {
        self.as_ref().iter().map(|len| Index::signed(*len)).collect()
    }
}

#[doc(hidden)]
pub struct Mixed;

macro_rules! tuples {
    ($(($($I:ident $field:tt),*))*) => {$(
        impl<$($I: Index),*> Lengths<Mixed> for ($($I,)*) {
            fn signed(&self) -> SmallVec<i64, 4> {
                [$(Index::signed(self.$field)),*].into_iter().collect()
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

impl Tensor {
    /// The same numbers, in row-major order, in another shape. One length may be -1, and is then worked out.
    /// An array cannot hold both a `usize` and -1, but a tuple can: `t.reshape((batch, -1))`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3, 4, 5, 6].reshape([-1, 3]), tensor![[1, 2, 3], [4, 5, 6]]);
    /// ```
    ///
    /// # Panics
    /// If the new shape holds another count of numbers.
    #[track_caller]
    pub fn reshape<I>(&self, shape: impl Lengths<I>) -> Tensor {
        self.try_reshape(shape).or_panic()
    }

    /// [`reshape`](Tensor::reshape), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![1, 2, 3].try_reshape([2, -1]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the new shape holds another count of numbers.
    pub fn try_reshape<I>(&self, shape: impl Lengths<I>) -> Result<Tensor> {
        self.reshaped_to(&shape.signed())
    }

    fn reshaped_to(&self, lengths: &[i64]) -> Result<Tensor> {
        let refuse = |why: String, help: &str| {
            Err(Error::new(
                "reshape",
                format!("cannot turn shape {} into {lengths:?}\n  {why}", self.shape()),
                help,
            ))
        };
        if lengths.iter().filter(|&&len| len == -1).count() > 1 || lengths.iter().any(|&len| len < -1) {
            return refuse(
                "one length may be -1, and no other may be negative".into(),
                "write out the other lengths",
            );
        }
        let mut shape: Shape =
            lengths.iter().map(|len| usize::try_from(len.unsigned_abs()).unwrap_or(usize::MAX)).collect();
        let (size, given) = (self.size(), checked_size("reshape", &shape)?);
        match lengths.iter().position(|&len| len == -1) {
            None if given == size => {}
            Some(axis) if given > 0 && size.is_multiple_of(given) => shape.0[axis] = size / given,
            None => {
                return refuse(
                    format!("it has {size} numbers, not {given}"),
                    "make the lengths multiply to that, or write -1 for one",
                );
            }
            Some(_) => {
                let why = format!("no single length in place of -1 makes {size} numbers");
                return refuse(why, "change the other lengths, so that their product divides that");
            }
        }
        self.with_shape(shape)
    }

    /// `shape` must hold as many numbers.
    pub(crate) fn with_shape(&self, shape: Shape) -> Result<Tensor> {
        if self.has_shape(&shape) { Ok(self.clone()) } else { bind(Op::Reshape(shape.into()), &[self]) }
    }

    pub(crate) fn viewed(&self, map: AxisMap) -> Result<Tensor> {
        bind(Op::View(map.into()), &[self])
    }

    /// Swaps the last two axes, so a matrix's rows become its columns. Below rank 2 it changes nothing.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].t(), tensor![[1, 4], [2, 5], [3, 6]]);
    /// ```
    #[doc(alias("T", "mT"))]
    #[track_caller]
    pub fn t(&self) -> Tensor {
        if self.rank() < 2 { self.clone() } else { self.transpose(-2, -1) }
    }

    /// Swaps two axes.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::zeros([2, 3, 4]).transpose(0, -1).shape(), [4, 3, 2]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range.
    #[doc(alias = "swapaxes")]
    #[track_caller]
    pub fn transpose(&self, a: impl Index, b: impl Index) -> Tensor {
        let shape = self.shape();
        let [a, b] =
            [a.signed(), b.signed()].map(|axis| resolve_axis("transpose", axis, shape.len(), &shape));
        let mut map = AxisMap::identity(&shape);
        map.axes.swap(a.or_panic(), b.or_panic());
        self.viewed(map).or_panic()
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this tensor.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::zeros([2, 3, 4]).permute([2, 0, 1]).shape(), [4, 2, 3]);
    /// ```
    ///
    /// # Panics
    /// Unless `axes` names each axis once.
    #[doc(alias = "permuted_axes")]
    #[track_caller]
    pub fn permute<I: Index>(&self, axes: impl AsRef<[I]>) -> Tensor {
        let (shape, axes) = (self.shape(), axes.as_ref());
        AxisSet::resolve("permute", &axes, &shape).or_panic();
        if axes.len() != shape.len() {
            let cause = format!(
                "[{}] leaves out some axes of shape {shape}",
                axes.iter().map(|a| a.signed()).join(", ")
            );
            Error::new("permute", cause, "name every axis once, or swap two with `transpose`").raise();
        }
        let order = axes.iter().map(|axis| axis.signed().rem_euclid(shape.len() as i64) as usize);
        self.viewed(AxisMap::permutation(&shape, order)).or_panic()
    }

    /// Moves one axis to another place.
    pub(crate) fn with_axis_moved(&self, from: usize, to: usize) -> Result<Tensor> {
        if from == to {
            return Ok(self.clone());
        }
        let mut map = AxisMap::identity(&self.shape());
        let axis = map.axes.remove(from);
        map.axes.insert(to, axis);
        self.viewed(map)
    }

    /// `f` of its lines along `axis`, for an `f` that works on rows and keeps the rank.
    pub(crate) fn as_rows_along(
        &self,
        axis: usize,
        f: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let last = self.rank() - 1;
        f(&self.with_axis_moved(axis, last)?)?.with_axis_moved(last, axis)
    }

    /// Removes an axis of length 1.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1], [2]].squeeze(1), tensor![1, 2]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range, or has another length.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Index) -> Tensor {
        let shape = self.shape();
        let axis = resolve_axis("squeeze", axis.signed(), shape.len(), &shape).or_panic();
        if shape[axis] != 1 {
            let cause = format!("axis {axis} of shape {shape} has length {}, not 1", shape[axis]);
            Error::new("squeeze", cause, "name an axis of length 1, or pick one position with `slice`")
                .raise();
        }
        self.viewed(AxisMap::pick(&shape, axis, 0)).or_panic()
    }

    /// Inserts an axis of length 1. `axis` is its place in the result.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].unsqueeze(-1), tensor![[1], [2]]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range.
    #[doc(alias("expand_dims", "newaxis"))]
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Index) -> Tensor {
        let shape = self.shape();
        let axis = resolve_axis("unsqueeze", axis.signed(), shape.len() + 1, &shape).or_panic();
        self.viewed(AxisMap::identity(&shape).with_repeat(axis, 1))
            .map_err(|error| error.named("unsqueeze"))
            .or_panic()
    }

    /// Repeats it along new leading axes, and along axes of length 1, to fill `shape`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].broadcast_to([2, 2]), tensor![[1, 2], [1, 2]]);
    /// ```
    ///
    /// # Panics
    /// If it does not broadcast to `shape`.
    #[doc(alias = "expand")]
    #[track_caller]
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Tensor {
        self.stretched("broadcast_to", shape.as_ref()).or_panic()
    }

    pub(crate) fn stretched(&self, op: &'static str, to: &[usize]) -> Result<Tensor> {
        let from = self.shape();
        if *from == *to {
            return Ok(self.clone());
        }
        checked_size(op, to)?;
        if !broadcast(op, [&from[..], to]).is_ok_and(|both| *both == *to) {
            let help = "axes pair from the right, and only a missing axis or a length of 1 stretches";
            return Err(Error::new(op, format!("cannot stretch shape {from} to {to:?}"), help));
        }
        self.viewed(AxisMap::broadcast(&from, to))
    }
}
