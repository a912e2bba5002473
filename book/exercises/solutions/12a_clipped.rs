//! One huge gradient can throw theta far away. Build a descent, from inflate, deflate and update,
//! that first moves each number of the gradient into the range from `-limit` to `limit`, and then
//! steps as plain descent does. `g.clamp(low, high)` does the moving.

use little_tensor::prelude::*;

fn clipped(alpha: f64, limit: f64) -> Descent<'static> {
    gradient_descent(|p| [p.clone()], |[p]| p.clone(), move |[p], g| [p - alpha * g.clamp(-limit, limit)])
}

pub fn main() -> checks::Verdict {
    checks::clipped(clipped)
}
