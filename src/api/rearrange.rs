//! The same numbers reversed, rotated or repeated. Each is views, and at most one copy for an axis.

use itertools::Itertools;

use super::join::place;
use crate::error::{Error, OrPanic, Result};
use crate::shape::{Axes, AxisMap, AxisSet, Index, MappedAxis, Shape, checked_size, resolve_axis};
use crate::tensor::Tensor;

/// A part of a padded axis: where it starts, and the view that fills it.
#[derive(Clone)]
struct Stretch {
    axis: usize,
    start: usize,
    source: usize,
    walk: MappedAxis,
}

impl Tensor {
    /// It backwards along `axes`, in O(1).
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].flip(-1), tensor![[2, 1], [4, 3]]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[doc(alias("reverse", "fliplr", "flipud"))]
    #[track_caller]
    pub fn flip(&self, axes: impl Axes) -> Tensor {
        AxisSet::resolve("flip", &axes, &self.shape()).and_then(|axes| self.flipped(axes)).or_panic()
    }

    pub(crate) fn flipped(&self, axes: AxisSet) -> Result<Tensor> {
        let shape = self.shape();
        let mut map = AxisMap::identity(&shape);
        for axis in (0..shape.len()).filter(|&axis| axes.has(axis) && shape[axis] > 1) {
            (map.start[axis], map.axes[axis].step) = (shape[axis] - 1, -1);
        }
        self.viewed(map)
    }

    /// Moves each entry `shift` places on along `axis`. Those that pass the end come in at the start.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].roll(1, 0), tensor![3, 1, 2]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range.
    #[doc(alias = "rotate")]
    #[track_caller]
    pub fn roll(&self, shift: impl Index, axis: impl Index) -> Tensor {
        let shape = self.shape();
        let axis = resolve_axis("roll", axis.signed(), shape.len(), &shape).or_panic();
        let moved = shift.signed().rem_euclid(shape[axis].max(1) as i64) as usize;
        if moved == 0 {
            return self.clone();
        }
        let mut parts = self.split([shape[axis] - moved, moved], axis);
        parts.reverse();
        Tensor::concat(&parts, axis)
    }

    /// So many copies of the whole along each axis, end to end. The shorter of `counts` and its shape gets leading 1s.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].tile([2, 2]), tensor![[1, 2, 1, 2], [1, 2, 1, 2]]);
    /// ```
    ///
    /// # Panics
    /// If the result is past the [limits](crate::limits).
    #[track_caller]
    pub fn tile(&self, counts: impl AsRef<[usize]>) -> Tensor {
        let (counts, own) = (counts.as_ref(), self.shape());
        let padded = |list: &[usize]| Shape::joined(&vec![1; counts.len().max(own.len()) - list.len()], list);
        let (counts, shape) = (padded(counts), padded(&own));
        checked_size("tile", &shape).or_panic();
        self.with_shape(shape).and_then(|t| t.copied("tile", &counts, 0)).or_panic()
    }

    /// Each entry along `axis`, `count` times in a row.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].repeat(2, 0), tensor![1, 1, 2, 2]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range, or the result is past the [limits](crate::limits).
    #[doc(alias = "repeat_interleave")]
    #[track_caller]
    pub fn repeat(&self, count: usize, axis: impl Index) -> Tensor {
        let axis = resolve_axis("repeat", axis.signed(), self.rank(), &self.shape()).or_panic();
        let counts: Shape = (0..self.rank()).map(|other| if other == axis { count } else { 1 }).collect();
        self.copied("repeat", &counts, 1).or_panic()
    }

    /// Merges each axis with a new one of so many repeats, which lies before it for a `side` of 0, else after it.
    fn copied(&self, op: &'static str, counts: &[usize], side: usize) -> Result<Tensor> {
        let shape = self.shape();
        let grown: Shape = shape.iter().zip(counts).map(|(len, &count)| len.saturating_mul(count)).collect();
        checked_size(op, &grown)?;
        let pair = |axis: usize| {
            let mut pair = [MappedAxis::along(axis, shape[axis], 1); 2];
            pair[side] = MappedAxis::repeat(counts[axis]);
            pair
        };
        let map = AxisMap::new(shape.len(), (0..shape.len()).flat_map(pair).filter(|axis| axis.len != 1));
        self.viewed(map).and_then(|view| view.with_shape(grown)).map_err(|error| error.named(op))
    }

    /// Surrounds it with copies of its outermost entries: `[before, after]` many along each axis.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].pad_edge([[2, 1]]), tensor![1, 1, 1, 2, 3, 3]);
    /// ```
    ///
    /// # Panics
    /// Unless there is a pair for each axis, and nothing is added to an empty one.
    #[doc(alias = "replicate")]
    #[track_caller]
    pub fn pad_edge(&self, pads: impl AsRef<[[usize; 2]]>) -> Tensor {
        self.padded_by_itself("pad_edge", pads.as_ref(), false).or_panic()
    }

    /// Surrounds it with its mirror images: `[before, after]` many entries along each axis, back and forth as far as needed.
    /// The outermost entries are the mirrors, and are not doubled.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].pad_reflect([[2, 1]]), tensor![3, 2, 1, 2, 3, 2]);
    /// ```
    ///
    /// # Panics
    /// Unless there is a pair for each axis, and nothing is added to an empty one.
    #[doc(alias = "reflect")]
    #[track_caller]
    pub fn pad_reflect(&self, pads: impl AsRef<[[usize; 2]]>) -> Tensor {
        self.padded_by_itself("pad_reflect", pads.as_ref(), true).or_panic()
    }

    fn padded_by_itself(&self, op: &'static str, pads: &[[usize; 2]], reflects: bool) -> Result<Tensor> {
        let shape = self.shape();
        if pads.len() != shape.len()
            || pads.iter().zip(&shape[..]).any(|(pad, &len)| len == 0 && *pad != [0, 0])
        {
            let cause = format!("cannot pad shape {shape} by {pads:?} with its own entries");
            return Err(Error::new(
                op,
                cause,
                "give one [before, after] for each axis, and [0, 0] for an empty one",
            ));
        }
        // A mirror that is passed more than once has no view.
        let is_far =
            |&axis: &usize| reflects && shape[axis] > 1 && pads[axis].iter().any(|&pad| pad >= shape[axis]);
        let (far, near): (Vec<_>, Vec<_>) =
            (0..shape.len()).filter(|&axis| pads[axis] != [0, 0]).partition(is_far);
        let padded = far.into_iter().try_fold(self.clone(), |t, axis| t.reflected_along(axis, pads[axis]));
        // Each axis makes three times as many parts.
        near.chunks(3)
            .fold(padded, |t, axes| t?.padded_along(axes, pads, reflects))
            .map_err(|error| error.named(op))
    }

    fn reflected_along(&self, axis: usize, [before, after]: [usize; 2]) -> Result<Tensor> {
        let last = self.shape()[axis] - 1;
        let position = |at: &[usize]| last - (at[0].abs_diff(before) % (2 * last)).abs_diff(last);
        self.try_take(
            axis,
            Tensor::try_from_fn([before.saturating_add(after).saturating_add(last + 1)], position)?,
        )
    }

    /// One copy: of itself, and of a view for each side and corner.
    fn padded_along(&self, axes: &[usize], pads: &[[usize; 2]], reflects: bool) -> Result<Tensor> {
        let (own, mut shape) = (self.shape(), self.shape());
        let stretches = |&axis: &usize| {
            let ([before, after], len) = (pads[axis], own[axis]);
            shape.0[axis] = before.saturating_add(after).saturating_add(len);
            let border = |start, len, edge, mirrored| match reflects && own[axis] > 1 {
                true => Stretch { axis, start, source: mirrored, walk: MappedAxis::along(axis, len, -1) },
                false => Stretch { axis, start, source: edge, walk: MappedAxis::repeat(len) },
            };
            let middle = Stretch { axis, start: before, source: 0, walk: MappedAxis::along(axis, len, 1) };
            let last = border(before.saturating_add(len), after, len - 1, len.saturating_sub(2));
            [border(0, before, 0, before), middle, last].into_iter().filter(|stretch| stretch.walk.len > 0)
        };
        let part = |stretches: Vec<Stretch>| {
            let (mut from, mut to) = (AxisMap::identity(&own), AxisMap::identity(&own));
            for Stretch { axis, start, source, walk } in stretches {
                (from.start[axis], from.axes[axis]) = (source, walk);
                (to.start[axis], to.axes[axis].len) = (start, walk.len);
            }
            Ok((self.viewed(from)?, to.into()))
        };
        let (parts, maps): (Vec<_>, Vec<_>) =
            axes.iter().map(stretches).multi_cartesian_product().map(part).collect::<Result<_>>()?;
        place("pad", shape, &parts, maps)
    }
}
