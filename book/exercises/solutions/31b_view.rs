//! A view is a buffer, an offset, a shape and strides. Its number at the position `[i, j, ..]` is
//! `buffer[offset + i * strides[0] + j * strides[1] + ..]`. Build the tensor that it stands for.
//!
//! Try it by recursion: what is one element of a view?

use little_tensor::prelude::*;

fn view(buffer: &[f64], offset: usize, shape: &[usize], strides: &[usize]) -> Tensor {
    if shape.is_empty() {
        return buffer[offset].into();
    }
    (0..shape[0]).map(|i| view(buffer, offset + i * strides[0], &shape[1..], &strides[1..])).collect()
}

pub fn main() -> checks::Verdict {
    checks::view(view)
}
