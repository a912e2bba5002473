//! `f` claims to be softmax, at a secret temperature. Write a law that holds whatever that is, and
//! that catches each of the check's impostors on some input.
//!
//! These results are rounded, so compare them with `near`.

use little_tensor::check::AtLeast;
use little_tensor::prelude::*;

fn near(t: &Tensor, u: &Tensor) -> bool {
    t.shape() == u.shape() && abs(&(t - u)).max(..) < 1e-9
}

fn law(f: fn(&Tensor) -> Tensor, AtLeast(t): AtLeast<1>) -> bool {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::softmax_law(law)
}
