//! Give how far each of `prices` is below the highest price so far. `[3, 5, 2, 4]` gives
//! `[0, 0, 3, 1]`. Prices may be negative. Use `scan`.

use little_tensor::prelude::*;

fn below_peak(prices: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::below_peak(below_peak)
}
