//! `flats` has 300 rows of two columns: an area, which is sometimes NaN, and the number of a
//! district, from 0 to 3. Learn their `rents`, and give a vector with a rent for each of `others`.
//!
//! You must be within 60 on average. The check makes up a new town at each run.

use little_tensor::prelude::*;

fn rents(flats: &Tensor, rents: &Tensor, others: &Tensor) -> Tensor {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::rents(rents)
}
