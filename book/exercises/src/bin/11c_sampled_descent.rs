//! Fit a line by hand, from `theta`, with an alpha of 0.001. Revision `n`, counting from 0, sees
//! only the two rows that `samples` draws with `key.at(n)`.

use little_tensor::prelude::*;

fn sampled_descent(xs: &Tensor, ys: &Tensor, theta: &[Tensor], revs: usize, key: &Key) -> Vec<Tensor> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::sampled_descent(sampled_descent)
}
