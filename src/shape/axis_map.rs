//! A view as plain data: which element of a source each position stands for.

use smallvec::SmallVec;

use super::{Shape, Strides, separates};

/// One axis of a view. Moving along it moves `step` places along axis `source`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MappedAxis {
    pub len: usize,
    /// `None` for an axis that repeats one element.
    pub source: Option<u8>,
    pub step: isize,
}

impl MappedAxis {
    pub fn along(source: usize, len: usize, step: isize) -> MappedAxis {
        // A step that is never taken may be of any size, and must not overflow a stride.
        MappedAxis { len, source: Some(source as u8), step: if len > 1 { step } else { 1 } }
    }

    pub fn repeat(len: usize) -> MappedAxis {
        MappedAxis { len, source: None, step: 0 }
    }
}

/// An affine map from the positions of a view to those of its source.
///
/// It covers indexing, slices, transposes, broadcasts and sliding windows (two axes with one source).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AxisMap {
    /// The source position of the view's first element.
    pub start: SmallVec<usize, 4>,
    pub axes: SmallVec<MappedAxis, 4>,
}

impl AxisMap {
    pub fn new(source_rank: usize, axes: impl IntoIterator<Item = MappedAxis>) -> AxisMap {
        AxisMap { start: SmallVec::from_elem(0, source_rank), axes: axes.into_iter().collect() }
    }

    pub fn identity(shape: &[usize]) -> AxisMap {
        AxisMap::permutation(shape, 0..shape.len())
    }

    pub fn permutation(shape: &[usize], order: impl IntoIterator<Item = usize>) -> AxisMap {
        AxisMap::new(shape.len(), order.into_iter().map(|axis| MappedAxis::along(axis, shape[axis], 1)))
    }

    /// Position `index` of `axis`, with that axis removed.
    pub fn pick(shape: &[usize], axis: usize, index: usize) -> AxisMap {
        let mut map = AxisMap::permutation(shape, (0..shape.len()).filter(|&other| other != axis));
        map.start[axis] = index;
        map
    }

    /// `len` positions of `axis`, from `start`.
    pub fn range(shape: &[usize], axis: usize, start: usize, len: usize) -> AxisMap {
        let mut map = AxisMap::identity(shape);
        (map.start[axis], map.axes[axis].len) = (start, len);
        map
    }

    /// Stretches `from` to `to`, which must be a shape that it broadcasts to.
    pub fn broadcast(from: &[usize], to: &[usize]) -> AxisMap {
        let added = to.len() - from.len();
        let axis = |(axis, &len): (usize, &usize)| match axis.checked_sub(added) {
            Some(source) if from[source] == len => MappedAxis::along(source, len, 1),
            _ => MappedAxis::repeat(len),
        };
        AxisMap::new(from.len(), to.iter().enumerate().map(axis))
    }

    /// The same view, with an axis of `len` repeats at `axis`.
    pub fn with_repeat(mut self, axis: usize, len: usize) -> AxisMap {
        self.axes.insert(axis, MappedAxis::repeat(len));
        self
    }

    /// The same view of each of `len` sources.
    pub fn lifted(&self, len: usize) -> AxisMap {
        let inner = self.axes.iter().map(|axis| MappedAxis { source: axis.source.map(|s| s + 1), ..*axis });
        AxisMap {
            start: [0].iter().chain(&self.start).copied().collect(),
            axes: [MappedAxis::along(0, len, 1)].into_iter().chain(inner).collect(),
        }
    }

    /// The view `inner` of this view, as one view of the source.
    pub fn then(&self, inner: &AxisMap) -> AxisMap {
        let mut start = self.start.clone();
        for (outer, &skipped) in self.axes.iter().zip(&inner.start) {
            if let Some(source) = outer.source.map(usize::from) {
                start[source] = start[source].wrapping_add_signed(skipped as isize * outer.step);
            }
        }
        let axis = |axis: &MappedAxis| match axis.source.map(|outer| self.axes[usize::from(outer)]) {
            Some(MappedAxis { source: Some(source), step, .. }) => {
                MappedAxis::along(source.into(), axis.len, step * axis.step)
            }
            _ => MappedAxis::repeat(axis.len),
        };
        AxisMap { start, axes: inner.axes.iter().map(axis).collect() }
    }

