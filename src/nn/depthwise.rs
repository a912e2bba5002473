//! A filter for each channel. No number meets many others, so this is no matrix product but a map: a sum of shifted
//! images, each times one tap.

use std::ops::Range;

use itertools::{Itertools, iproduct};

use super::{Convolution, fused};
use crate::api::{Slice, step};
use crate::engine::bind;
use crate::error::OrPanic;
use crate::ir::{Op, Placement};
use crate::shape::{AxisMap, Shape};
use crate::tensor::Tensor;

/// With more taps, the written-out sum would take too long to plan.
const MOST_TAPS: usize = 49;
/// With so few, the edges get sums of their own, which spares a padded copy of the images.
const FEW_TAPS: usize = 9;

/// The convolution of float images, whose result has this `size`, if it suits this way.
pub(super) fn depthwise(
    images: &Tensor,
    kernel: &Tensor,
    how: Convolution<2>,
    size: [usize; 2],
) -> Option<Tensor> {
    let packed = |[a, b]: [usize; 2]| {
        Some(u64::from(u32::try_from(a).ok()?) << 32 | u64::from(u32::try_from(b).ok()?))
    };
    let (settings, taps) =
        ([packed(how.stride)?, packed(how.pad)?, packed(how.dilation)?], kernel.size() / how.groups);
    (taps <= MOST_TAPS).then(|| {
        fused!(settings, [images, kernel], |[images, kernel]| {
            if taps <= FEW_TAPS {
                return by_regions(&images, &kernel, how, size);
            }
            let pads = (2..images.rank()).map(|_| 0).chain(how.pad).map(|pad| [pad; 2]).collect_vec();
            by_regions(&images.pad(pads, 0), &kernel, Convolution { pad: [0, 0], ..how }, size)
        })
    })
}

fn by_regions(images: &Tensor, kernel: &Tensor, how: Convolution<2>, size: [usize; 2]) -> Tensor {
    let (outer, image, bank) = (images.rank() - 2, images.shape(), kernel.shape());
    let shape = Shape::joined(&image[..outer], &size);
    // Each tap's numbers lie side by side, as the channels mostly do.
    let taps = kernel.permute([2, 3, 0, 1]).contiguous().unsqueeze(-1);
    // The place in the image of a tap of one result, unless that is padding.
    let source = |k: usize, place: usize, tap: usize| {
        (place * how.stride[k] + tap * how.dilation[k])
            .checked_sub(how.pad[k])
            .filter(|&at| at < image[outer + k])
    };
    // Runs of results whose windows have the same taps inside the image.
    let runs = |k: usize| {
        let inside = (0..size[k])
            .map(|place| (0..bank[2 + k]).filter(|&tap| source(k, place, tap).is_some()).collect_vec());
        let ends = inside.dedup_with_count().scan(0, |end, (count, taps)| {
            *end += count;
            Some((*end - count..*end, taps))
        });
        ends.collect_vec()
    };
    let seen = |k: usize, places: &Range<usize>, tap: usize| {
        let [first, last] =
            [places.start, places.end - 1].map(|place| source(k, place, tap).expect("it is inside"));
        step(first..=last, how.stride[k] as i64)
    };
    let (mut parts, mut maps) = (Vec::new(), Vec::new());
    for ((rows, down), (columns, across)) in iproduct!(runs(0), runs(1)) {
        let mut map = AxisMap::range(&shape, outer, rows.start, rows.len());
        (map.start[outer + 1], map.axes[outer + 1].len) = (columns.start, columns.len());
        let term = |(&i, &j): (&usize, &usize)| {
            let slices = (0..outer).map(|_| Slice::from(..)).chain([seen(0, &rows, i), seen(1, &columns, j)]);
            images.slice(slices.collect_vec()) * taps.slice((i, j))
        };
        let zeros = || Tensor::from(0).cast(images.dtype()).broadcast_to(map.shape());
        parts.push(iproduct!(&down, &across).map(term).reduce(|sum, term| sum + term).unwrap_or_else(zeros));
        maps.push(map.into());
    }
    match &parts[..] {
        [only] => only.clone(),
        _ => bind(Op::Place(Placement { shape, maps, disjoint: true }.into()), &parts.iter().collect_vec())
            .or_panic(),
    }
}
