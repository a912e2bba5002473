//! Write the target `a x² + b x + c`, where theta is `[a, b, c]`. As with `line`, `x` may hold many
//! inputs.

use little_tensor::prelude::*;

fn parabola(x: &Tensor, theta: &[Tensor]) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::parabola(parabola)
}
