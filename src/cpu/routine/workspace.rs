//! Where the slots lie that kernels hand to each other.

use itertools::Itertools;

use super::in_place::{FEWEST, Uses};
use super::kernel::Kernel;
use crate::cpu::memory::LINE;
use crate::ir::task::Slots;

/// The offset of each slot that `lives_here` and that a kernel uses, from `start` on, and their end.
/// A slot takes over the memory of one that is no longer needed, if it can while that one is read for the last time.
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
    let (mut places, mut offsets) = (vec![None::<Lodging>; slots.count()], Vec::new());
    for (time, kernel) in kernels.iter().enumerate() {
        let mut used = kernel.slots();
        used.retain(|slot| lives_here(*slot));
        let ends = |slot: usize| uses.is_last(slot, time) && !is_result[slot];
        let is_large = |slot: usize| slots.len(slot) >= FEWEST;
        let mut spent = used
            .iter()
            .copied()
            .filter(|&slot| places[slot].is_some() && ends(slot) && is_large(slot))
            .unique()
            .collect_vec();
        let mut overwritten = Vec::new();
        for &slot in &used {
            if places[slot].is_some() {
                continue;
            }
            let fits = |&read: &usize| {
                (slots.dtype(read), slots.len(read)) == (slots.dtype(slot), slots.len(slot))
                    && kernel.may_overwrite(read, slot)
            };
            let place = match spent.iter().position(fits).map(|index| spent.swap_remove(index)) {
                Some(read) => {
                    overwritten.push(read);
                    places[read].expect("it has a place")
                }
                None => room.lodge(slots.bytes(slot)),
            };
            places[slot] = Some(place);
            offsets.push((slot, place.start));
        }
        overwritten.into_iter().for_each(|read| places[read] = None);
        room.free.extend(
            used.iter().filter(|&&slot| ends(slot)).filter_map(|&slot| Some(places[slot].take()?.stretch)),
        );
    }
    (offsets, room.end)
}

/// Where a slot starts, and the offset and size of the stretch that it lies in.
#[derive(Clone, Copy)]
struct Lodging {
    start: usize,
    stretch: (usize, usize),
}

struct Room {
    /// The offset and size of each free stretch, the most recently used last.
    free: Vec<(usize, usize)>,
    end: usize,
}

impl Room {
    fn lodge(&mut self, bytes: usize) -> Lodging {
        let bytes = bytes.min(usize::MAX / 2).next_multiple_of(LINE) + LINE;
        let stretch @ (offset, size) = self.take(bytes);
        // One thread takes a kernel's first parts, and another its last. If a slot lay at the front of a larger stretch,
        // the second thread would write to lines that the first still has in its cache.
        Lodging { start: offset.saturating_add((size - bytes) / 2 / LINE * LINE), stretch }
    }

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
