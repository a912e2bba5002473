//! Adam's first steps are its least sure, so a schedule often starts low. This one rises in a
//! straight line from 0 at revision 0, to `alpha` at revision `peak`. Then it falls in a straight
//! line to 0 at revision `end`, and stays there. Give its rate at the scalar `revision`.

use little_tensor::prelude::*;

fn warm_up(alpha: f64, peak: f64, end: f64, revision: &Tensor) -> Tensor {
    let (rising, falling) = (revision / peak, (end - revision) / (end - peak));
    alpha * rectify(&rising.minimum(falling))
}

pub fn main() -> checks::Verdict {
    checks::warm_up(warm_up)
}
