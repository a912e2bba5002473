//! `ext1` counts from the inside: it stops at a given rank. Write its cousin, which counts from the
//! outside: go down `depth` levels, and call `f` on whatever is there. At depth 0 that is `f(t)`,
//! and at depth 1 it is `tmap(f, t)`. The depth is never above the rank.

use little_tensor::prelude::*;

fn at_depth(f: fn(&Tensor) -> Tensor, depth: usize, t: &Tensor) -> Tensor {
    if depth == 0 { f(t) } else { tmap(|element| at_depth(f, depth - 1, element), t) }
}

pub fn main() -> checks::Verdict {
    checks::at_depth(at_depth)
}
