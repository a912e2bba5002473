//! The rank of a tensor is how deeply it is nested: 0 for `7`, 1 for `[7, 8]`, 2 for `[[7, 8]]`.
//!
//! Close the book, and find it by recursion on `t.view()`, without the library's `rank` or `shape`.
//! No tensor here is empty.

use little_tensor::prelude::*;

fn my_rank(t: &Tensor) -> usize {
    match t.view() {
        View::Scalar(_) => 0,
        View::Nested(elements) => 1 + my_rank(&elements[0]),
    }
}

pub fn main() -> checks::Verdict {
    checks::rank(my_rank)
}
