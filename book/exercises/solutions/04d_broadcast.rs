//! Write what `ext2(f, 0, 0)(t, u)` does, with `tmap` and `tmap2`. Include the rule that the
//! chapter's `descend` leaves out: where elements are paired, a length of 1 stretches to meet the
//! other. The shapes always fit.

use little_tensor::prelude::*;

fn broadcast(f: fn(&Tensor, &Tensor) -> Tensor, t: &Tensor, u: &Tensor) -> Tensor {
    match (t.rank(), u.rank()) {
        (0, 0) => f(t, u),
        (left, right) if left > right => tmap(|a| broadcast(f, a, u), t),
        (left, right) if left < right => tmap(|b| broadcast(f, t, b), u),
        _ if t.tlen() == 1 => tmap(|b| broadcast(f, &t.tref(0), b), u),
        _ if u.tlen() == 1 => tmap(|a| broadcast(f, a, &u.tref(0)), t),
        _ => tmap2(|a, b| broadcast(f, a, b), t, u),
    }
}

pub fn main() -> checks::Verdict {
    checks::broadcast(broadcast)
}
