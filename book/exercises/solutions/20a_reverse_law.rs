//! `f` claims to reverse the order of a tensor's elements. Write a law that holds if it does, and
//! that catches each of the check's impostors on some input. `t` and `u` have rank 1 or more.
//!
//! Say what reversing obeys, without writing it again. You may join several claims with `&&`.

use little_tensor::check::SameShape;
use little_tensor::prelude::*;

fn law(f: fn(&Tensor) -> Tensor, SameShape(t, u): SameShape) -> bool {
    let joined = |a: &Tensor, b: &Tensor| Tensor::concat(&[a.clone(), b.clone()], 0);
    let single = t.slice(..1);
    f(&joined(&t, &u)) == joined(&f(&u), &f(&t)) && f(&single) == single && f(&f(&t)) == t
}

pub fn main() -> checks::Verdict {
    checks::reverse_law(law)
}
