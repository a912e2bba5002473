//! Both matrices have the same columns, and NaN for each gap. Fill each gap in `test` with the mean
//! of the known values in that column of `train`. Every column of `train` has at least one.

use little_tensor::prelude::*;

fn fill_gaps(train: &Tensor, test: &Tensor) -> Tensor {
    let is_gap = train.is_nan();
    let means = select(&is_gap, 0, train).sum(0) / (1 - &is_gap).sum(0);
    select(test.is_nan(), means, test)
}

pub fn main() -> checks::Verdict {
    checks::fill_gaps(fill_gaps)
}
