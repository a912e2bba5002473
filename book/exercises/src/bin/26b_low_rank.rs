//! To adjust a frozen layer cheaply, learn two thin matrices whose product is added to its weights.
//! `frozen` has the shape `[outputs, inputs]`, and theta is `[outputs, thin]` and `[thin, inputs]`.
//!
//! Give what the adjusted weights make of each row of `t`, with no bias. Try never to form that
//! product, which is as large as `frozen`. This method is known as LoRA.

use little_tensor::prelude::*;

fn low_rank(frozen: &Tensor, t: &Tensor, theta: &[Tensor]) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::low_rank(low_rank)
}
