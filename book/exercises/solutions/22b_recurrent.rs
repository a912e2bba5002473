//! `signal` has the shape `[segments, depth]`. Theta holds weights for the input, of shape
//! `[width, depth]`, weights for the state, of shape `[width, width]`, and a bias.
//!
//! The state starts as `width` zeros. Each turn adds the two products and the bias, and takes the
//! `tanh`. Give the state after each segment, in the shape `[segments, width]`.

use little_tensor::prelude::*;

fn recurrent(signal: &Tensor, theta: &[Tensor]) -> Tensor {
    let turn = |state: &Tensor, x: &Tensor| {
        let next = (dot_2_1(&theta[0], x) + dot_2_1(&theta[1], state) + &theta[2]).tanh();
        (next.clone(), next)
    };
    scan(turn, &zeroes(&theta[2]), signal).1
}

pub fn main() -> checks::Verdict {
    checks::recurrent(recurrent)
}
