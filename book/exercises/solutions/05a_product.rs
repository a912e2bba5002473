//! Multiply the numbers of each innermost row, so that the result is one rank lower:
//! `[[1, 2], [3, 4]]` gives `[2, 12]`.

use little_tensor::prelude::*;

fn product(t: &Tensor) -> Tensor {
    ext1(|row| row.iter().fold(Tensor::from(1), |so_far, x| so_far * x), 1)(t)
}

pub fn main() -> checks::Verdict {
    checks::product(product)
}
