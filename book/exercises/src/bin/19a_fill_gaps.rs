//! Both matrices have the same columns, and NaN for each gap. Fill each gap in `test` with the mean
//! of the known values in that column of `train`. Every column of `train` has at least one.

use little_tensor::prelude::*;

fn fill_gaps(train: &Tensor, test: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::fill_gaps(fill_gaps)
}
