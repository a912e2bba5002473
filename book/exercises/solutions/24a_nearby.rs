//! To save work, some models let a position see only itself and the `reach` positions just before
//! it. Give the shares of such attention, as a `[positions, positions]` matrix with a row for each
//! query. Divide the scores by the root of the width, as usual.

use little_tensor::prelude::*;

fn nearby(queries: &Tensor, keys: &Tensor, reach: usize) -> Tensor {
    let (positions, width) = (keys.shape()[0], keys.shape()[1]);
    let is_near = |at: &[usize]| f64::from(at[1] <= at[0] && at[0] <= at[1] + reach);
    let scores = queries.matmul(&keys.t()) / (width as f64).sqrt();
    select(Tensor::from_fn([positions, positions], is_near), scores, f64::NEG_INFINITY).softmax()
}

pub fn main() -> checks::Verdict {
    checks::nearby(nearby)
}
