//! `f` claims to reverse the order of a tensor's elements, and to put each number through a secret
//! code. You know only that the code undoes itself, as `-x` does.
//!
//! Write a law that holds whatever the code is, and that catches each of the check's impostors on
//! some input. `t` and `u` have rank 1 or more. You may join several claims with `&&`.

use little_tensor::check::SameShape;
use little_tensor::prelude::*;

fn law(f: fn(&Tensor) -> Tensor, SameShape(t, u): SameShape) -> bool {
    let joined = |a: &Tensor, b: &Tensor| Tensor::concat(&[a.clone(), b.clone()], 0);
    f(&joined(&t, &u)) == joined(&f(&u), &f(&t)) && f(&f(&t)) == t
}

pub fn main() -> checks::Verdict {
    checks::reverse_law(law)
}