    pub fn shape(&self) -> Shape {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    /// Where the view begins in a source with these strides, and its own strides.
    pub fn apply(&self, strides: &[isize]) -> (isize, Strides) {
        let offset = self.start.iter().zip(strides).map(|(&start, stride)| start as isize * stride).sum();
        let stride = |axis: &MappedAxis| axis.source.map_or(0, |source| axis.step * strides[source as usize]);
        (offset, self.axes.iter().map(stride).collect())
    }

    /// Whether sliding windows meet an element twice. Axes that repeat are not counted.
    pub fn overlaps(&self) -> bool {
        let shared = self.axes.iter().enumerate().filter(|(place, axis)| {
            axis.len > 1
                && axis.source.is_some()
                && self.axes[..*place].iter().any(|other| other.source == axis.source)
        });
        shared.map(|(_, axis)| axis.source).any(|source| {
            let steps: Strides =
                self.axes.iter().map(|axis| if axis.source == source { axis.step } else { 0 }).collect();
            let shape = self.shape();
            (0..shape.len())
                .any(|axis| shape[axis] > 1 && steps[axis] != 0 && !separates(&shape, &steps, axis))
        })
    }

    /// The first and the last position that it shows along one axis of its source.
    pub fn span(&self, source: usize) -> [isize; 2] {
        let moving = self.axes.iter().filter(|axis| axis.source == Some(source as u8));
        let spans = moving.map(|axis| axis.len.saturating_sub(1) as isize * axis.step);
        spans.fold([self.start[source] as isize; 2], |[first, last], span| {
            [first + span.min(0), last + span.max(0)]
        })
    }

    /// Whether the view meets each element of `source` once, apart from the axes that repeat.
    pub fn tiles(&self, source: &[usize]) -> bool {
        let met: usize = self.axes.iter().filter(|axis| axis.source.is_some()).map(|axis| axis.len).product();
        met == source.iter().product::<usize>() && !self.overlaps()
    }

    /// The view that undoes this one, if this one only reorders axes and adds or drops lengths of 1.
    pub fn inverse(&self, source: &[usize]) -> Option<AxisMap> {
        let undo = |(axis, &len): (usize, &usize)| {
            let whole = MappedAxis::along(axis, len, 1);
            match self.axes.iter().position(|mapped| *mapped == whole) {
                _ if len == 1 => Some(MappedAxis::repeat(1)),
                place => place.map(|place| MappedAxis::along(place, len, 1)),
            }
        };
        let axes = source.iter().enumerate().map(undo).collect::<Option<_>>()?;
        let size = self.shape().size();
        (size > 0 && size == source.iter().product::<usize>())
            .then(|| AxisMap { start: SmallVec::from_elem(0, self.axes.len()), axes })
    }

    /// The index, if this view is one whole element of `source`.
    pub fn as_element(&self, source: &[usize]) -> Option<usize> {
        let (&index, inner) = self.start.split_first()?;
        let whole = (1..source.len()).map(|axis| MappedAxis::along(axis, source[axis], 1));
        (inner.iter().all(|&start| start == 0) && self.axes.iter().copied().eq(whole)).then_some(index)
    }

    /// If it shows a box of `source` that is not empty, views that together show each other element once.
    pub fn surroundings(&self, source: &[usize]) -> Option<Vec<AxisMap>> {
        let (mut around, mut rest) = (Vec::new(), AxisMap::identity(source));
        for (axis, &start) in self.start.iter().enumerate() {
            let inside = match self.axes.iter().find(|mapped| mapped.source == Some(axis as u8)) {
                None => start..start + 1,
                Some(&MappedAxis { len: len @ 1.., step: 1, .. }) => start..start + len,
                Some(_) => return None,
            };
            for range in
                [0..inside.start, inside.end..source[axis]].into_iter().filter(|range| !range.is_empty())
            {
                (rest.start[axis], rest.axes[axis].len) = (range.start, range.len());
                around.push(rest.clone());
            }
            (rest.start[axis], rest.axes[axis].len) = (start, inside.len());
        }
        (!source.is_empty()).then_some(around)
    }
}
