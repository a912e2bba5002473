//! Where the elements of a shape lie in a flat buffer.

use std::hash::{BuildHasher, Hash, Hasher};

use smallvec::SmallVec;

use super::Shape;

/// For each axis, how many elements lie between one position and the next.
pub(crate) type Strides = SmallVec<isize, 4>;

/// Marks a digest that two layouts may share.
const HASHED: u64 = 1 << 63;

/// A shape with its strides, and the facts about them that every operation asks for.
#[derive(Debug, Eq)]
pub(crate) struct Layout {
    digest: u64,
    pub size: usize,
    pub is_row_major: bool,
    pub shape: Shape,
    pub strides: Strides,
}

impl Layout {
    pub fn new(shape: Shape, mut strides: Strides) -> Layout {
        let (mut size, mut is_row_major) = (1, true);
        for (&len, stride) in shape.iter().zip(&mut strides).rev() {
            // A stride that is never taken must not make two layouts differ.
            if len == 1 {
                *stride = 0;
            }
            is_row_major &= len == 1 || *stride == size as isize;
            size *= len;
        }
        let digest = if is_row_major && shape.len() <= 4 && shape.iter().all(|&len| len < 1 << 15) {
            shape.iter().fold(1, |digest, &len| digest << 15 | len as u64)
        } else {
            rustc_hash::FxBuildHasher.hash_one((&shape[..], &strides[..])) | HASHED
        };
        Layout { digest, size, is_row_major: is_row_major || size == 0, shape, strides }
    }

    pub fn row_major(shape: Shape) -> Layout {
        let strides = row_major(&shape);
        Layout::new(shape, strides)
    }

    /// Never 0.
    #[inline(always)]
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// Whether no other layout has its digest. That of a small row-major one spells out its shape.
    #[inline(always)]
    pub fn has_own_digest(&self) -> bool {
        self.digest & HASHED == 0
    }
}

impl PartialEq for Layout {
    #[inline(always)]
    fn eq(&self, other: &Layout) -> bool {
        self.digest == other.digest
            && (self.has_own_digest()
                || self.shape.iter().eq(&other.shape[..]) && self.strides.iter().eq(&other.strides))
    }
}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest);
    }
}

/// The strides that pack `shape` with its axes in `order`, outermost first.
pub(crate) fn dense_strides(shape: &[usize], order: impl DoubleEndedIterator<Item = usize>) -> Strides {
    let (mut strides, mut size): (Strides, isize) = (SmallVec::from_elem(0, shape.len()), 1);
    for axis in order.rev().filter(|&axis| shape[axis] != 1) {
        strides[axis] = size;
        size *= shape[axis] as isize;
    }
    strides
}

pub(crate) fn row_major(shape: &[usize]) -> Strides {
    dense_strides(shape, 0..shape.len())
}

/// Row-major, but for the last two axes, which change places.
pub(crate) fn column_major(shape: &[usize]) -> Strides {
    let rows = shape.len() - 2;
    dense_strides(shape, (0..rows).chain([rows + 1, rows]))
}

/// The strides that show the same elements, in the same order, as shape `to`, if any do.
pub(crate) fn reshaped_strides(from: &[usize], strides: &[isize], to: &[usize]) -> Option<Strides> {
    if from.contains(&0) {
        return Some(row_major(to));
    }
    let mut old = from.iter().zip(strides).rev().filter(|(len, _)| **len > 1);
    let mut new: Strides = SmallVec::from_elem(0, to.len());
    // The evenly spaced elements that no new axis has taken yet, from the innermost out.
    let (mut left, mut stride) = (1, 0);
    for (axis, &len) in to.iter().enumerate().rev().filter(|(_, len)| **len > 1) {
        while left % len != 0 {
            let (&old_len, &old_stride) = old.next()?;
            if left == 1 {
                stride = old_stride;
            } else if old_stride != stride * left as isize {
                return None;
            }
            left *= old_len;
        }
        new[axis] = stride;
        (left, stride) = (left / len, stride * len as isize);
    }
    Some(new)
}

/// The offset of each element, in row-major order.
pub(crate) fn offsets<'a>(shape: &'a [usize], strides: &'a [isize]) -> impl Iterator<Item = isize> + 'a {
    let (mut position, mut offset): (SmallVec<usize, 4>, isize) = (SmallVec::from_elem(0, shape.len()), 0);
    (0..shape.iter().product()).map(move |_: usize| {
        let here = offset;
        for axis in (0..shape.len()).rev() {
            position[axis] += 1;
            offset += strides[axis];
            if position[axis] < shape[axis] {
                break;
            }
            position[axis] = 0;
            offset -= strides[axis] * shape[axis] as isize;
        }
        here
    })
}

/// One of `offsets`.
#[inline]
pub(crate) fn offset_of(mut index: usize, shape: &[usize], strides: &[isize]) -> isize {
    let mut offset = 0;
    for axis in (1..shape.len()).rev() {
        offset += (index % shape[axis]) as isize * strides[axis];
        index /= shape[axis];
    }
    offset + if shape.is_empty() { 0 } else { index as isize * strides[0] }
}

/// Whether distinct positions of `axis` touch distinct elements, whatever the other axes do.
pub(crate) fn separates(space: &[usize], strides: &[isize], axis: usize) -> bool {
    let mut moving: SmallVec<usize, 8> =
        (0..space.len()).filter(|&a| space[a] > 1 && strides[a] != 0).collect();
    moving.sort_by_key(|&a| (strides[a].unsigned_abs(), a == axis));
    let (mut span, mut met) = (0, false);
    for a in moving {
        met |= a == axis;
        // From `axis` outwards, each stride must clear all that lies within it.
        if met && strides[a].unsigned_abs() <= span {
            return false;
        }
        span += (space[a] - 1) * strides[a].unsigned_abs();
    }
    met
}

/// Joins each axis to the one before it, where all accesses walk the two as one.
/// An axis is its length, and the stride of each access along it.
pub(crate) fn merged<S: AsRef<[isize]>>(axes: impl Iterator<Item = (usize, S)>) -> SmallVec<(usize, S), 3> {
    let mut merged = SmallVec::<(usize, S), 3>::new();
    for (len, strides) in axes {
        let spans = || strides.as_ref().iter().map(|stride| stride * len as isize);
        match merged.last_mut() {
            Some(outer) if outer.1.as_ref().iter().copied().eq(spans()) => *outer = (outer.0 * len, strides),
            _ => merged.push((len, strides)),
        }
    }
    merged
}
