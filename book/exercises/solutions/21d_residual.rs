//! Build the block that deep image networks are made of. From `channels` to `filters`, it gives
//! `rectify(main(t) + shortcut(t))`.
//!
//! `main` is a 3 by 3 convolution, `rectify`, and a second 3 by 3 convolution, both padded so that
//! the size stays. The shortcut is the input itself if `channels == filters`, and otherwise a 1 by
//! 1 convolution. Each convolution has a bias, and the shortcut's parameters come last.

use little_tensor::prelude::*;

fn residual(channels: usize, filters: usize) -> Block {
    let conv = |from, side| conv2d_block(from, filters, [side; 2], [1, 1], [side / 2; 2]);
    let main = stack_blocks([conv(channels, 3), activation_block(rectify), conv(filters, 3)]);
    let both = if channels == filters { residual_block(main) } else { skip_block(main, conv(channels, 1)) };
    stack_blocks([both, activation_block(rectify)])
}

pub fn main() -> checks::Verdict {
    checks::residual(residual)
}
