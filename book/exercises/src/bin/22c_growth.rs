//! A culture covers a share `x` of its dish, and spreads at the rate `k * x * (1 - x)`. It starts
//! at 0.1. `readings` has `x`, with a little noise, after each of 20 Euler steps of 0.2.
//!
//! Give `k`, to within 0.1. It is between 0.5 and 2, and new at each run.

use little_tensor::prelude::*;

fn growth(readings: &Tensor) -> f64 {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::growth(growth)
}
