//! The diagonal of `[[1, 2], [3, 4]]` is `[1, 4]`. Take that of each innermost matrix. All are
//! square.

use little_tensor::prelude::*;

fn diagonals(t: &Tensor) -> Tensor {
    ext1(|matrix| (0..matrix.tlen()).map(|i| matrix.tref(i).tref(i)).collect(), 2)(t)
}

pub fn main() -> checks::Verdict {
    checks::diagonals(diagonals)
}
