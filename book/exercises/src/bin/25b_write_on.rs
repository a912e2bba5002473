//! `model` takes a vector of at most `context` tokens, and gives a row of scores for each position.
//! Add `count` tokens to `prompt`, greedily, and give the whole text. When the text is too long for
//! the model, show it the latest tokens.

use little_tensor::prelude::*;

fn write_on(model: &dyn Fn(&Tensor) -> Tensor, context: usize, prompt: &[usize], count: usize) -> Vec<usize> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::write_on(write_on)
}
