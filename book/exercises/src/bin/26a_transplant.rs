//! `pretrained` and `fresh` are lists of names and weights, in no particular order. Give a theta in
//! the order of `fresh`. Where `pretrained` has a weight of the same name and shape, take that one.

use little_tensor::prelude::*;

fn transplant(pretrained: &[(&str, Tensor)], fresh: &[(&str, Tensor)]) -> Vec<Tensor> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::transplant(transplant)
}
