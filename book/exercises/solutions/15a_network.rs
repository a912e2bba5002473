//! Theta holds weights and a bias for each layer, in order, and there is at least one layer. Run
//! `t` through them all. Each layer is a `relu`, except the last, which is `linear`.

use little_tensor::prelude::*;

fn network(t: &Tensor, theta: &[Tensor]) -> Tensor {
    if theta.len() == 2 { linear(t, theta) } else { network(&relu(t, &theta[..2]), &theta[2..]) }
}

pub fn main() -> checks::Verdict {
    checks::network(network)
}
