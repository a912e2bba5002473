//! Choose theta so that `linear(&relu(t, &theta[..2]), &theta[2..])` keeps a number between `low`
//! and `high`: it gives `low` for anything below that, `high` for anything above, and otherwise the
//! number itself.
//!
//! The network has one input and one output. Two neurons are enough.

use little_tensor::prelude::*;

fn ramp(low: f64, high: f64) -> Vec<Tensor> {
    vec![tensor![[1], [1]], tensor![-low, -high], tensor![[1, -1]], tensor![low]]
}

pub fn main() -> checks::Verdict {
    checks::ramp(ramp)
}
