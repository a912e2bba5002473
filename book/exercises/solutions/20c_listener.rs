//! Build a block that gives a score for each of `classes`, for a signal of depth 1 and any length:
//!
//!    1. a `recu` layer of `filters` filters, of width 3;
//!    2. the largest value that each filter reached, over all segments;
//!    3. a `linear` layer.

use little_tensor::prelude::*;

fn listener(filters: usize, classes: usize) -> Block {
    stack_blocks([recu_block(1, filters, 3), block(|t, _| t.max(-2), &[]), linear_block(filters, classes)])
}

pub fn main() -> checks::Verdict {
    checks::listener(listener)
}
