//! A tensor as a list of its elements.

use std::iter::FusedIterator;
use std::ops::Range;

use super::subscript::{Chosen, Subscript};
use super::{apply, room_for};
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Among, DType, Func, Kind, Op};
use crate::shape::{AxisMap, Index, resolve_axis, resolve_index};
use crate::tensor::Tensor;

/// The book's two cases of a tensor. See [`Tensor::view`].
#[derive(Clone, Debug)]
pub enum View {
    /// A tensor of rank 0. It stays a tensor, so that its gradient is not lost.
    Scalar(Tensor),
    /// The elements of any other tensor.
    Nested(Vec<Tensor>),
}

/// Positions along an axis: a list or range of integers, or a tensor of them. Negative ones count from the end.
pub trait Indices {
    #[doc(hidden)]
    fn to_tensor(&self) -> Result<Tensor>;
}

fn listed<I: Index>(indices: impl ExactSizeIterator<Item = I>) -> Result<Tensor> {
    Tensor::filled("index", &[indices.len()], |out: &mut [i64]| {
        out.iter_mut().zip(indices).for_each(|(out, index)| *out = index.signed())
    })
}

macro_rules! index_lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<I: Index, $($generics)*> Indices for $list {
            fn to_tensor(&self) -> Result<Tensor> {
                listed(self.iter().copied())
            }
        }
    )*};
}
index_lists!([] [I], [const N: usize] [I; N], [] Vec<I>);

impl Indices for Range<usize> {
    fn to_tensor(&self) -> Result<Tensor> {
        listed(self.clone())
    }
}

impl Indices for Tensor {
    fn to_tensor(&self) -> Result<Tensor> {
        match self.kind().stored() {
            DType::I64 => Ok(self.to_kind(Kind::I64)?.into_owned()),
            // Literals are floats, so floats are let through if they are whole.
            _ if self.is_symbolic() => {
                Ok(apply(Func::Whole, [self.primal()])?.to_kind(Kind::I64)?.into_owned())
            }
            _ => self
                .try_cast(DType::I64)
                .map_err(|error| error.within("index", "indices must be whole numbers, best held as I64")),
        }
    }
}

impl<T: Indices + ?Sized> Indices for &T {
    fn to_tensor(&self) -> Result<Tensor> {
        (**self).to_tensor()
    }
}

/// The elements of a broadcast take no memory until they are gathered, and may then take more than there is.
pub(super) fn gathered(
    op: &'static str,
    elements: impl ExactSizeIterator<Item = Tensor>,
) -> Result<Vec<Tensor>> {
    let mut list = room_for(op, elements.len())?;
    list.extend(elements);
    Ok(list)
}

pub(super) fn no_elements(op: &'static str) -> Error {
    Error::new(op, "a scalar, of shape [], has no elements", "test `is_scalar` first, or match on `view`")
}

/// The position that `index` names on `axis`.
pub(super) fn position(op: &'static str, index: i64, axis: usize, shape: &[usize]) -> Result<usize> {
    resolve_index(index, shape[axis]).ok_or_else(|| {
        let cause = format!("index {index} is out of range for axis {axis} of shape {shape:?}");
        match shape[axis] {
            0 => Error::new(op, cause, "the axis is empty, so check its length first"),
            len => Error::new(op, cause, format!("use an index from -{len} to {}", len - 1)),
        }
    })
}

impl Tensor {
    /// Takes it apart: it is a scalar, or a list of elements. Gradients flow through both.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// fn total(t: &Tensor) -> Tensor {
    ///     match t.view() {
    ///         View::Scalar(number) => number,
    ///         View::Nested(elements) => elements.iter().map(total).sum(),
    ///     }
    /// }
    /// assert_eq!(total(&tensor![[1, 2], [3, 4]]), 10);
    /// ```
    #[track_caller]
    pub fn view(&self) -> View {
        if self.is_scalar() {
            View::Scalar(self.clone())
        } else {
            View::Nested(gathered("view", self.iter()).or_panic())
        }
    }

    /// How many elements it has: the length of its first axis.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].tlen(), 2);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar.
    #[doc(alias = "len")]
    #[track_caller]
    pub fn tlen(&self) -> usize {
        self.shape().first().copied().ok_or_else(|| no_elements("tlen")).or_panic()
    }

    /// The element at `index`, in O(1). That is an integer or a scalar tensor.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2], [3, 4]];
    /// assert_eq!(t.tref(0), tensor![1, 2]);
    /// assert_eq!(t.tref(-1).tref(0), 3);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar, or the index is out of range.
    #[doc(alias("get", "index"))]
    #[track_caller]
    pub fn tref(&self, index: impl Subscript) -> Tensor {
        self.try_tref(index).or_panic()
    }

    /// [`tref`](Tensor::tref), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![1, 2].try_tref(2).is_err());
    /// ```
    ///
    /// # Errors
    /// If it is a scalar, or the index is out of range.
    pub fn try_tref(&self, index: impl Subscript) -> Result<Tensor> {
        match index.chosen("tref")? {
            Chosen::Known(index) => self.element_at(index),
            Chosen::Recorded(_) if self.is_scalar() => Err(no_elements("tref")),
            Chosen::Recorded(index) => self.picked("tref", 0, &index),
        }
    }

