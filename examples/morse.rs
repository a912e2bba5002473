//! Reads noisy Morse letters with a residual network of one-dimensional filters.
//!
//! `cargo run --release --example morse`

use itertools::Itertools;
use little_tensor::prelude::*;

const LETTERS: [&str; 26] = [
    ".-", "-...", "-.-.", "-..", ".", "..-.", "--.", "....", "..", ".---", "-.-", ".-..", "--", "-.", "---",
    ".--.", "--.-", ".-.", "...", "-", "..-", "...-", ".--", "-..-", "-.--", "--..",
];
const SEGMENTS: usize = 16;
const REVS: usize = 20_000;

/// A dit is on for one segment and a dah for three, with one off between. The letter starts anywhere that it fits.
fn signal(letter: &str, key: &Key) -> Tensor {
    let segments = letter.chars().map(|mark| if mark == '.' { "#" } else { "###" }).join(" ");
    let levels: Tensor = segments.chars().map(|segment| if segment == '#' { 0.5 } else { -0.5 }).collect();
    let room = SEGMENTS - levels.tlen();
    let offset = key.at(0).integers(0..room + 1, []).item() as usize;
    levels.pad([[offset, room - offset]], -0.5).unsqueeze(-1) + 0.1 * key.at(1).normal([SEGMENTS, 1])
}

/// So many signals of each letter, and their one-hot labels.
fn data(each: usize, key: &Key) -> (Tensor, Tensor) {
    let labels = (0..each * LETTERS.len()).map(|row| row % LETTERS.len()).collect_vec();
    let xs: Tensor =
        labels.iter().enumerate().map(|(row, &letter)| signal(LETTERS[letter], &key.at(row))).collect();
    (xs.cast(DType::F32), Tensor::one_hot_as(labels, LETTERS.len(), DType::F32))
}

/// Two layers of filters, beside a shortcut that only changes the depth.
fn residual(depth: usize, filters: usize) -> Block {
    skip_block(
        stack_blocks([recu_block(depth, filters, 3), recu_block(filters, filters, 3)]),
        block(|t, theta| correlate(&theta[0], t), &[&[filters, 1, depth]]),
    )
}

fn main() {
    let key = Key::new(1);
    let ((xs, ys), (test_xs, test_ys)) = (data(200, &key.at(0)), data(40, &key.at(1)));
    let blocks =
        [1, 4, 8, 16, 26].into_iter().tuple_windows().map(|(depth, filters)| residual(depth, filters));
    let net = stack_blocks(blocks.chain([block(signal_avg, &[])]));
    let start = cast_theta(&init_theta(net.shapes(), &key.at(2)), DType::F32);

    let obj = sampling_obj(l2_loss(net.target()), &xs, &ys, 8);
    let adam = adam_gradient_descent(0.0005, 0.9, 0.999).compiled();
    println!("training on {} signals for {REVS} revisions", xs.tlen());
    let theta = adam.fit_keyed(obj, &start, REVS, &key.at(3));

    println!("test accuracy: {:.3}", accuracy(model(net.target(), &theta), &test_xs, &test_ys));
}
