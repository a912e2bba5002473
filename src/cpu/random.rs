//! Random numbers as a pure function of a key.

use rand::distr::{Distribution as _, StandardUniform, Uniform};
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use super::normal::normal;
use super::threads::{for_each, parts_for, share_of};
use super::{Element, Pointers, with_element};
use crate::ir::generators::{BLOCK, FEW_ROWS};
use crate::ir::task::Access;
use crate::ir::{DType, Distribution, Draw, Kind, Scalar};

/// 64 well-mixed bits for a position in a stream.
#[inline]
pub(crate) fn mix(stream: i64, position: i64) -> i64 {
    let scramble = |bits: u64| SplitMix64::seed_from_u64(bits).next_u64();
    scramble(scramble(stream as u64).wrapping_add(position as u64)) as i64
}

/// # Safety
/// The key's slots must hold a number each, and that of `to` the whole draw.
pub(super) unsafe fn run(draw: &Draw, key: &[Access; 2], to: &Access, slots: Pointers<'_>) {
    // SAFETY: the caller's promise.
    let [stream, position] = key.each_ref().map(|access| unsafe { *slots.start::<i64>(access) });
    let len = draw.shape.size();
    let block_len = if draw.from == Distribution::Permutation { len } else { BLOCK };
    let blocks = len.div_ceil(block_len);
    let parts = parts_for([len, 32]).min(blocks);
    for_each(parts, |part| {
        for block in share_of(blocks, part, parts) {
            let first = block * block_len;
            with_element!(draw.dtype, T => {
                // SAFETY: the caller's promise; and blocks do not overlap.
                let out = unsafe { std::slice::from_raw_parts_mut(slots.start::<T>(to).add(first), block_len.min(len - first)) };
                match draw.from {
                    Distribution::Epochs { rows } => {
                        let drawn = position as u64 as u128 * len as u128 + first as u128;
                        fill_from_epochs(out, stream, rows, drawn);
                    }
                    from => fill(out, from, mix(mix(stream, position), !(block as i64))),
                }
            });
        }
    });
}

fn fill<T: Element>(out: &mut [T], from: Distribution, seed: i64) {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    let float = |x: f64| T::from_scalar(Scalar::float(Kind::F64, x));
    let whole = |n: i64| T::from_scalar(Scalar::integer(Kind::I64, n));
    match from {
        // Rounding to single precision might give 1, so the further bits are cut off.
        Distribution::Uniform if T::DTYPE == DType::F32 => {
            out.fill_with(|| float((rng.next_u64() >> 40) as f64 / f64::from(1 << 24)))
        }
        Distribution::TruncatedNormal { low, high } => {
            out.fill_with(|| float(normal_between(rng, low.to_f64(), high.to_f64())))
        }
        Distribution::Uniform => out.fill_with(|| float(StandardUniform.sample(rng))),
        Distribution::Normal => out.fill_with(|| float(normal(rng))),
        Distribution::Integers { low, high } => {
            let range = Uniform::new(low, high).expect("the range was checked");
            out.fill_with(|| whole(range.sample(rng)));
        }
        Distribution::Mask { dropped } => out.fill_with(|| whole((rng.next_u32() >= dropped).into())),
        Distribution::Permutation => {
            for i in 0..out.len() {
                let j =
                    Uniform::new_inclusive(0, i as u64).expect("the range is not empty").sample(rng) as usize;
                (out[i], out[j]) = (out[j], whole(i as i64));
            }
        }
        Distribution::Epochs { .. } => unreachable!("epochs have no generator"),
    }
}

/// A normal number from `low` to `high`, by rejection. The candidates are normal, uniform or exponential, so that
/// over a third of them are kept wherever the bounds lie.
fn normal_between(rng: &mut Xoshiro256PlusPlus, low: f64, high: f64) -> f64 {
    if -low > high {
        return -normal_between(rng, -high, -low);
    }
    let (width, peak) = (high - low, low.max(0.0));
    let rate = peak / 2.0 + libm::hypot(peak / 2.0, 1.0);
    loop {
        let [place, chance]: [f64; 2] = [(); 2].map(|()| StandardUniform.sample(rng));
        let (x, log_odds) = if low < 0.0 && width > 2.0 {
            (normal(rng), 0.0)
        } else if low < 0.0 || width * rate < 1.0 {
            let x = low + width * place;
            (x, (peak - x) * (peak / 2.0 + x / 2.0))
        } else {
            let x = low - libm::log1p(-place) / rate;
            (x, -(x - rate) * (x - rate) / 2.0)
        };
        if (low..=high).contains(&x) && chance < libm::exp(log_odds) {
            return x;
        }
    }
}

/// Continues, after `drawn` numbers, a run of shuffles of `0..rows`.
fn fill_from_epochs<T: Element>(mut out: &mut [T], stream: i64, rows: usize, drawn: u128) {
    let (mut epoch, mut first) = ((drawn / rows as u128) as i64, (drawn % rows as u128) as usize);
    while !out.is_empty() {
        let seed = mix(!stream, epoch);
        let (stretch, rest) = out.split_at_mut(out.len().min(rows - first));
        if rows <= FEW_ROWS {
            let order = &mut [T::default(); FEW_ROWS][..rows];
            fill(order, Distribution::Permutation, seed);
            stretch.copy_from_slice(&order[first..][..stretch.len()]);
        } else {
            for (place, slot) in (first as u64..).zip(stretch) {
                *slot = T::from_scalar(Scalar::integer(Kind::I64, row_at(place, rows as u64, seed) as i64));
            }
        }
        (out, epoch, first) = (rest, epoch.wrapping_add(1), 0);
    }
}

/// One place in a shuffle of `0..rows`.
///
/// A Feistel network permutes the next power of four, and is applied again until it lands in range.
/// So any place in any shuffle costs the same, and none is stored.
fn row_at(place: u64, rows: u64, seed: i64) -> u64 {
    let half_bits = rows.next_power_of_two().ilog2().div_ceil(2);
    let (half, mut row) = ((1 << half_bits) - 1, place);
    loop {
        for round in 0..6 {
            let noise = mix(seed ^ round, (row & half) as i64) as u64;
            row = (row & half) << half_bits | ((row >> half_bits) ^ noise) & half;
        }
        if row < rows {
            return row;
        }
    }
}
