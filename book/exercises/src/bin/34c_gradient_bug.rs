//! `suspect` cubes each number, with a gradient written by hand. Its values are right, and so is
//! the gradient of their plain sum. Yet networks that use it do not learn.
//!
//! Make `mended` call `suspect`, and see which case fails. Then mend the gradient, still with
//! `prim1`. In your own code, `little_tensor::check::check_gradient` finds this kind of bug.

use little_tensor::prelude::*;

pub fn suspect(t: &Tensor) -> Tensor {
    prim1(|x| x * x * x, |x, z| 3.0 * (x * z).powi(2))(t)
}

fn mended(t: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::gradient_bug(mended)
}
