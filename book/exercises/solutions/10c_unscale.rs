//! `theta` was learned on standardised features, `(t - mean) / spread`. Find the theta with which
//! `plane` gives the same predictions from the raw features `t`.

use little_tensor::prelude::*;

fn unscale(theta: &[Tensor], mean: &Tensor, spread: &Tensor) -> Vec<Tensor> {
    let w = &theta[0] / spread;
    let b = &theta[1] - dot(&w, mean);
    vec![w, b]
}

pub fn main() -> checks::Verdict {
    checks::unscale(unscale)
}
