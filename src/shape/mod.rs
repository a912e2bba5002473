//! Shapes, axes, strides and the descent rule. Nothing here holds a number of a tensor.

mod axes;
mod axis_map;
mod descent;
mod layout;

use std::{fmt, ops::Deref};

use smallvec::SmallVec;

pub use axes::{Axes, Index, Keep, keep};
pub(crate) use axes::{AxisSet, resolve_axis, resolve_index};
pub(crate) use axis_map::{AxisMap, MappedAxis};
pub(crate) use descent::{broadcast, frame};
pub(crate) use layout::{
    Layout, Strides, column_major, dense_strides, merged, offset_of, offsets, reshaped_strides, row_major,
    separates,
};

use crate::error::{Error, Result};
use crate::limits::{MAX_ELEMENTS, MAX_RANK};

/// The length of each axis of a tensor, outermost first. It reads as a `[usize]`.
///
/// ```
/// use little_tensor::tensor;
///
/// let shape = tensor![[1, 2, 3], [4, 5, 6]].shape();
/// assert_eq!(shape, [2, 3]);
/// assert_eq!(shape[1], 3);
/// ```
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape(pub(crate) SmallVec<usize, 4>);

impl Shape {
    #[inline]
    pub(crate) fn of(lengths: &[usize]) -> Shape {
        Shape(SmallVec::from(lengths))
    }

    pub(crate) fn joined(outer: &[usize], inner: &[usize]) -> Shape {
        outer.iter().chain(inner).copied().collect()
    }

    /// It saturates: the space of a product is no tensor's shape, and may be too large for 32 bits.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.iter().fold(1, |size, &len| size.saturating_mul(len))
    }
}

/// The number of elements in a shape that is within the limits.
pub(crate) fn checked_size(op: &'static str, shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        let cause = format!("a rank of {} is past the limit of {MAX_RANK}", shape.len());
        return Err(Error::new(op, cause, "merge some axes with `reshape`"));
    }
    // Empty axes are left out, so that no stride of an empty tensor can overflow either.
    let span = shape.iter().try_fold(1usize, |span, &len| span.checked_mul(len.max(1)));
    match span {
        Some(span) if span as u64 <= MAX_ELEMENTS => Ok(if shape.contains(&0) { 0 } else { span }),
        _ => {
            let cause = format!("shape {shape:?} is past the limit of {MAX_ELEMENTS} elements");
            Err(Error::new(op, cause, "check the lengths, or work in batches"))
        }
    }
}

impl Clone for Shape {
    #[inline]
    fn clone(&self) -> Shape {
        Shape::of(self)
    }
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl AsRef<[usize]> for Shape {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl FromIterator<usize> for Shape {
    fn from_iter<I: IntoIterator<Item = usize>>(lengths: I) -> Shape {
        Shape(lengths.into_iter().collect())
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, other: &[usize; N]) -> bool {
        **self == *other
    }
}

impl PartialEq<&[usize]> for Shape {
    fn eq(&self, other: &&[usize]) -> bool {
        **self == **other
    }
}

impl PartialEq<Vec<usize>> for Shape {
    fn eq(&self, other: &Vec<usize>) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
