//! `model` takes a vector of at most `context` tokens, and gives a row of scores for each position.
//! Add `count` tokens to `prompt`, greedily, and give the whole text. When the text is too long for
//! the model, show it the latest tokens.

use little_tensor::prelude::*;

fn write_on(model: &dyn Fn(&Tensor) -> Tensor, context: usize, prompt: &[usize], count: usize) -> Vec<usize> {
    let mut text = prompt.to_vec();
    for _ in 0..count {
        let latest = text[text.len().saturating_sub(context)..].to_vec();
        text.push(argmax(&model(&Tensor::from(latest)).tref(-1)).item() as usize);
    }
    text
}

pub fn main() -> checks::Verdict {
    checks::write_on(write_on)
}
