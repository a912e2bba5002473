//! A view of `shape` and `strides` is to be broadcast to the shape `wanted`, with no number copied.
//! Give the new strides. The shapes always fit. Give every axis that is new, or had a length of 1,
//! the same treatment.

fn stretch(shape: &[usize], strides: &[usize], wanted: &[usize]) -> Vec<usize> {
    let own = shape.iter().zip(strides).map(|(&len, &stride)| if len == 1 { 0 } else { stride });
    std::iter::repeat_n(0, wanted.len() - shape.len()).chain(own).collect()
}

pub fn main() -> checks::Verdict {
    checks::stretch(stretch)
}
