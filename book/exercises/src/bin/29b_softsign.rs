//! Teach the library the function `x / (1 + |x|)`, whose slope is `1 / (1 + |x|)²`.
//!
//! `prim1(value, gradient)` takes two closures on plain numbers. The first gets `x`. The second
//! gets `x` and `z`, and gives the share of `x`.

use little_tensor::prelude::*;

fn softsign(t: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::softsign(softsign)
}
