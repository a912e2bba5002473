//! Put 0 in place of each negative scalar, at any rank:
//! `[[-1, 2], [3, -4]]` gives `[[0, 2], [3, 0]]`.
//!
//! Use `tmap` and recursion. `Tensor::from(0)` makes a scalar.

use little_tensor::prelude::*;

fn no_negatives(t: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::no_negatives(no_negatives)
}
