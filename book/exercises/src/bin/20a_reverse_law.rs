//! `f` claims to reverse the order of a tensor's elements. Write a law that holds if it does, and
//! that catches each of the check's impostors on some input. `t` and `u` have rank 1 or more.
//!
//! Say what reversing obeys, without writing it again. You may join several claims with `&&`.

use little_tensor::check::SameShape;
use little_tensor::prelude::*;

fn law(f: fn(&Tensor) -> Tensor, SameShape(t, u): SameShape) -> bool {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::reverse_law(law)
}
