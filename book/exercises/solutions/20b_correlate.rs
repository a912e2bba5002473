//! Write `correlate`. `bank` has the shape `[filters, width, depth]`, with an odd width, and
//! `signal` has `[segments, depth]`, or is a batch of those.
//! Each signal gives `[segments, filters]`.
//!
//! `windows` cuts the windows out for you. Do the rest with `ext1`, `ext2`, `*` and `sum`.

use little_tensor::prelude::*;

/// From `[segments, depth]` to `[segments, width, depth]`, with zeros beyond the ends.
fn windows(signal: &Tensor, width: usize) -> Tensor {
    let padded = signal.pad([[width / 2, width / 2], [0, 0]], 0);
    (0..signal.tlen()).map(|i| padded.slice(i..i + width)).collect()
}

fn my_correlate(bank: &Tensor, signal: &Tensor) -> Tensor {
    let all_windows = ext1(|signal| windows(signal, bank.shape()[1]), 2);
    let overlap = ext2(|filter, window| sum(&sum(&(filter * window))), 2, 2);
    ext2(overlap, 3, 2)(bank, &all_windows(signal))
}

pub fn main() -> checks::Verdict {
    checks::correlate(my_correlate)
}
