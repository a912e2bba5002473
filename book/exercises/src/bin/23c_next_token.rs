//! `text` has 3000 tokens of a language of six words, in which each word depends on the one before.
//! Give a `[6, 6]` matrix, whose row `i` has the scores of the words that may follow word `i`.
//!
//! On more text, your cross-entropy must be within 0.1 of the true rule's. The language is new at
//! each run.

use little_tensor::prelude::*;

fn next_token(text: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::next_token(next_token)
}
