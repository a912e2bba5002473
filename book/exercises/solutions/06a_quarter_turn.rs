//! Turn each innermost matrix a quarter of a circle, clockwise: `[[1, 2, 3], [4, 5, 6]]` gives
//! `[[4, 1], [5, 2], [6, 3]]`.

use little_tensor::prelude::*;

fn quarter_turn(t: &Tensor) -> Tensor {
    ext1(|picture| picture.slice(step(.., -1)).t(), 2)(t)
}

pub fn main() -> checks::Verdict {
    checks::quarter_turn(quarter_turn)
}
