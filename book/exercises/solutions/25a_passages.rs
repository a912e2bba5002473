//! A real text is longer than the context. For each of `starts`, cut out the `context` tokens that
//! begin there. Give these inputs, and then their labels, each in the shape `[starts, context]`.

use little_tensor::prelude::*;

fn passages(text: &Tensor, starts: &[usize], context: usize) -> [Tensor; 2] {
    [0, 1].map(|on| starts.iter().map(|start| text.slice(start + on..start + on + context)).collect())
}

pub fn main() -> checks::Verdict {
    checks::passages(passages)
}
