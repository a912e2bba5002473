//! Build a network from its widths, of which there are at least two. `[4, 16, 8, 3]` has 4 inputs,
//! `relu` layers of 16 and 8 neurons, and a `linear` layer with 3 outputs.

use little_tensor::prelude::*;

fn stack(widths: &[usize]) -> Block {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::stack(stack)
}
