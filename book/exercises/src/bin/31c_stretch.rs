//! A view of `shape` and `strides` is to be broadcast to the shape `wanted`, with no number copied.
//! Give the new strides. The shapes always fit. Give every axis that is new, or had a length of 1,
//! the same treatment.

fn stretch(shape: &[usize], strides: &[usize], wanted: &[usize]) -> Vec<usize> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::stretch(stretch)
}
