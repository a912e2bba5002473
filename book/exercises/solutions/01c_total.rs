//! Add up all the scalars of a tensor, whatever its rank: `[[1, 2], [3, 4]]` gives 10.
//!
//! Use recursion on `t.view()`. A scalar's `item()` is its number, as an `f64`.

use little_tensor::prelude::*;

fn total(t: &Tensor) -> f64 {
    match t.view() {
        View::Scalar(scalar) => scalar.item(),
        View::Nested(elements) => elements.iter().map(total).sum(),
    }
}

pub fn main() -> checks::Verdict {
    checks::total(total)
}
