//! A layer computed `dot_2_1(w, t) + b`, for a batch `t` of shape `[examples, inputs]`. `z` has the
//! shape of that result, `[examples, outputs]`. Give the shares of `w`, of `t` and of `b`, each in
//! its own shape. Do without `gradient_of`.

use little_tensor::prelude::*;

fn layer_shares(w: &Tensor, t: &Tensor, z: &Tensor) -> [Tensor; 3] {
    [z.t().matmul(t), z.matmul(w), z.sum(0)]
}

pub fn main() -> checks::Verdict {
    checks::layer_shares(layer_shares)
}
