//! Another way to keep weights small is to add a penalty to the loss. Give `strength` times the sum
//! of the squares of all the weights in `theta`. Biases are spared: they have a rank below 2.

use little_tensor::prelude::*;

fn penalty(strength: f64, theta: &[Tensor]) -> Tensor {
    let weights = theta.iter().filter(|p| p.rank() >= 2);
    strength * weights.fold(Tensor::from(0), |total, p| total + sqr(p).sum(..))
}

pub fn main() -> checks::Verdict {
    checks::penalty(penalty)
}
