//! Additions into places that overlap, as several kernels in turn, in each of which they do not.

use itertools::Itertools;

use crate::ir::task::Access;
use crate::shape::{Shape, separates};

/// The fewest axes of `space` that must be walked one position at a time, so that `to` meets no place twice.
pub(super) struct InTurn {
    /// With those axes cut to length 1.
    pub space: Shape,
    walked: Shape,
}

impl InTurn {
    /// Axes along which `to` does not move are summed by the kernel.
    pub fn of(whole: &Shape, to: &Access) -> InTurn {
        let mut space = whole.clone();
        loop {
            let moving = || (0..space.len()).filter(|&axis| space[axis] > 1 && to.strides[axis] != 0);
            let is_apart = moving().all(|axis| separates(&space, &to.strides, axis));
            // The shortest axis that is part of an overlap is a window's.
            let window = moving().min_by_key(|&axis| (!overlaps(&space, to, axis), space[axis]));
            let Some(axis) = window.filter(|_| !is_apart) else {
                let walked = whole.iter().zip(&space[..]).map(|(whole, left)| whole / left).collect();
                return InTurn { space, walked };
            };
            space.0[axis] = 1;
        }
    }

    /// For each turn, what moves an access to it.
    pub fn turns(&self) -> impl Iterator<Item = impl Fn(&mut Access)> {
        self.walked.iter().map(|&len| 0..len as isize).multi_cartesian_product().map(|place| {
            move |access: &mut Access| {
                access.offset +=
                    place.iter().zip(&access.strides).map(|(at, stride)| at * stride).sum::<isize>()
            }
        })
    }
}

/// Whether `axis` and another share places: the longer of their strides lies within the span of the shorter.
fn overlaps(space: &Shape, to: &Access, axis: usize) -> bool {
    let stride = |axis: usize| to.strides[axis].unsigned_abs();
    let covers =
        |inner: usize, outer: usize| (stride(inner)..stride(inner) * space[inner]).contains(&stride(outer));
    (0..space.len())
        .any(|other| other != axis && space[other] > 1 && (covers(axis, other) || covers(other, axis)))
}
