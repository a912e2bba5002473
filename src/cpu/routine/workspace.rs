//! Where the slots lie that kernels hand to each other.

use super::in_place::Uses;
use super::kernel::Kernel;
use crate::cpu::memory::LINE;
use crate::ir::task::Slots;

/// The offset of each slot that `lives_here` and that a kernel uses, from `start` on, and their end.
/// A slot takes over the memory of one that is no longer needed.
pub(super) fn share_workspace(
    kernels: &[Kernel],
    slots: &Slots,
    results: &[usize],
    lives_here: impl Fn(usize) -> bool,
    start: usize,
) -> (Vec<(usize, usize)>, usize) {
    let (uses, mut is_result) = (Uses::by(kernels, slots), vec![false; slots.count()]);
    results.iter().for_each(|&slot| is_result[slot] = true);
    let mut room = Room { free: Vec::new(), end: start.saturating_add(LINE) };
    let (mut places, mut offsets) = (vec![None; slots.count()], Vec::new());
    for (time, kernel) in kernels.iter().enumerate() {
        let mut used = kernel.slots();
        used.retain(|slot| lives_here(*slot));
        for &slot in &used {
            places[slot].get_or_insert_with(|| {
                let bytes = slots.bytes(slot).min(usize::MAX / 2).next_multiple_of(LINE) + LINE;
                let (offset, size) = room.take(bytes);
                // One thread takes a kernel's first parts, and another its last. If a slot lay at the front of a
                // larger stretch, the second thread would write to lines that the first still has in its cache.
                offsets.push((slot, offset.saturating_add((size - bytes) / 2 / LINE * LINE)));
                (offset, size)
            });
        }
        room.free.extend(
            used.iter()
                .filter(|&&slot| uses.is_last(slot, time) && !is_result[slot])
                .filter_map(|&slot| places[slot].take()),
        );
    }
    (offsets, room.end)
}

struct Room {
    /// The offset and size of each free stretch, the most recently used last.
    free: Vec<(usize, usize)>,
    end: usize,
}

impl Room {
    /// A stretch of at least `bytes`.
    fn take(&mut self, bytes: usize) -> (usize, usize) {
        // Small slots would only cut up the stretches that large ones need.
        const WORTH_JOINING_FOR: usize = 4 << 10;
        if let Some(fit) =
            self.free.iter().rposition(|&(_, size)| (bytes..=bytes.saturating_mul(4)).contains(&size))
        {
            return self.free.remove(fit);
        }
        if bytes >= WORTH_JOINING_FOR {
            self.join();
            let fits = self.free.iter_mut().filter(|(_, size)| *size >= bytes);
            if let Some((offset, size)) = fits.min_by_key(|(_, size)| *size) {
                (*offset, *size) = (offset.saturating_add(bytes), *size - bytes);
                return (*offset - bytes, bytes);
            }
            let end = self.end;
            self.end = self
                .free
                .pop_if(|(offset, size)| offset.saturating_add(*size) == end)
                .map_or(end, |last| last.0);
        }
        let offset = self.end;
        self.end = offset.saturating_add(bytes);
        (offset, bytes)
    }

    /// Makes one stretch of each run of neighbours.
    fn join(&mut self) {
        self.free.retain(|(_, size)| *size > 0);
        self.free.sort_unstable();
        self.free.dedup_by(|(offset, size), (before, joined)| {
            let touches = before.saturating_add(*joined) == *offset;
            *joined = joined.saturating_add(if touches { *size } else { 0 });
            touches
        });
    }
}
