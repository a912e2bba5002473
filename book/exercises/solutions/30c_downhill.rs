//! Theta moves against its gradient: the tangent of each number is minus its slope. Give the
//! tangent of the loss, which is a scalar. One call of `gradient_of` and one of `jvp` will do, since
//! `jvp` also takes a `Vec` of tensors for its point.
//!
//! Then look at some answers. Can one ever be positive?

use little_tensor::prelude::*;

fn downhill(obj: &dyn Fn(&[Tensor]) -> Tensor, theta: &[Tensor]) -> Tensor {
    let direction: Vec<Tensor> = gradient_of(obj, theta).iter().map(|g| -g).collect();
    jvp(|theta: &Vec<Tensor>| obj(theta), &theta.to_vec(), &direction).1
}

pub fn main() -> checks::Verdict {
    checks::downhill(downhill)
}
