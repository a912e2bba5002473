//! `xs` has only 36 rows of 30 standardised features, and `ys` is a plane of them plus much noise.
//! Give a theta `[w, b]` for `plane` whose mean squared error on new rows is below 2.5.
//!
//! To guess 0 every time scores about 3, and the plane that fits these rows best does worse still.
//! The check makes new data at each run, and takes your mean over eight such problems.

use little_tensor::prelude::*;

fn generalise(xs: &Tensor, ys: &Tensor) -> Vec<Tensor> {
    let loss = l2_loss(plane)(xs, ys);
    let obj = |theta: &[Tensor]| loss(theta) + 15 * sum(&sqr(&theta[0]));
    naked_gradient_descent(0.003).fit(obj, &[Tensor::zeros([30]), 0.into()], 200)
}

pub fn main() -> checks::Verdict {
    checks::generalise(generalise)
}
