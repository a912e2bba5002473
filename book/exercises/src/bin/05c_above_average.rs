//! In each innermost row, count the numbers that are greater than the mean of that row:
//! `[[1, 2, 9], [0, 5, 7]]` gives `[1, 2]`. Try it without `ext1`.

use little_tensor::prelude::*;

fn above_average(t: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::above_average(above_average)
}
