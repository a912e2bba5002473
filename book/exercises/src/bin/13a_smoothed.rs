//! Give the smoothed average after each of `values`, starting from an average of 0. With a decay of
//! 0.5, `[8, 8, 0]` gives `[4, 6, 3]`. Do without the library's `smooth`.

use little_tensor::prelude::*;

fn smoothed(decay: f64, values: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::smoothed(smoothed)
}
