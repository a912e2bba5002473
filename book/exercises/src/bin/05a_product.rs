//! Multiply the numbers of each innermost row, so that the result is one rank lower:
//! `[[1, 2], [3, 4]]` gives `[2, 12]`.

use little_tensor::prelude::*;

fn product(t: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::product(product)
}
