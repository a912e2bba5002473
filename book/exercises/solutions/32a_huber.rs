//! The Huber loss of an error `x` is `x² / 2` while `|x|` is at most 2, and `2 |x| - 2` beyond
//! that. Write it for each number of `t`.
//!
//! The check runs it under `compile1`, where an `if` on a tensor is refused.

use little_tensor::prelude::*;

fn huber(t: &Tensor) -> Tensor {
    select(abs(t).greater(2), 2 * abs(t) - 2, sqr(t) / 2)
}

pub fn main() -> checks::Verdict {
    checks::huber(huber)
}
