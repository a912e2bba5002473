//! On the way back, an operation is told `z`, the slope of the final result by its own result. It
//! hands each of its operands a share: `z` times the slope of its result by that operand.
//!
//! Give the two shares for `a / b`, that of `a` first. `b` is never 0.

fn quotient(a: f64, b: f64, z: f64) -> [f64; 2] {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::quotient(quotient)
}
