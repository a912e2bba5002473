//! `days` has an element for each day, and at least two. Find how much each day differs from the
//! day before: `[3, 5, 4]` gives `[2, -1]`. Use two slices and no loop.

use little_tensor::prelude::*;

fn changes(days: &Tensor) -> Tensor {
    days.slice(1..) - days.slice(..-1)
}

pub fn main() -> checks::Verdict {
    checks::changes(changes)
}
