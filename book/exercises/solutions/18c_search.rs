//! Give the first of `alphas` with which 200 revisions of `naked_gradient_descent`, from `theta`,
//! bring the loss below 0.01. Some diverge and some crawl. If none will do, give `None`.

use little_tensor::prelude::*;

fn search(obj: &dyn Fn(&[Tensor]) -> Tensor, theta: &[Tensor], alphas: &[f64]) -> Option<f64> {
    let (found, _) = grid_search(
        &[("alpha", alphas)],
        |h| naked_gradient_descent(h["alpha"]).try_fit(obj, theta, 200),
        |theta| obj(theta) < 0.01,
    )?;
    Some(found["alpha"])
}

pub fn main() -> checks::Verdict {
    checks::search(search)
}
