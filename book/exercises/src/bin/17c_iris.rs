//! Design a network and train it. `xs` holds four standardised measurements of 120 irises, and `ys`
//! their species, as one-hot rows of three. Give the network and its theta.
//!
//! The check trains it three times, and it must be right for 85% of the flowers that were held back.
//! Each time, the measurements are mixed and the species renumbered in a new way.

use little_tensor::prelude::*;

fn iris(xs: &Tensor, ys: &Tensor, key: &Key) -> (Block, Vec<Tensor>) {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::iris(iris)
}
