//! Sorts a few vectors of keys in registers, by a bitonic network.
//!
//! Until the end, neighbours in the order lie in one lane of successive vectors. So most steps compare whole vectors,
//! and few must move lanes.

use fearless_simd::prelude::*;

use crate::cpu::vector::{Isa, unrolled};

/// `N` is 2, 4 or 8.
#[inline(always)]
pub(super) fn sort<S: Isa, V: SimdInt<S>, const N: usize>(simd: S, rows: &mut [V; N]) {
    exchange::<S, V, N, 1>(rows);
    if const { N >= 4 } {
        exchange::<S, V, N, 3>(rows);
        exchange::<S, V, N, 1>(rows);
    }
    if const { N >= 8 } {
        exchange::<S, V, N, 7>(rows);
        exchange::<S, V, N, 2>(rows);
        exchange::<S, V, N, 1>(rows);
    }
    for round in 0..V::LEN.ilog2() {
        // Runs of `1 << round` lanes are sorted. Each is merged with its neighbour, read backwards.
        let mirror = Partners::<S, V>::new(simd, (2 << round) - 1);
        unrolled!(i in [0 1 2 3] below N / 2 => {
            let (own, other) = (rows[i], rows[N - 1 - i].swizzle_dyn(mirror.bytes));
            let (low, high) = (own.min(other), own.max(other));
            rows[i] = mirror.is_earlier.select(low, high);
            rows[N - 1 - i] = mirror.is_earlier.select(high, low).swizzle_dyn(mirror.bytes);
        });
        for step in (0..round).rev() {
            let partners = Partners::<S, V>::new(simd, 1 << step);
            unrolled!(i in [0 1 2 3 4 5 6 7] below N => {
                let other = rows[i].swizzle_dyn(partners.bytes);
                rows[i] = partners.is_earlier.select(rows[i].min(other), rows[i].max(other));
            });
        }
        exchange::<S, V, N, 4>(rows);
        exchange::<S, V, N, 2>(rows);
        exchange::<S, V, N, 1>(rows);
    }
    unrolled!(_round in [0 1 2] below N.ilog2() => {
        let before = *rows;
        unrolled!(i in [0 1 2 3] below N / 2 => (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + N / 2]));
    });
}

/// Puts each pair of vectors in order whose places differ in the bits `APART`.
#[inline(always)]
fn exchange<S: Isa, V: SimdInt<S>, const N: usize, const APART: usize>(rows: &mut [V; N]) {
    unrolled!(i in [0 1 2 3 4 5 6] below if APART < N { N } else { 0 } => if i < i ^ APART {
        let (a, b) = (rows[i], rows[(i ^ APART) % N]);
        (rows[i], rows[(i ^ APART) % N]) = (a.min(b), a.max(b));
    });
}

/// Pairs of lanes whose places differ in certain bits.
struct Partners<S: Isa, V: SimdInt<S>> {
    bytes: V::ByteVector,
    is_earlier: V::Mask,
}

impl<S: Isa, V: SimdInt<S>> Partners<S, V> {
    #[inline(always)]
    fn new(simd: S, apart: usize) -> Self {
        const PLACES: [u8; 64] = {
            let (mut places, mut place) = ([0; 64], 0);
            while place < 64 {
                places[place] = place as u8;
                place += 1;
            }
            places
        };
        let own = V::from_bytes(V::ByteVector::from_slice(simd, &PLACES[..size_of::<V::Array>()]));
        let other = own ^ V::from_bytes(V::ByteVector::splat(simd, (apart * size_of::<V::Element>()) as u8));
        Partners { bytes: other.to_bytes(), is_earlier: own.simd_lt(other) }
    }
}
