//! Newton's method needs no alpha. It divides the slope by the slope of the slope, and so jumps to
//! the bottom of a parabola at once. Give one such step from the scalar `x`: `x - f'(x) / f''(x)`.

use little_tensor::prelude::*;

fn newton(f: &dyn Fn(&Tensor) -> Tensor, x: &Tensor) -> Tensor {
    let slope = |theta: &[Tensor]| gradient_of(|theta| f(&theta[0]), theta).remove(0);
    let theta = [x.clone()];
    x - slope(&theta) / &gradient_of(slope, &theta)[0]
}

pub fn main() -> checks::Verdict {
    checks::newton(newton)
}
