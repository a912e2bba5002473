//! Design a network and train it. `xs` holds four standardised measurements of 120 irises, and `ys`
//! their species, as one-hot rows of three. Give the network and its theta.
//!
//! The check trains it three times, and it must be right for 85% of the flowers that were held back.
//! Each time, the measurements are mixed and the species renumbered in a new way.

use little_tensor::prelude::*;

fn iris(xs: &Tensor, ys: &Tensor, key: &Key) -> (Block, Vec<Tensor>) {
    let net = stack_blocks([dense_block(4, 16), linear_block(16, 3)]);
    let obj = sampling_obj(softmax_cross_entropy_loss(net.target()), xs, ys, 16);
    let start = init_theta(net.shapes(), &key.at(0));
    let theta = adam_gradient_descent(0.003, 0.9, 0.999).fit_keyed(obj, &start, 1000, &key.at(1));
    (net, theta)
}

pub fn main() -> checks::Verdict {
    checks::iris(iris)
}
