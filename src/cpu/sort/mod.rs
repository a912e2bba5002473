//! Sorting rows, and finding their first few numbers.
//!
//! All of it comes down to sorting integer keys. With a position in its low bits, a key sorts stably.

mod keys;
mod network;
mod quick;

use std::slice::{from_raw_parts, from_raw_parts_mut};

use bytemuck::cast_slice_mut;
use keys::{Key, Keyed};

use super::threads::{self, for_each, parts_for, share_of};
use super::vector::vectorised;
use super::{Buffer, Pointers, first_error, with_element};
use crate::error::Result;
use crate::ir::task::SortTask;
use crate::ir::{DType, Sorting};

/// # Safety
/// Each slot must hold all that the task accesses.
pub(super) unsafe fn run(task: &SortTask, slots: Pointers<'_>) -> Result<()> {
    let &SortTask { how, rows, len, .. } = task;
    // There is only one right answer, so the work may be cut to suit the threads.
    let may_share = rows < threads::count() && len >= quick::SHARED_FROM && how.count == len;
    let parts = if may_share { 1 } else { parts_for([rows, len + 16, 16]).min(rows) };
    first_error(|report| {
        for_each(parts, |part| {
            let mut sorter = Sorter { how, may_share, room: None, candidates: Vec::new() };
            with_element!(task.from.dtype, T => report(share_of(rows, part, parts).try_for_each(|row| {
                // SAFETY: the caller's promise; and each row has results of its own.
                unsafe {
                    let (numbers, at) = (from_raw_parts(slots.start::<T>(&task.from).add(row * len), len), row * how.count);
                    match how.positions {
                        true => sorter.positions(numbers, from_raw_parts_mut(slots.start::<i64>(&task.to).add(at), how.count)),
                        false => sorter.numbers(numbers, from_raw_parts_mut(slots.start::<T>(&task.to).add(at), how.count)),
                    }
                }
            })), _half => unreachable!("half floats are widened first"))
        })
    })
}

/// What one thread keeps from row to row.
struct Sorter {
    how: Sorting,
    may_share: bool,
    room: Option<Buffer>,
    candidates: Vec<usize>,
}

/// Room for `len` keys, of unspecified values.
fn room_for<K: Key>(room: &mut Option<Buffer>, len: usize) -> Result<&mut [K]> {
    let words = (len * size_of::<K>()).div_ceil(8);
    let buffer = match room.take() {
        Some(buffer) if buffer.len() >= words => buffer,
        _ => Buffer::new(DType::I64, words)?,
    };
    Ok(&mut cast_slice_mut(room.insert(buffer).values_mut::<i64>())[..len])
}

impl Sorter {
    fn numbers<T: Keyed>(&mut self, numbers: &[T], sorted: &mut [T]) -> Result<()> {
        let (descending, keys) = (self.how.descending, cast_slice_mut::<T, T::Key>(sorted));
        assert_eq!(numbers.len(), keys.len(), "the first few numbers are found by their positions");
        let any_shares = vectorised(
            #[inline(always)]
            || {
                let mut any_shares = false;
                for (key, x) in keys.iter_mut().zip(numbers) {
                    (*key, any_shares) = (x.key(descending), any_shares | x.shares_key());
                }
                any_shares
            },
        );
        quick::sort(keys, room_for(&mut self.room, numbers.len())?, self.may_share);
        let shared = [T::default().key(descending), T::Key::LAST];
        let starts = any_shares.then(|| shared.map(|shared| keys.partition_point(|key| *key < shared)));
        vectorised(
            #[inline(always)]
            || {
                for key in keys {
                    *key = bytemuck::cast(T::of_key(*key, descending));
                }
            },
        );
        // Zeros and NaNs get their own bits back, in the order in which they came.
        for (start, shared) in starts.into_iter().flatten().zip(shared) {
            let alike = numbers.iter().filter(|x| x.key(descending) == shared);
            sorted[start..].iter_mut().zip(alike).for_each(|(place, x)| *place = *x);
        }
        Ok(())
    }

