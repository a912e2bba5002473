//! Multiply each innermost row of `t` by its own factor. `factors` has a scalar for each row, so
//! `[[1, 2], [3, 4]]` and `[10, 100]` give `[[10, 20], [300, 400]]`.

use little_tensor::prelude::*;

fn scale_rows(t: &Tensor, factors: &Tensor) -> Tensor {
    ext2(mul, 1, 0)(t, factors)
}

pub fn main() -> checks::Verdict {
    checks::scale_rows(scale_rows)
}
