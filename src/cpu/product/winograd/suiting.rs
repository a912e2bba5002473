//! Recognises a convolution by 3 × 3 filters, or one of its two gradients, by a product's strides.

use itertools::Itertools;

use crate::ir::DType;
use crate::ir::task::{Access, ProductTask, Summand};
use crate::shape::{Shape, offsets, separates};

/// With fewer channels, filters or patches, the sums and differences cost more than they save.
const BREADTHS: std::ops::RangeInclusive<usize> = 24..=1024;
const FEWEST_PAIRS: usize = 1024;
const FEWEST_PATCHES: usize = 12;
/// The filters' gradient sums over the patches, and has more to do at the end.
const FEWEST_SUMMED_PATCHES: usize = 96;

/// The three tensors of a convolution. A product computes one from the others, or from their gradients.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Pixels,
    Results,
    Filters,
}

pub(super) struct Convolution<'a> {
    pub computed: Role,
    /// By role.
    pub accesses: [&'a Access; 3],
    pub taps: [usize; 2],
    /// The axes of the channels and of the filters.
    pub inner: [usize; 2],
    pub images: Images,
}

/// Where the patches lie. Each pair of offsets is for the pixels and the results.
pub(super) struct Images {
    starts: Vec<[isize; 2]>,
    sides: [Side; 2],
}

/// The height or the width.
struct Side {
    /// Where each patch starts, and whether its second result lies within the image.
    patches: Vec<([isize; 2], bool)>,
    apart: [isize; 2],
}

impl Images {
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    pub fn patches(&self) -> usize {
        self.count() * self.sides[0].patches.len() * self.sides[1].patches.len()
    }

    /// Where a patch's pixels or results start, their strides, and whether it has a second row and column of results.
    #[inline(always)]
    pub fn locate(&self, patch: usize, role: Role) -> (isize, [isize; 2], [bool; 2]) {
        let ([down, across], k) = (&self.sides, usize::from(role != Role::Pixels));
        let (line, (column, has_column)) =
            (patch / across.patches.len(), across.patches[patch % across.patches.len()]);
        let (image, (row, has_row)) =
            (self.starts[line / down.patches.len()], down.patches[line % down.patches.len()]);
        (image[k] + row[k] + column[k], [down.apart[k], across.apart[k]], [has_row, has_column])
    }
}

impl<'a> Convolution<'a> {
    pub fn of(task: &'a ProductTask) -> Option<Convolution<'a>> {
        let ProductTask { operands: [a, b], to, .. } = task;
        if task.summand != Summand::Product || to.dtype != DType::F32 || task.space.len() < 6 {
            return None;
        }
        let ways = |[a, b]: [&'a Access; 2]| {
            [(Role::Results, [a, to, b]), (Role::Pixels, [to, a, b]), (Role::Filters, [a, b, to])]
        };
        let mut ways = [[a, b], [b, a]].into_iter().flat_map(ways);
        ways.find_map(|(computed, accesses)| Convolution::seen_as(task, computed, accesses))
    }

    fn seen_as(task: &ProductTask, computed: Role, accesses: [&'a Access; 3]) -> Option<Convolution<'a>> {
        let (space, [pixels, results, bank]) = (&task.space, accesses.map(|access| &access.strides));
        let axes = |belongs: &dyn Fn(usize) -> bool| {
            (0..space.len()).filter(|&a| space[a] > 1 && belongs(a)).collect_vec()
        };
        let taps: [usize; 2] = axes(&|a| results[a] == 0 && space[a] == 3 && bank[a] != 0).try_into().ok()?;
        let [channel] = axes(&|a| results[a] == 0 && !taps.contains(&a)).try_into().ok()?;
        let [filter] = axes(&|a| results[a] != 0 && bank[a] != 0).try_into().ok()?;
        let mut rows = axes(&|a| results[a] != 0 && a != filter);
        let is_wide = [channel, filter].iter().all(|&a| BREADTHS.contains(&space[a]))
            && space[channel] * space[filter] >= FEWEST_PAIRS;
        let is_channels_last =
            (pixels[channel], pixels[filter], results[filter]) == (1, 0, 1) && bank[channel] != 0;
        let is_by_filter = |bias: &Access| bias.strides[filter] == 1 && bias.met_in(space) == space[filter];
        let is_bare = task.bias.is_none() && !task.rectify;
        let ends_plainly = match computed {
            Role::Results => !task.add_into && task.bias.iter().all(is_by_filter),
            Role::Pixels => task.add_into && is_bare && separates(space, pixels, channel),
            Role::Filters => is_bare,
        };
        let (first, last) = accesses[1].reach(space);
        let is_dense = first == accesses[1].offset && last.abs_diff(first) + 1 == accesses[1].met_in(space);
        let are_full = accesses[..2].iter().all(|access| access.dtype == DType::F32);
        if !(is_wide
            && is_channels_last
            && ends_plainly
            && are_full
            && (is_dense || computed == Role::Filters))
        {
            return None;
        }
        let mut side = |tap: usize| {
            // One tap further is so many places further, which is the dilation.
            let dilation = |&a: &usize| {
                (pixels[a] > 0 && pixels[tap] > 0 && pixels[tap] % pixels[a] == 0)
                    .then(|| (pixels[tap] / pixels[a]) as usize)
            };
            let dilations = rows.iter().enumerate().filter_map(|(place, a)| Some((place, dilation(a)?)));
            let (place, apart) = dilations.min_by_key(|pair| pair.1)?;
            let (a, len) = (rows[place], space[rows.remove(place)]);
            let firsts = (0..len).filter(|first| (first / apart).is_multiple_of(2));
            let patches = firsts.map(|first| {
                ([pixels[a], results[a]].map(|stride| stride * first as isize), first + apart < len)
            });
            (3 * apart <= len).then(|| Side {
                patches: patches.collect(),
                apart: [pixels[tap], results[a] * apart as isize],
            })
        };
        let sides = [side(taps[0])?, side(taps[1])?];
        // Threads take whole images.
        if computed == Role::Pixels && !rows.iter().all(|&a| separates(space, pixels, a)) {
            return None;
        }
        let outer: Shape = rows.iter().map(|&a| space[a]).collect();
        let [from, into] = [pixels, results].map(|strides| rows.iter().map(|&a| strides[a]).collect_vec());
        let starts = offsets(&outer, &from).zip(offsets(&outer, &into)).map(<[isize; 2]>::from).collect();
        let images = Images { starts, sides };
        (images.patches() >= if computed == Role::Filters { FEWEST_SUMMED_PATCHES } else { FEWEST_PATCHES })
            .then_some(Convolution { computed, accesses, taps, inner: [channel, filter], images })
    }
}
