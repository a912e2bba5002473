//! A culture covers a share `x` of its dish, and spreads at the rate `k * x * (1 - x)`. It starts
//! at 0.1. `readings` has `x`, with a little noise, after each of 20 Euler steps of 0.2.
//!
//! Give `k`, to within 0.1. It is between 0.5 and 2, and new at each run.

use little_tensor::prelude::*;

fn growth(readings: &Tensor) -> f64 {
    let dish = |steps: &Tensor, theta: &[Tensor]| {
        let turn = |x: &Tensor, step: &Tensor| {
            let next = x + step * &theta[0] * x * (1 - x);
            (next.clone(), next)
        };
        scan(turn, &Tensor::from(0.1), steps).1
    };
    let obj = l2_loss(dish)(&(0.2 * Tensor::ones([20])), readings);
    naked_gradient_descent(0.1).fit(obj, &[1.into()], 200)[0].item()
}

pub fn main() -> checks::Verdict {
    checks::growth(growth)
}
