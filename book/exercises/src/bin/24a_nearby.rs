//! To save work, some models let a position see only itself and the `reach` positions just before
//! it. Give the shares of such attention, as a `[positions, positions]` matrix with a row for each
//! query. Divide the scores by the root of the width, as usual.

use little_tensor::prelude::*;

fn nearby(queries: &Tensor, keys: &Tensor, reach: usize) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::nearby(nearby)
}
