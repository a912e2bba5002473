//! Pick column `index` out of a matrix, with `tmap`. Column 1 of `[[1, 2], [3, 4]]` is `[2, 4]`.

use little_tensor::prelude::*;

fn column(matrix: &Tensor, index: usize) -> Tensor {
    tmap(|row| row.tref(index), matrix)
}

pub fn main() -> checks::Verdict {
    checks::column(column)
}
