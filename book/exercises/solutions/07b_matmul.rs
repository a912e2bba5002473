//! Multiply an `[m, k]` matrix by a `[k, n]` one. At row `i` and column `j`, the result has the dot
//! product of row `i` of `a` with column `j` of `b`.
//!
//! Use only `ext2`, `dot` and `t()`.

use little_tensor::prelude::*;

fn my_matmul(a: &Tensor, b: &Tensor) -> Tensor {
    ext2(dot, 1, 2)(a, &b.t())
}

pub fn main() -> checks::Verdict {
    checks::matmul(my_matmul)
}
