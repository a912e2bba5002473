//! Where the slots lie that kernels hand to each other.

use super::kernel::Kernel;
use crate::kernel::Slots;
use crate::kernel::memory::LINE;

/// The offset of each slot that `lives_here` and that a kernel uses, from `start` on, and their end.
/// A slot takes over the memory of one that is no longer needed.
pub(super) fn share_workspace(
    kernels: &[Kernel],
    slots: &Slots,
    results: &[usize],
    lives_here: impl Fn(usize) -> bool,
    start: usize,
) -> (Vec<(usize, usize)>, usize) {
    let mut last_use = vec![0; slots.count()];
    for (time, kernel) in kernels.iter().enumerate() {
        kernel.slots().into_iter().for_each(|slot| last_use[slot] = time);
    }
    results.iter().for_each(|&slot| last_use[slot] = usize::MAX);
    let (mut end, mut places, mut offsets) =
        (start.saturating_add(LINE), vec![None; slots.count()], Vec::new());
    // The offset and size of each free stretch, the most recently used last.
    let mut free: Vec<(usize, usize)> = Vec::new();
    for (time, kernel) in kernels.iter().enumerate() {
        let mut used = kernel.slots();
        used.retain(|slot| lives_here(*slot));
        for &slot in &used {
            if places[slot].is_some() {
                continue;
            }
            let (dtype, len) = slots.0[slot];
            let bytes = len.saturating_mul(dtype.bytes()).min(usize::MAX / 2).next_multiple_of(LINE) + LINE;
            let fit = free.iter().rposition(|&(_, size)| (bytes..=bytes.saturating_mul(4)).contains(&size));
            let (offset, size) = fit.map(|index| free.remove(index)).unwrap_or_else(|| {
                let place = (end, bytes);
                end = end.saturating_add(bytes);
                place
            });
            places[slot] = Some((offset, size));
            // Two threads start from opposite ends, so in the middle of a stretch each meets memory that it has cached.
            offsets.push((slot, offset.saturating_add((size - bytes) / 2 / LINE * LINE)));
        }
        free.extend(
            used.iter().filter(|&&slot| last_use[slot] == time).filter_map(|&slot| places[slot].take()),
        );
    }
    (offsets, end)
}
