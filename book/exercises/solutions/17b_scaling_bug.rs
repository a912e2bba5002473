//! `suspect` should standardise the test rows for a model that was trained on `train`. But the
//! same flower gets another answer when other flowers are tested with it, and NaN when it is alone.
//!
//! Make `mended` call `suspect`, and look at the case that fails. Then mend it.

use little_tensor::prelude::*;

pub fn suspect(_train: &Tensor, test: &Tensor) -> Tensor {
    (test - test.mean(0)) / test.std(0, 0)
}

fn mended(train: &Tensor, test: &Tensor) -> Tensor {
    (test - train.mean(0)) / train.std(0, 0)
}

pub fn main() -> checks::Verdict {
    checks::scaling_bug(mended)
}
