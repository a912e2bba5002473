//! Build the block that deep image networks are made of. From `channels` to `filters`, it gives
//! `rectify(main(t) + shortcut(t))`.
//!
//! `main` is a 3 by 3 convolution, `rectify`, and a second 3 by 3 convolution, both padded so that
//! the size stays. The shortcut is the input itself if `channels == filters`, and otherwise a 1 by
//! 1 convolution. Each convolution has a bias, and the shortcut's parameters come last.

use little_tensor::prelude::*;

fn residual(channels: usize, filters: usize) -> Block {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::residual(residual)
}
