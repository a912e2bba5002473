//! Write what `ext2(f, 0, 0)(t, u)` does, with `tmap` and `tmap2`. Include the rule that the
//! chapter's `descend` leaves out: where elements are paired, a length of 1 stretches to meet the
//! other. The shapes always fit.

use little_tensor::prelude::*;

fn broadcast(f: fn(&Tensor, &Tensor) -> Tensor, t: &Tensor, u: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::broadcast(broadcast)
}
