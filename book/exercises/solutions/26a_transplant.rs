//! `pretrained` and `fresh` are lists of names and weights, in no particular order. Give a theta in
//! the order of `fresh`. Where `pretrained` has a weight of the same name and shape, take that one.

use little_tensor::prelude::*;

fn transplant(pretrained: &[(&str, Tensor)], fresh: &[(&str, Tensor)]) -> Vec<Tensor> {
    let choose = |(name, new): &(&str, Tensor)| {
        let fitting = pretrained.iter().find(|(other, old)| other == name && old.shape() == new.shape());
        fitting.map_or(new, |(_, old)| old).clone()
    };
    fresh.iter().map(choose).collect()
}

pub fn main() -> checks::Verdict {
    checks::transplant(transplant)
}
