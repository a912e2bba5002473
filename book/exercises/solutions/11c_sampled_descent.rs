//! Fit a line by hand, from `theta`, with an alpha of 0.001. Revision `n`, counting from 0, sees
//! only the two rows that `samples` draws with `key.at(n)`.

use little_tensor::prelude::*;

fn sampled_descent(xs: &Tensor, ys: &Tensor, theta: &[Tensor], revs: usize, key: &Key) -> Vec<Tensor> {
    (0..revs).fold(theta.to_vec(), |theta, n| {
        let rows = samples(xs.tlen(), 2, &key.at(n));
        let obj = l2_loss(line)(&xs.trefs(&rows), &ys.trefs(&rows));
        theta.iter().zip(gradient_of(obj, &theta)).map(|(p, g)| p - 0.001 * g).collect()
    })
}

pub fn main() -> checks::Verdict {
    checks::sampled_descent(sampled_descent)
}
