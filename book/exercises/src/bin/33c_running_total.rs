//! A running total seems to need one step after another. Yet it can be done in rounds, each with a
//! thread for every number. `reach` is 1 in the first round, and doubles each time:
//!
//!    [1, 1, 1, 1, 1]  [1, 2, 2, 2, 2]  [1, 2, 3, 4, 4]  [1, 2, 3, 4, 5]
//!
//! Write the kernel of one round. It needs at most one addition.

fn running_total(numbers: &[f64], reach: usize, thread: usize) -> f64 {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::running_total(running_total)
}
