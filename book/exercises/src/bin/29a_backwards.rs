//! A tape lists the values of a computation in the order in which they were made. For each, it
//! holds a link to each operand: the operand's place on the tape, and the slope of the value by it.
//! An input has no links. For `x * y` at 3 and 5, the tape is `[[], [], [(0, 5), (1, 3)]]`.
//!
//! Give the slope of the last value by every value on the tape. In that example it is `[5, 3, 1]`.

fn backwards(tape: &[Vec<(usize, f64)>]) -> Vec<f64> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::backwards(backwards)
}
