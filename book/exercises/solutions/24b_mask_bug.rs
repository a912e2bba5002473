//! `suspect` should turn a square matrix of scores into causal shares. Every later position does
//! get a share of 0. Yet a model that uses it can tell something of what comes next.
//!
//! Make `mended` call `suspect`, and add up a row of the case that fails. Then mend it.

use little_tensor::prelude::*;

pub fn suspect(scores: &Tensor) -> Tensor {
    let may_look = Tensor::from_fn(scores.shape(), |at| f64::from(at[1] <= at[0]));
    scores.softmax() * may_look
}

fn mended(scores: &Tensor) -> Tensor {
    let may_look = Tensor::from_fn(scores.shape(), |at| f64::from(at[1] <= at[0]));
    select(may_look, scores, f64::NEG_INFINITY).softmax()
}

pub fn main() -> checks::Verdict {
    checks::mask_bug(mended)
}
