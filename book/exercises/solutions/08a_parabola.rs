//! Write the target `a x² + b x + c`, where theta is `[a, b, c]`. As with `line`, `x` may hold many
//! inputs.

use little_tensor::prelude::*;

fn parabola(x: &Tensor, theta: &[Tensor]) -> Tensor {
    &theta[0] * sqr(x) + &theta[1] * x + &theta[2]
}

pub fn main() -> checks::Verdict {
    checks::parabola(parabola)
}
