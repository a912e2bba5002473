//! Build a network from its widths, of which there are at least two. `[4, 16, 8, 3]` has 4 inputs,
//! `relu` layers of 16 and 8 neurons, and a `linear` layer with 3 outputs.

use little_tensor::prelude::*;

fn stack(widths: &[usize]) -> Block {
    let last = widths.len() - 1;
    let hidden = widths[..last].windows(2).map(|pair| dense_block(pair[0], pair[1]));
    stack_blocks(hidden.chain([linear_block(widths[last - 1], widths[last])]))
}

pub fn main() -> checks::Verdict {
    checks::stack(stack)
}
