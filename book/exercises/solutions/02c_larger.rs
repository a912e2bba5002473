//! `t` and `u` have the same shape, of any rank. At each place, keep the larger of their two
//! numbers: `[[1, 9]]` and `[[5, 2]]` give `[[5, 9]]`.
//!
//! Use `tmap2` and recursion.

use little_tensor::prelude::*;

fn larger(t: &Tensor, u: &Tensor) -> Tensor {
    if !t.is_scalar() {
        tmap2(larger, t, u)
    } else if t > u {
        t.clone()
    } else {
        u.clone()
    }
}

pub fn main() -> checks::Verdict {
    checks::larger(larger)
}
