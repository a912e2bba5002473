//! Count the revisions that plain descent needs to bring the loss below `goal`. If `theta` is that
//! good already, the answer is 0. The goal can always be reached.

use little_tensor::prelude::*;

fn patience(obj: &dyn Fn(&[Tensor]) -> Tensor, theta: &[Tensor], alpha: f64, goal: f64) -> usize {
    let (mut theta, mut revs) = (theta.to_vec(), 0);
    while obj(&theta) >= goal {
        theta = theta.iter().zip(gradient_of(obj, &theta)).map(|(p, g)| p - alpha * g).collect();
        revs += 1;
    }
    revs
}

pub fn main() -> checks::Verdict {
    checks::patience(patience)
}
