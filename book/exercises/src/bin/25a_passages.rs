//! A real text is longer than the context. For each of `starts`, cut out the `context` tokens that
//! begin there. Give these inputs, and then their labels, each in the shape `[starts, context]`.

use little_tensor::prelude::*;

fn passages(text: &Tensor, starts: &[usize], context: usize) -> [Tensor; 2] {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::passages(passages)
}
