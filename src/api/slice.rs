//! Parts of a tensor: reading them as views, and replacing them in a copy.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo};

use super::elements::{no_elements, position};
use super::subscript::{Chosen, Subscript};
use super::{Operand, apply, select};
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Among, Func, Kind, Op, Placement};
use crate::shape::{AxisMap, Index, MappedAxis, Shape, resolve_axis};
use crate::tensor::Tensor;

/// What [`Tensor::slice`] takes of one axis. Integers and ranges convert to it, and [`step`] gives a range a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slice {
    /// One position. The axis is removed.
    At(i64),
    /// NumPy's `start:stop:step`. Bounds may be negative or out of range, and the step negative but not 0.
    Range {
        /// The first position, or `None` for the end that the step leads away from.
        start: Option<i64>,
        /// The position to stop before, or `None` to run to the end.
        stop: Option<i64>,
        /// How far apart the positions are.
        step: i64,
    },
}

/// Every `by`th position of a range. A negative step walks backwards, as in NumPy.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let t = tensor![0, 1, 2, 3, 4];
/// assert_eq!(t.slice(step(1.., 2)), tensor![1, 3]);
/// assert_eq!(t.slice(step(.., -1)), tensor![4, 3, 2, 1, 0]);
/// ```
pub fn step(range: impl Into<Slice>, by: i64) -> Slice {
    match range.into() {
        Slice::Range { start, stop, .. } => Slice::Range { start, stop, step: by },
        one => one,
    }
}

impl<I: Index> From<I> for Slice {
    fn from(index: I) -> Slice {
        Slice::At(index.signed())
    }
}

macro_rules! ranges {
    ($([$($generics:tt)*] $range:ty, |$r:pat_param| $start:expr, $stop:expr;)*) => {$(
        impl<$($generics)*> From<$range> for Slice {
            fn from($r: $range) -> Slice {
                Slice::Range { start: $start, stop: $stop, step: 1 }
            }
        }
    )*};
}

ranges! {
    [] RangeFull, |_| None, None;
    [I: Index] Range<I>, |r| Some(r.start.signed()), Some(r.end.signed());
    [I: Index] RangeFrom<I>, |r| Some(r.start.signed()), None;
    [I: Index] RangeTo<I>, |r| None, Some(r.end.signed());
    [I: Index] RangeInclusive<I>, |r| Some(r.start().signed()), Some(r.end().signed().saturating_add(1)).filter(|&stop| stop != 0);
}

/// A [`Slice`] for each leading axis: one, a tuple of up to six, or a list. Later axes stay whole.
/// A scalar tensor names one position of the first axis.
pub trait Slices: Sized {
    /// Nothing, for a tensor.
    #[doc(hidden)]
    fn listed(self) -> Vec<Slice> {
        Vec::new()
    }

    #[doc(hidden)]
    fn as_subscript(&self) -> Option<&Tensor> {
        None
    }
}

impl Slices for Tensor {
    fn as_subscript(&self) -> Option<&Tensor> {
        Some(self)
    }
}

impl Slices for &Tensor {
    fn as_subscript(&self) -> Option<&Tensor> {
        Some(self)
    }
}

impl<S: Into<Slice>> Slices for S {
    fn listed(self) -> Vec<Slice> {
        vec![self.into()]
    }
}

impl<S: Into<Slice>, const N: usize> Slices for [S; N] {
    fn listed(self) -> Vec<Slice> {
        self.map(S::into).into()
    }
}

impl Slices for &[Slice] {
    fn listed(self) -> Vec<Slice> {
        self.into()
    }
}

impl Slices for Vec<Slice> {
    fn listed(self) -> Vec<Slice> {
        self
    }
}

macro_rules! tuples {
    ($(($($S:ident $field:tt),*))*) => {$(
        impl<$($S: Into<Slice>),*> Slices for ($($S,)*) {
            fn listed(self) -> Vec<Slice> {
                vec![$(self.$field.into()),*]
            }
        }
    )*};
}
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

