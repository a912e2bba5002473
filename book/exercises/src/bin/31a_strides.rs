//! The stride of an axis is how far you move in the buffer for one step along that axis. Give the
//! strides of a row-major tensor of this shape. For `[2, 3, 4]` they are `[12, 4, 1]`.

fn strides(shape: &[usize]) -> Vec<usize> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::strides(strides)
}
