//! The shape of a tensor lists its lengths, outermost first. That of `[[1, 2, 3], [4, 5, 6]]` is
//! `[2, 3]`, and that of a scalar is `[]`.
//!
//! Find it by recursion on `t.view()`, without the library's `shape`. No tensor here is empty.

use little_tensor::prelude::*;

fn my_shape(t: &Tensor) -> Vec<usize> {
    match t.view() {
        View::Scalar(_) => vec![],
        View::Nested(elements) => [vec![elements.len()], my_shape(&elements[0])].concat(),
    }
}

pub fn main() -> checks::Verdict {
    checks::shape(my_shape)
}
