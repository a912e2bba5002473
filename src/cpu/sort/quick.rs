//! Quicksort on vectors of keys. Each split moves the keys to the other of two runs of memory.

use std::sync::Mutex;

use fearless_simd::{SimdIntElement, prelude::*};

use super::keys::Key;
use super::network;
use crate::cpu::threads::{self, for_each_of};
use crate::cpu::vector::{Isa, load, load_only, store, store_first, unrolled, with_isa};

type Keys<S, K> = <K as SimdIntElement>::Native<S>;

/// A shorter run is not worth splitting between threads.
pub(super) const SHARED_FROM: usize = 1 << 14;

/// Some keys, and as much room beside them.
struct Run<'a, K> {
    keys: &'a mut [K],
    spare: &'a mut [K],
    /// The sorted keys belong where these are. Otherwise they belong in `spare`.
    is_home: bool,
    /// Unlucky pivots would take quadratic time, so after so many more splits the standard sort takes over.
    splits_left: u32,
}

/// `spare` is as long as `keys`. If it `may_share`, threads help.
pub(super) fn sort<K: Key>(keys: &mut [K], spare: &mut [K], may_share: bool) {
    assert_eq!(keys.len(), spare.len(), "a split has room for every key");
    if keys.is_sorted() {
        return;
    }
    let run = Run { splits_left: 2 * keys.len().bit_width(), keys, spare, is_home: true };
    // SAFETY: `with_isa` names the instruction set in use.
    with_isa!(S => match unsafe { S::assume() } {
        _ if const { S::IS_SCALAR } => run.keys.sort_unstable(),
        simd if may_share && run.keys.len() >= SHARED_FROM => run.sort_on_threads(simd),
        simd => run.sort(simd),
    })
}

impl<'a, K: Key> Run<'a, K> {
    fn sort_on_threads<S: Isa>(self, simd: S) {
        let longest = (self.keys.len() / (4 * threads::count())).max(SHARED_FROM / 4);
        let (mut long, mut short) = (vec![self], Vec::new());
        while !long.is_empty() {
            let halves = Mutex::new(Vec::new());
            for_each_of(long.drain(..), |run| {
                let pair = run.split(simd);
                halves.lock().expect("nothing panics under it").extend(pair.into_iter().flatten());
            });
            for run in halves.into_inner().expect("nothing panics under it") {
                if run.keys.len() > longest { long.push(run) } else { short.push(run) }
            }
        }
        for_each_of(short, |run| run.sort(simd));
    }

    fn sort<S: Isa>(self, simd: S) {
        match self.keys.len().div_ceil(Keys::<S, K>::LEN) {
            0..=2 => self.finish::<S, 2>(simd),
            3..=4 => self.finish::<S, 4>(simd),
            5..=8 => self.finish::<S, 8>(simd),
            _ => self.split(simd).into_iter().flatten().for_each(|half| half.sort(simd)),
        }
    }

    /// Two runs that are left to sort, unless it has finished the keys itself.
    #[inline(never)]
    fn split<S: Isa>(self, simd: S) -> Option<[Run<'a, K>; 2]> {
        let Run { keys, spare, is_home, splits_left } = self;
        if splits_left == 0 {
            keys.sort_unstable();
            (!is_home).then(|| spare.copy_from_slice(keys));
            return None;
        }
        let (pivot, mut done) = (pivot_of(keys), 0);
        let mut low = partition(simd, keys, spare, pivot);
        if low == 0 {
            // The pivot is the least key, and may be most of them. Its copies go to the front, where they belong.
            done = if pivot == K::LAST {
                keys.len()
            } else {
                partition(simd, keys, spare, pivot + K::from(true))
            };
            low = done;
            keys[..done].fill(pivot);
        }
        let ((keys_low, keys_high), (spare_low, spare_high)) =
            (keys.split_at_mut(low), spare.split_at_mut(low));
        let run = |keys, spare| Run { keys, spare, is_home: !is_home, splits_left: splits_left - 1 };
        Some([run(&mut spare_low[done..], &mut keys_low[done..]), run(spare_high, keys_high)])
    }

    /// Sorts at most `N` vectors of keys.
    #[inline(never)]
    fn finish<S: Isa, const N: usize>(self, simd: S) {
        let (len, width, from) = (self.keys.len(), Keys::<S, K>::LEN, self.keys.as_mut_ptr());
        let to = if self.is_home { from } else { self.spare.as_mut_ptr() };
        simd.vectorize(
            #[inline(always)]
            || {
                let mut rows = [Keys::<S, K>::splat(simd, K::LAST); N];
                let count = |i: usize| len.saturating_sub(i * width).min(width);
                unrolled!(i in [0 1 2 3 4 5 6 7] below N => {
                    let is_key = <Keys<S, K> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << count(i)) - 1);
                    // SAFETY: these keys lie within the run.
                    let keys = unsafe { load_only(simd, from.add(len.min(i * width)), count(i)) };
                    rows[i] = is_key.select(keys, rows[i]);
                });
                network::sort(simd, &mut rows);
                // SAFETY: as above, and both runs are equally long.
                unrolled!(i in [0 1 2 3 4 5 6 7] below N => unsafe { store_first(to.add(len.min(i * width)), rows[i], count(i)) });
            },
        )
    }
}

/// The median of medians of keys from all over the run, which has 9 or more.
#[inline]
fn pivot_of<K: Key>(keys: &[K]) -> K {
    let median = |[a, b, c]: [K; 3]| a.min(b).max(a.max(b).min(c));
    let thirds = |keys: &[K]| [0, 1, 2].map(|third| third * (keys.len() / 3)..(third + 1) * (keys.len() / 3));
    let of_three =
        |keys: &[K]| median([keys[keys.len() / 6], keys[keys.len() / 2], keys[keys.len() * 5 / 6]]);
    match keys.len() {
        ..4096 => median(thirds(keys).map(|third| of_three(&keys[third]))),
        len => {
            let mut sample: [K; 63] = std::array::from_fn(|place| keys[place * (len / 63)]);
            *sample.select_nth_unstable(31).1
        }
    }
}

/// Moves the keys below `pivot` to the front of `to`, which is as long, and the others to its back. It counts the former.
#[inline(never)]
fn partition<S: Isa, K: Key>(simd: S, keys: &[K], to: &mut [K], pivot: K) -> usize {
    let (width, to) = (Keys::<S, K>::LEN, &mut to[..keys.len()]);
    assert!(keys.len() >= 3 * width, "short runs are left to the network");
    simd.vectorize(
        #[inline(always)]
        // SAFETY: `high - low` keys are still to be placed, and that is a whole vector or more.
        || unsafe {
            let (mut low, mut high, mut next, to) = (0, keys.len(), 0, to.as_mut_ptr());
            // The first vector counts only the odd keys. So the last one fills its gap exactly, from either side.
            let mut count = (keys.len() - 1) % width + 1;
            let mut is_key = <Keys<S, K> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << count) - 1);
            while next < keys.len() {
                let vector: Keys<S, K> = load(simd, keys.as_ptr().add(next));
                let is_low = vector.simd_lt(pivot) & is_key;
                let parted = vector.compress_merge(is_low, vector.compress(!is_low & is_key).reverse());
                store(to.add(low), parted);
                store(to.add(high - width), parted);
                let lows = is_low.to_bitmask().count_ones() as usize;
                (low, high, next) = (low + lows, high - (count - lows), next + count);
                (count, is_key) = (width, is_key | !is_key);
            }
            low
        },
    )
}
