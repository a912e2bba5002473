//! How users name axes and positions, and the set of axes that a name resolves to.

use std::ops::RangeFull;

use smallvec::SmallVec;

use super::Shape;
use crate::error::{Error, Result};

/// An integer that names an axis or a position. A negative one counts from the end.
pub trait Index: Copy {
    #[doc(hidden)]
    fn signed(self) -> i64;
}

macro_rules! indices {
    ($($int:ty),*) => {$(
        impl Index for $int {
            #[inline]
            fn signed(self) -> i64 {
                i64::try_from(self).unwrap_or(i64::MAX)
            }
        }
    )*};
}
indices!(i32, i64, isize, u32, u64, usize);

/// The axes of a reduction: `..` for all, an integer for one, a list for several, or [`keep`] of any of these.
pub trait Axes {
    /// The axes, or `None` for all.
    #[doc(hidden)]
    fn listed(&self) -> Option<SmallVec<i64, 4>>;

    #[doc(hidden)]
    fn kept(&self) -> bool {
        false
    }
}

/// Axes that a reduction leaves at length 1. See [`keep`].
#[derive(Clone, Copy, Debug)]
pub struct Keep<A>(A);

/// Asks a reduction to leave `axes` at length 1, so that its result broadcasts against its input.
///
/// ```
/// use little_tensor::{keep, tensor};
///
/// assert_eq!(tensor![[1, 2], [3, 4]].sum(keep(-1)), tensor![[3], [7]]);
/// ```
#[doc(alias("keepdims", "keepdim"))]
pub fn keep<A: Axes>(axes: A) -> Keep<A> {
    Keep(axes)
}

impl<A: Axes> Axes for Keep<A> {
    fn listed(&self) -> Option<SmallVec<i64, 4>> {
        self.0.listed()
    }

    fn kept(&self) -> bool {
        true
    }
}

impl Axes for RangeFull {
    #[inline]
    fn listed(&self) -> Option<SmallVec<i64, 4>> {
        None
    }
}

impl<I: Index> Axes for I {
    fn listed(&self) -> Option<SmallVec<i64, 4>> {
        Some([self.signed()].into())
    }
}

macro_rules! axis_lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<I: Index, $($generics)*> Axes for $list {
            fn listed(&self) -> Option<SmallVec<i64, 4>> {
                Some(self.iter().map(|axis| axis.signed()).collect())
            }
        }
    )*};
}
axis_lists!([const N: usize] [I; N], [const N: usize] &[I; N], [] &[I], [] Vec<I>, [] &Vec<I>);

/// The position that `index` names among `len`, if it is in range.
#[inline]
pub(crate) fn resolve_index(index: i64, len: usize) -> Option<usize> {
    let position = if index < 0 { index + len as i64 } else { index };
    usize::try_from(position).ok().filter(|&position| position < len)
}

/// The axis that `axis` names among `count` places, for a tensor of `shape`.
#[inline]
pub(crate) fn resolve_axis(op: &'static str, axis: i64, count: usize, shape: &[usize]) -> Result<usize> {
    resolve_index(axis, count).ok_or_else(|| {
        let help = match count {
            0 => "a scalar has no axes; give a tensor of rank 1 or more".into(),
            _ => format!("name an axis from -{count} to {}", count - 1),
        };
        Error::new(op, format!("there is no axis {axis} for shape {shape:?}"), help)
    })
}

/// A set of axes, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AxisSet(pub u64);

impl AxisSet {
    #[inline]
    pub fn resolve(op: &'static str, axes: &impl Axes, shape: &[usize]) -> Result<AxisSet> {
        let Some(listed) = axes.listed() else { return Ok(AxisSet((1 << shape.len()) - 1)) };
        listed.iter().try_fold(AxisSet(0), |set, &axis| {
            let axis = resolve_axis(op, axis, shape.len(), shape)?;
            if set.has(axis) {
                let cause = format!("{listed:?} names axis {axis} of shape {shape:?} twice");
                return Err(Error::new(op, cause, "name each axis once"));
            }
            Ok(AxisSet(set.0 | 1 << axis))
        })
    }

    #[inline]
    pub fn has(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The same axes, after one more has been put in front.
    pub fn shifted(self) -> AxisSet {
        AxisSet(self.0 << 1)
    }

    /// How many elements of `shape` fold into each result.
    #[inline]
    pub fn count_in(self, shape: &[usize]) -> usize {
        (0..shape.len()).filter(|&axis| self.has(axis)).map(|axis| shape[axis]).fold(1, usize::saturating_mul)
    }

    /// `shape` with these axes removed, or kept at length 1.
    pub fn reduce(self, shape: &[usize], keep: bool) -> Shape {
        let length = |axis| if self.has(axis) { keep.then_some(1) } else { Some(shape[axis]) };
        (0..shape.len()).filter_map(length).collect()
    }
}

impl FromIterator<usize> for AxisSet {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> AxisSet {
        AxisSet(axes.into_iter().fold(0, |set, axis| set | 1 << axis))
    }
}
