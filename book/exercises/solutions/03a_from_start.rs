//! From each number, take away the first number of its innermost row: `[[1, 4], [10, 7]]` gives
//! `[[0, 3], [0, -3]]`. The rank of `t` is 1 or more.
//!
//! Write it for one row, and let `ext1` do the rest.

use little_tensor::prelude::*;

fn from_start(t: &Tensor) -> Tensor {
    ext1(|row| tmap(|x| x - row.tref(0), row), 1)(t)
}

pub fn main() -> checks::Verdict {
    checks::from_start(from_start)
}
