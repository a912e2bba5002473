//! The diagonal of `[[1, 2], [3, 4]]` is `[1, 4]`. Take that of each innermost matrix. All are
//! square.

use little_tensor::prelude::*;

fn diagonals(t: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::diagonals(diagonals)
}
