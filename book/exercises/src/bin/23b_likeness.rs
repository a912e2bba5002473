//! Give the cosine between each row of `table` and each other, as a square matrix. No row is all
//! zeros.

use little_tensor::prelude::*;

fn likeness(table: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::likeness(likeness)
}
