//! Design a network and train it. `xs` holds four standardised measurements of 120 irises, and `ys`
//! their species, as one-hot rows of three. Give the network and its theta.
//!
//! It must be right for 85% of the other 30 flowers. The check trains it three times.

use little_tensor::prelude::*;

fn iris(xs: &Tensor, ys: &Tensor, key: &Key) -> (Block, Vec<Tensor>) {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::iris(iris)
}
