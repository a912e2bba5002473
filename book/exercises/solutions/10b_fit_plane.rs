//! The `ys` come from a plane whose theta is hidden. Learn it from `xs`, of shape `[20, features]`,
//! and give `[w, b]`, right to within 0.01. The features lie between -1 and 1.
//!
//! You choose the start, alpha and the number of revisions. The plane is new at each run.

use little_tensor::prelude::*;

fn fit_plane(xs: &Tensor, ys: &Tensor) -> Vec<Tensor> {
    let start = [Tensor::zeros([xs.shape()[1]]), Tensor::from(0)];
    naked_gradient_descent(0.01).fit(l2_loss(plane)(xs, ys), &start, 1000)
}

pub fn main() -> checks::Verdict {
    checks::fit_plane(fit_plane)
}
