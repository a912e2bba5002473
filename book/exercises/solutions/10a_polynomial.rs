//! Theta holds the coefficients of a polynomial, highest power first. With `[a, b, c]` the
//! prediction is `a x² + b x + c`, and with `[a, b]` it is a line. There are at least two, and `x`
//! may hold many inputs.
//!
//! A target must keep its gradient, so stay with tensors: no `item()`.

use little_tensor::prelude::*;

fn polynomial(x: &Tensor, theta: &[Tensor]) -> Tensor {
    theta.iter().fold(Tensor::from(0), |so_far, coefficient| so_far * x + coefficient)
}

pub fn main() -> checks::Verdict {
    checks::polynomial(polynomial)
}
