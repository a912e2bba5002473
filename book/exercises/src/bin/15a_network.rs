//! Theta holds weights and a bias for each layer, in order, and there is at least one layer. Run
//! `t` through them all. Each layer is a `relu`, except the last, which is `linear`.

use little_tensor::prelude::*;

fn network(t: &Tensor, theta: &[Tensor]) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::network(network)
}
