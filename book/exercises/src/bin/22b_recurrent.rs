//! `signal` has the shape `[segments, depth]`. Theta holds weights for the input, of shape
//! `[width, depth]`, weights for the state, of shape `[width, width]`, and a bias.
//!
//! The state starts as `width` zeros. Each turn adds the two products and the bias, and takes the
//! `tanh`. Give the state after each segment, in the shape `[segments, width]`.

use little_tensor::prelude::*;

fn recurrent(signal: &Tensor, theta: &[Tensor]) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::recurrent(recurrent)
}
