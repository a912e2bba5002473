//! Where the slots lie that kernels hand to each other.

use itertools::Itertools;

use super::in_place::{FEWEST, Uses};
use super::kernel::Kernel;
use crate::cpu::caches::CACHES;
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
    // For each slot, its stay among `stays`, while that lasts.
    let (mut places, mut stays, mut guests) =
        (vec![None::<usize>; slots.count()], Vec::<Stay>::new(), Vec::new());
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
                None => {
                    stays.push(room.lodge(slots.bytes(slot), time));
                    stays.len() - 1
                }
            };
            places[slot] = Some(place);
            guests.push((slot, place));
        }
        overwritten.into_iter().for_each(|read| places[read] = None);
        for place in used.iter().filter(|&&slot| ends(slot)).filter_map(|&slot| places[slot].take()) {
            stays[place].times[1] = time;
            room.free.push(stays[place].stretch);
        }
    }
    let (starts, end) = packed(&stays, start.saturating_add(LINE), room.end)
        .unwrap_or_else(|| (stays.iter().map(|stay| stay.start).collect(), room.end));
    (guests.into_iter().map(|(slot, place)| (slot, starts[place])).collect(), end)
}

/// The memory of one slot, and of those that take it over.
struct Stay {
    start: usize,
    bytes: usize,
    /// The offset and size of the stretch that it lies in.
    stretch: (usize, usize),
    /// The first and the last kernel that need it.
    times: [usize; 2],
}

/// Other starts for the stays, from `first` on, and their end, if that lies well before `end`.
///
/// Memory that is handed out in turn is still in a cache, but small stays then cut up the room that large ones need.
/// Far past the caches only the room counts, so the largest are placed first.
fn packed(stays: &[Stay], first: usize, end: usize) -> Option<(Vec<usize>, usize)> {
    const MOST_STAYS: usize = 1 << 13;
    if !(2 * CACHES.shared..usize::MAX / 2).contains(&end) || stays.len() > MOST_STAYS {
        return None;
    }
    // Those that have been placed, in the order of their starts.
    let (mut starts, mut placed, mut last) = (vec![0; stays.len()], Vec::<usize>::new(), first);
    for (index, stay) in stays.iter().enumerate().sorted_by_key(|(_, stay)| std::cmp::Reverse(stay.bytes)) {
        let meets = |other: &&usize| {
            stays[**other].times[0] <= stay.times[1] && stay.times[0] <= stays[**other].times[1]
        };
        let mut start = first;
        for &other in placed.iter().filter(meets) {
            if start + stay.bytes <= starts[other] {
                break;
            }
            start = start.max(starts[other] + stays[other].bytes);
        }
        (starts[index], last) = (start, last.max(start + stay.bytes));
        if last > end - end / 16 {
            return None;
        }
        placed.insert(placed.partition_point(|&other| starts[other] < start), index);
    }
    Some((starts, last))
}

struct Room {
    /// The offset and size of each free stretch, the most recently used last.
    free: Vec<(usize, usize)>,
    end: usize,
}

impl Room {
    fn lodge(&mut self, bytes: usize, time: usize) -> Stay {
        let bytes = bytes.min(usize::MAX / 2).next_multiple_of(LINE) + LINE;
        let stretch @ (offset, size) = self.take(bytes);
        // One thread takes a kernel's first parts, and another its last. If a slot lay at the front of a larger stretch,
        // the second thread would write to lines that the first still has in its cache.
        Stay {
            start: offset.saturating_add((size - bytes) / 2 / LINE * LINE),
            bytes,
            stretch,
            times: [time, usize::MAX],
        }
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