pub(super) fn map_of(op: &'static str, shape: &Shape, slices: &[Slice]) -> Result<AxisMap> {
    if slices.len() > shape.len() {
        let cause = format!("{} slices are too many for shape {shape}", slices.len());
        return Err(Error::new(op, cause, "give at most one for each axis"));
    }
    let mut map = AxisMap::new(shape.len(), []);
    for (axis, &len) in shape.iter().enumerate() {
        match slices.get(axis).copied().unwrap_or((..).into()) {
            Slice::At(index) => map.start[axis] = position(op, index, axis, shape)?,
            Slice::Range { step: 0, .. } => {
                let cause = format!("the step on axis {axis} of shape {shape} is 0");
                return Err(Error::new(
                    op,
                    cause,
                    "use a positive step, or a negative one to walk backwards",
                ));
            }
            Slice::Range { start, stop, step } => {
                let (len, shift) = (len as i64, i64::from(step < 0));
                let bound =
                    |index: i64| (if index < 0 { index + len } else { index }).clamp(-shift, len - shift);
                let (first, end) = if step > 0 { (0, len) } else { (len - 1, -1) };
                let (first, end) = (start.map_or(first, bound), stop.map_or(end, bound));
                let count = (((end - first) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
                map.start[axis] = if count > 0 { first as usize } else { 0 };
                // A step that is never taken may be large enough to overflow a stride.
                map.axes.push(MappedAxis::along(
                    axis,
                    count as usize,
                    if count > 1 { step as isize } else { 1 },
                ));
            }
        }
    }
    Ok(map)
}

impl Tensor {
    /// A part of it, in O(1), as NumPy's `x[..]` picks one. An integer removes its axis.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(t.slice((.., 1)), tensor![2, 5]); // t[:, 1]
    /// assert_eq!(t.slice((0, -2..)), tensor![2, 3]); // t[0, -2:]
    /// assert_eq!(t.slice((1.., step(.., 2))), tensor![[4, 6]]); // t[1:, ::2]
    /// ```
    ///
    /// # Panics
    /// If there are more slices than axes, a step is 0, or a single position is out of range.
    #[doc(alias = "narrow")]
    #[track_caller]
    pub fn slice(&self, slices: impl Slices) -> Tensor {
        self.try_slice(slices).or_panic()
    }

    /// [`slice`](Tensor::slice), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2]].try_slice((0, 2)).is_err());
    /// ```
    ///
    /// # Errors
    /// If there are more slices than axes, a step is 0, or a single position is out of range.
    pub fn try_slice(&self, slices: impl Slices) -> Result<Tensor> {
        match slices.as_subscript() {
            Some(index) => self.try_tref(index).map_err(|error| error.named("slice")),
            None => self.viewed(map_of("slice", &self.shape(), &slices.listed())?),
        }
    }

    /// A copy in which the part that `slices` picks is `value`, broadcast to fit.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2], [3, 4]];
    /// assert_eq!(t.updated((0, 1), 9), tensor![[1, 9], [3, 4]]);
    /// assert_eq!(t.updated((.., 0), tensor![7, 8]), tensor![[7, 2], [8, 4]]);
    /// ```
    ///
    /// # Panics
    /// Where [`slice`](Tensor::slice) would, or if `value` does not broadcast to that part.
    #[doc(alias("set", "at", "index_put", "assign"))]
    #[track_caller]
    pub fn updated(&self, slices: impl Slices, value: impl Operand) -> Tensor {
        self.try_updated(slices, value).or_panic()
    }

    /// [`updated`](Tensor::updated), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2]].try_updated(0, tensor![1, 2, 3]).is_err());
    /// ```
    ///
    /// # Errors
    /// Where [`try_slice`](Tensor::try_slice) has one, or if `value` does not broadcast to that part.
    pub fn try_updated(&self, slices: impl Slices, value: impl Operand) -> Result<Tensor> {
        let slices = match slices.as_subscript().map(|index| index.chosen("updated")).transpose()? {
            Some(Chosen::Recorded(index)) => return self.with_element(&index, &value.as_tensor()),
            Some(Chosen::Known(index)) => vec![Slice::At(index)],
            None => slices.listed(),
        };
        self.with_part("updated", map_of("updated", &self.shape(), &slices)?, &value.as_tensor())
    }

    fn with_element(&self, index: &Tensor, value: &Tensor) -> Result<Tensor> {
        let shape = self.shape();
        let (&len, element) = shape.split_first().ok_or_else(|| no_elements("updated"))?;
        let kind = Kind::join_all([self.kind(), value.kind()]);
        let positions = Tensor::from_fn(Shape::joined(&[len], &vec![1; element.len()]), |at| at[0]);
        let is_chosen = positions.equal(apply(Func::Position(Among::Elements(len)), [index])?);
        Ok(select(is_chosen, value.to_kind(kind)?.stretched("updated", element)?, self))
    }

    fn with_part(&self, op: &'static str, map: AxisMap, value: &Tensor) -> Result<Tensor> {
        let (kind, shape) = (Kind::join_all([self.kind(), value.kind()]), self.shape());
        let fitted = |part: &Tensor| part.to_kind(kind)?.stretched(op, &map.shape());
        if let Some(mut maps) = map.surroundings(&shape) {
            let own = self.to_kind(kind)?;
            let mut parts =
                maps.iter().map(|around| own.viewed(around.clone())).collect::<Result<Vec<_>>>()?;
            parts.push(fitted(value)?);
            maps.push(map);
            let placement =
                Placement { shape, maps: maps.into_iter().map(Into::into).collect(), disjoint: true };
            return bind(Op::Place(placement.into()), &parts.iter().collect::<Vec<_>>());
        }
        let placed = |part: &Tensor| fitted(part)?.placed(shape.clone(), map.clone());
        Ok(select(placed(&1.into())?, placed(value)?, self))
    }

    /// Zeros of `shape`, with this tensor where `map`, which meets no element twice, would find it.
    pub(crate) fn placed(&self, shape: Shape, map: AxisMap) -> Result<Tensor> {
        bind(Op::Place(Placement { shape, maps: vec![map.into()], disjoint: true }.into()), &[self])
    }

    /// Surrounds it with `value`: `[before, after]` many along each axis.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2]].pad([[0, 1], [1, 0]], 0), tensor![[0, 1, 2], [0, 0, 0]]);
    /// ```
    ///
    /// # Panics
    /// Unless there is a pair for each axis, and `value` is a scalar.
    #[track_caller]
    pub fn pad(&self, pads: impl AsRef<[[usize; 2]]>, value: impl Operand) -> Tensor {
        self.padded(pads.as_ref(), &value.as_tensor()).map_err(|error| error.named("pad")).or_panic()
    }

    pub(crate) fn padded(&self, pads: &[[usize; 2]], value: &Tensor) -> Result<Tensor> {
        let inner = self.shape();
        if pads.len() != inner.len() || !value.is_scalar() {
            let cause =
                format!("cannot pad shape {inner} by {pads:?} with a value of shape {}", value.shape());
            return Err(Error::new("pad", cause, "give one [before, after] for each axis, and a scalar"));
        }
        let grown = |(len, [before, after]): (&usize, &[usize; 2])| {
            len.saturating_add(*before).saturating_add(*after)
        };
        let shape: Shape = inner.iter().zip(pads).map(grown).collect();
        let map =
            AxisMap { start: pads.iter().map(|[before, _]| *before).collect(), ..AxisMap::identity(&inner) };
        let kind = Kind::join_all([self.kind(), value.kind()]);
        let own = self.to_kind(kind)?;
        match value {
            _ if shape == inner => Ok(own.into_owned()),
            Tensor::Scalar(zero) if zero.to_f64().to_bits() == 0 => own.placed(shape, map),
            _ => value.to_kind(kind)?.stretched("pad", &shape)?.with_part("pad", map, &own),
        }
    }

    /// Cuts it along `axis` into views of the given lengths.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].split([2, 1], 0), [tensor![1, 2], tensor![3]]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range, or the lengths do not add up to its own.
    #[doc(alias = "chunk")]
    #[track_caller]
    pub fn split(&self, lengths: impl AsRef<[usize]>, axis: impl Index) -> Vec<Tensor> {
        let (shape, lengths) = (self.shape(), lengths.as_ref());
        let axis = resolve_axis("split", axis.signed(), shape.len(), &shape).or_panic();
        if lengths.iter().try_fold(0usize, |total, &len| total.checked_add(len)) != Some(shape[axis]) {
            let cause = format!("cannot cut axis {axis} of shape {shape} into lengths {lengths:?}");
            Error::new("split", cause, format!("make the lengths add up to {}", shape[axis])).raise();
        }
        let cut = |start: &mut usize, &len: &usize| {
            *start += len;
            Some(self.viewed(AxisMap::range(&shape, axis, *start - len, len)))
        };
        lengths.iter().scan(0, cut).collect::<Result<_>>().or_panic()
    }
}
