//! `suspect` shortens each innermost row that is longer than 5 to a length of 5. It gives the right
//! answers, but the check runs it under `compile1`.
//!
//! Make `mended` call `suspect`, and read the refusal. Then write it so that it compiles.

use little_tensor::prelude::*;

pub fn suspect(t: &Tensor) -> Tensor {
    ext1(|row| row * 5 / sqrt(&dot(row, row)).item().max(5.0), 1)(t)
}

fn mended(t: &Tensor) -> Tensor {
    ext1(|row| row * 5 / sqrt(&dot(row, row)).maximum(5), 1)(t)
}

pub fn main() -> checks::Verdict {
    checks::compile_bug(mended)
}
