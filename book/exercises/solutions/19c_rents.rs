//! `flats` has 300 rows of two columns: an area, which is sometimes NaN, and the number of a
//! district, from 0 to 3. Learn their `rents`, and give a vector with a rent for each of `others`.
//!
//! You must be within 60 on average. The check makes up a new town at each run.

use little_tensor::prelude::*;

fn rents(flats: &Tensor, rents: &Tensor, others: &Tensor) -> Tensor {
    let area = flats.slice((.., ..1));
    let mean = select(area.is_nan(), 0, &area).sum(..) / (1 - area.is_nan()).sum(..);
    let filled = |area: &Tensor| select(area.is_nan(), 0, area - &mean);
    let spread = filled(&area).std(.., 0);
    let inputs = |rows: &Tensor| {
        concat(&(filled(&rows.slice((.., ..1))) / &spread), &Tensor::one_hot(rows.slice((.., 1)), 4))
    };
    let obj = l2_loss(plane)(&inputs(flats), rents);
    let theta = naked_gradient_descent(0.001).fit(obj, &[Tensor::zeros([5]), 0.into()], 300);
    plane(&inputs(others), &theta)
}

pub fn main() -> checks::Verdict {
    checks::rents(rents)
}
