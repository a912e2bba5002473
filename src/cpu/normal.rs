//! Normal numbers by the ziggurat method of Marsaglia and Tsang.
//!
//! It uses `libm`, because the standard library's `exp` and `ln` round differently from one platform to the next.

use std::sync::LazyLock;

use rand::distr::Open01;
use rand::{Rng, RngExt};

use crate::ir::generators::EDGES;

/// The density at each of the `EDGES`.
static HEIGHTS: LazyLock<[f64; 257]> = LazyLock::new(|| EDGES.map(density));

fn density(x: f64) -> f64 {
    libm::exp(-x * x / 2.0)
}

#[inline]
pub(super) fn normal(rng: &mut impl Rng) -> f64 {
    loop {
        let bits = rng.next_u64();
        // The low bits pick a layer, and the high ones a number from -1 to 1.
        let (layer, across) = (usize::from(bits as u8), f64::from_bits(2f64.to_bits() | bits >> 12) - 3.0);
        let x = across * EDGES[layer];
        if x.abs() < EDGES[layer + 1] {
            return x;
        }
        if layer == 0 {
            return from_tail(rng).copysign(x);
        }
        let (bottom, top) = (HEIGHTS[layer], HEIGHTS[layer + 1]);
        if top + (bottom - top) * rng.random::<f64>() < density(x) {
            return x;
        }
    }
}

fn from_tail(rng: &mut impl Rng) -> f64 {
    let mut exponential = || -libm::log(rng.sample(Open01));
    loop {
        let beyond = exponential() / EDGES[1];
        if 2.0 * exponential() >= beyond * beyond {
            return EDGES[1] + beyond;
        }
    }
}