    fn element_at(&self, index: i64) -> Result<Tensor> {
        let shape = self.shape();
        if shape.is_empty() {
            return Err(no_elements("tref"));
        }
        let index = position("tref", index, 0, &shape)?;
        match self {
            Tensor::Nested(nested) => Ok(nested.elements[index].clone()),
            Tensor::Flat(flat) => Ok(flat.viewed(&AxisMap::pick(&shape, 0, index))),
            _ => self.viewed(AxisMap::pick(&shape, 0, index)),
        }
    }

    /// The elements at `indices`, which may repeat. The 1 and 0 of a mask are positions too, so this is not `x[mask]`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![10, 20, 30].trefs([2, 0, 0]), tensor![30, 10, 10]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar, or an index is out of range.
    #[track_caller]
    pub fn trefs(&self, indices: impl Indices) -> Tensor {
        self.try_trefs(indices).or_panic()
    }

    /// [`trefs`](Tensor::trefs), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![1, 2].try_trefs([0, 2]).is_err());
    /// ```
    ///
    /// # Errors
    /// If it is a scalar, or an index is out of range.
    pub fn try_trefs(&self, indices: impl Indices) -> Result<Tensor> {
        if self.is_scalar() {
            Err(no_elements("trefs"))
        } else {
            self.picked("trefs", 0, &indices.to_tensor()?)
        }
    }

    /// The entries at `indices` along `axis`. That axis gives way to the shape of the indices.
    ///
    /// Each index picks a whole slice, unlike in PyTorch's `gather`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].take(1, [2, 0]), tensor![[3, 1], [6, 4]]);
    /// ```
    ///
    /// # Panics
    /// If the axis or an index is out of range.
    #[doc(alias("index_select", "embedding"))]
    #[track_caller]
    pub fn take(&self, axis: impl Index, indices: impl Indices) -> Tensor {
        self.try_take(axis, indices).or_panic()
    }

    /// [`take`](Tensor::take), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2, 3]].try_take(1, [3]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the axis or an index is out of range.
    pub fn try_take(&self, axis: impl Index, indices: impl Indices) -> Result<Tensor> {
        self.picked(
            "take",
            resolve_axis("take", axis.signed(), self.rank(), &self.shape())?,
            &indices.to_tensor()?,
        )
    }

    fn picked(&self, op: &'static str, axis: usize, indices: &Tensor) -> Result<Tensor> {
        let shape = self.shape();
        let positions = apply(Func::Position(Among::Elements(shape[axis])), [indices]).map_err(|error| {
            let first_bad =
                |indices: &[i64]| indices.iter().find_map(|&index| position(op, index, axis, &shape).err());
            indices.with_values(op, first_bad).ok().flatten().unwrap_or(error)
        })?;
        bind(Op::Take { axis }, &[self, &positions]).map_err(|error| error.named(op))
    }

    /// Its elements, in order.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let upside_down: Tensor = tensor![[1, 2], [3, 4]].iter().rev().collect();
    /// assert_eq!(upside_down, tensor![[3, 4], [1, 2]]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar.
    #[doc(alias("unbind", "rows", "outer_iter"))]
    #[track_caller]
    pub fn iter(&self) -> Elements {
        let len = self.shape().first().copied().ok_or_else(|| no_elements("iter")).or_panic();
        Elements { tensor: self.clone(), indices: 0..len }
    }

    /// Calls `visit` on each element of a tensor that is not a scalar, as cheaply as its form allows.
    #[inline(always)]
    pub(crate) fn for_each_element(&self, mut visit: impl FnMut(&Tensor)) {
        match self {
            Tensor::Flat(flat) => flat.for_each(visit),
            Tensor::Nested(nested) => nested.elements.iter().for_each(visit),
            _ => self.iter().for_each(|element| visit(&element)),
        }
    }

    /// Like `for_each_element`, with the elements of an equally long tensor beside them.
    #[inline(always)]
    pub(crate) fn for_each_pair(&self, other: &Tensor, mut visit: impl FnMut(&Tensor, &Tensor)) {
        match (self, other) {
            (Tensor::Flat(flat), Tensor::Flat(beside)) => flat.for_each_pair(beside, visit),
            _ => self.iter().zip(other).for_each(|(element, beside)| visit(&element, &beside)),
        }
    }
}

/// The elements of a tensor. See [`Tensor::iter`].
#[derive(Clone, Debug)]
pub struct Elements {
    tensor: Tensor,
    indices: Range<usize>,
}

impl Iterator for Elements {
    type Item = Tensor;

    fn next(&mut self) -> Option<Tensor> {
        self.indices.next().map(|index| self.tensor.tref(index))
    }

    fn nth(&mut self, skipped: usize) -> Option<Tensor> {
        self.indices.nth(skipped).map(|index| self.tensor.tref(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Elements {
    fn next_back(&mut self) -> Option<Tensor> {
        self.indices.next_back().map(|index| self.tensor.tref(index))
    }
}

impl ExactSizeIterator for Elements {}
impl FusedIterator for Elements {}

macro_rules! iterable {
    ($($tensor:ty),*) => {$(
        impl IntoIterator for $tensor {
            type Item = Tensor;
            type IntoIter = Elements;

            #[track_caller]
            fn into_iter(self) -> Elements {
                self.iter()
            }
        }
    )*};
}
iterable!(Tensor, &Tensor);
