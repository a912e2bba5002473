//! Thousands of unlikely tokens together are drawn quite often. So keep only those whose score is
//! at most `margin` below the best of their row. Give the probabilities of each row at this
//! `temperature`, with 0 for the tokens that were dropped.

use little_tensor::prelude::*;

fn shortlist(scores: &Tensor, margin: f64, temperature: f64) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::shortlist(shortlist)
}