    fn positions<T: Keyed>(&mut self, numbers: &[T], positions: &mut [i64]) -> Result<()> {
        let Sorter { how: Sorting { count, descending, .. }, may_share, .. } = *self;
        if count == numbers.len() {
            order(
                |place| numbers[place].key(descending).into(),
                positions,
                room_for(&mut self.room, count)?,
                may_share,
            );
            return Ok(());
        }
        self.find_candidates(numbers)?;
        let (candidates, len) = (&self.candidates, self.candidates.len());
        let (places, spare) = room_for(&mut self.room, 2 * len)?.split_at_mut(len);
        order(|place| numbers[candidates[place]].key(descending).into(), places, spare, may_share);
        positions
            .iter_mut()
            .zip(places)
            .for_each(|(position, place)| *position = candidates[*place as usize] as i64);
        Ok(())
    }

    /// Lists positions that include the first `count`, and are seldom many more.
    ///
    /// The numbers are dealt into groups. Once `count` groups have shown a key up to some bound, no later key can matter.
    fn find_candidates<T: Keyed>(&mut self, numbers: &[T]) -> Result<()> {
        const STRETCH: usize = 32;
        let (Sorting { count, descending, .. }, candidates) = (self.how, &mut self.candidates);
        let groups = (2 * count).next_multiple_of(STRETCH);
        candidates.clear();
        if numbers.len() < 2 * groups {
            candidates.extend(0..numbers.len());
            return Ok(());
        }
        let (firsts, spare) = room_for::<T::Key>(&mut self.room, 2 * groups)?.split_at_mut(groups);
        vectorised(
            #[inline(always)]
            || {
                firsts.fill(T::Key::LAST);
                for deal in numbers.chunks_exact(groups) {
                    for (firsts, deal) in
                        firsts.as_chunks_mut::<STRETCH>().0.iter_mut().zip(deal.as_chunks::<STRETCH>().0)
                    {
                        *firsts = std::array::from_fn(|k| firsts[k].min(deal[k].key(descending)));
                    }
                }
            },
        );
        quick::sort(firsts, spare, false);
        let (bound, mut ties) = (firsts[count - 1], 0);
        vectorised(
            #[inline(always)]
            || {
                for (index, stretch) in numbers.chunks(STRETCH).enumerate() {
                    let mut marks = 0u32;
                    let mark = |(k, x): (usize, &T)| marks |= u32::from(x.key(descending) <= bound) << k;
                    match stretch.as_array::<STRETCH>() {
                        Some(whole) => whole.iter().enumerate().for_each(mark),
                        None => stretch.iter().enumerate().for_each(mark),
                    }
                    while marks != 0 {
                        let position = index * STRETCH + marks.trailing_zeros() as usize;
                        let is_tie = numbers[position].key(descending) == bound;
                        if !is_tie || ties < count {
                            candidates.push(position);
                        }
                        (marks, ties) = (marks & (marks - 1), ties + usize::from(is_tie));
                    }
                }
            },
        );
        Ok(())
    }
}

/// Fills `places` with its own positions, in the stable order of their keys.
fn order(key: impl Fn(usize) -> i64, places: &mut [i64], spare: &mut [i64], may_share: bool) {
    let place_bits = places.len().bit_width();
    let dropped_bits = vectorised(
        #[inline(always)]
        || {
            let (mut least, mut most) = (i64::MAX, i64::MIN);
            for (place, held) in places.iter_mut().enumerate() {
                *held = key(place);
                (least, most) = (least.min(*held), most.max(*held));
            }
            let dropped_bits = (most.abs_diff(least).bit_width() + place_bits).saturating_sub(63);
            for (place, held) in places.iter_mut().enumerate() {
                *held = (held.abs_diff(least) >> dropped_bits << place_bits) as i64 | place as i64;
            }
            dropped_bits
        },
    );
    quick::sort(places, spare, may_share);
    let place_of = |held: &i64| held & ((1 << place_bits) - 1);
    if dropped_bits > 0 {
        // Keys that differ only in the bits that made room for the place are still to be told apart.
        for close in
            places.chunk_by_mut(|a, b| a >> place_bits == b >> place_bits).filter(|close| close.len() > 1)
        {
            close.sort_unstable_by_key(|held| (key(place_of(held) as usize), *held));
        }
    }
    places.iter_mut().for_each(|held| *held = place_of(held));
}
