//! Cut each row of `t`, of shape `[.., positions, width]`, into `count` equal parts. Give the shape
//! `[.., count, positions, width / count]`, in which head `h` has part `h` of every row. Then
//! `ext` can run all the heads of all the texts.

use little_tensor::prelude::*;

fn heads(t: &Tensor, count: usize) -> Tensor {
    let cut = |text: &Tensor| text.reshape([text.tlen(), count, text.shape()[1] / count]).transpose(0, 1);
    ext1(cut, 2)(t)
}

pub fn main() -> checks::Verdict {
    checks::heads(heads)
}
