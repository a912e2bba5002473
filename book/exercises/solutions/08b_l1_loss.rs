//! The L1 loss adds up the sizes of the errors, where the L2 loss adds up their squares, so one
//! wild example sways it less. Give the L1 loss of `theta` for this target. `xs` and `ys` are
//! vectors.

use little_tensor::prelude::*;

type Target = fn(&Tensor, &[Tensor]) -> Tensor;

fn l1_loss(target: Target, xs: &Tensor, ys: &Tensor, theta: &[Tensor]) -> Tensor {
    sum(&abs(&(ys - target(xs, theta))))
}

pub fn main() -> checks::Verdict {
    checks::l1_loss(l1_loss)
}
