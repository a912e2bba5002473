//! `text` has 3000 tokens of a language of six words, in which each word depends on the one before.
//! Give a `[6, 6]` matrix, whose row `i` has the scores of the words that may follow word `i`.
//!
//! On more text, your cross-entropy must be within 0.1 of the true rule's. The language is new at
//! each run.

use little_tensor::prelude::*;

fn next_token(text: &Tensor) -> Tensor {
    let (xs, ys) = (text.slice(..-1), text.slice(1..));
    let obj = |theta: &[Tensor]| theta[0].trefs(&xs).cross_entropy(&ys).mean(..);
    adam_gradient_descent(0.03, 0.9, 0.99).fit(obj, &[Tensor::zeros([6, 6])], 200).remove(0)
}

pub fn main() -> checks::Verdict {
    checks::next_token(next_token)
}
