//! `body` turns rows of 20 inputs into rows of 8 features. You have 60 rows `xs`, and their classes
//! as one-hot rows of two. Give the theta of a `linear` head for the body.
//!
//! It must be right for 85% of new rows. The body is new at each run.

use little_tensor::prelude::*;

fn new_head(body: &dyn Fn(&Tensor) -> Tensor, xs: &Tensor, ys: &Tensor) -> Vec<Tensor> {
    let obj = softmax_cross_entropy_loss(linear)(&body(xs), ys);
    adam_gradient_descent(0.01, 0.9, 0.99).fit(obj, &[Tensor::zeros([2, 8]), Tensor::zeros([2])], 300)
}

pub fn main() -> checks::Verdict {
    checks::new_head(new_head)
}
