//! `fahrenheit` has the shape `[readings, 1]`. Give each reading in Celsius, `(f - 32) / 1.8`, and
//! in kelvins, which is 273.15 more. The result has the shape `[readings, 2]`.
//!
//! Write it as one layer: `dot_2_1` with some weights, and then a bias.

use little_tensor::prelude::*;

fn thermometer(fahrenheit: &Tensor) -> Tensor {
    let weights = tensor![[1], [1]] / 1.8;
    let bias = tensor![0, 273.15] - 32.0 / 1.8;
    dot_2_1(&weights, fahrenheit) + bias
}

pub fn main() -> checks::Verdict {
    checks::thermometer(thermometer)
}
