//! Make the multiplication table of two vectors: row `i` is `a[i]` times all of `b`. So `[1, 2]`
//! and `[10, 20, 30]` give `[[10, 20, 30], [20, 40, 60]]`.
//!
//! Use only `ext2` and `mul`: no loop and no index.

use little_tensor::prelude::*;

fn outer(a: &Tensor, b: &Tensor) -> Tensor {
    ext2(mul, 0, 1)(a, b)
}

pub fn main() -> checks::Verdict {
    checks::outer(outer)
}
