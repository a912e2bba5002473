//! Sums of products, with their gradients, and with the bias and rectifier that join them.

use little_tensor::prelude::*;

use super::{Plain, all_same, budget, for_seeds, gives, lengths};
use crate::support::{Dice, Verdict, about};

/// Calls its argument with the index in the result, and those of the two factors, of each term.
type Terms<'a> = &'a dyn Fn(&mut dyn FnMut(usize, usize, usize));

/// `product` of operands of the first two shapes has the third, and adds up `terms`.
fn multiplies(
    dice: &mut Dice,
    dtype: DType,
    shapes: [&[usize]; 3],
    product: &dyn Fn(&Tensor, &Tensor) -> Tensor,
    terms: Terms,
) -> Verdict {
    let [a, b, weights] = shapes.map(|shape| Plain::random(dice, shape, 2));
    let axis = if dice.one_in(3) { dice.below(shapes[2].len()) } else { shapes[2].len() - 1 };
    let bias_shape: Vec<usize> =
        (axis..shapes[2].len()).map(|k| if k == axis { shapes[2][k] } else { 1 }).collect();
    let (bias, has_bias, is_rectified) =
        (Plain::random(dice, &bias_shape, 5), dice.one_in(2), dice.one_in(2));

    let [mut by_a, mut by_b, mut result] = shapes.map(|shape| Plain::full(shape, 0.0));
    let (mut by_bias, mut z) = (Plain::full(&bias_shape, 0.0), weights.numbers.clone());
    terms(&mut |at, i, j| result.numbers[at] += a.numbers[i] * b.numbers[j]);
    for (at, k) in bias.spread(shapes[2]).into_iter().enumerate() {
        result.numbers[at] += f64::from(has_bias) * bias.numbers[k];
        if is_rectified && result.numbers[at] <= 0.0 {
            (result.numbers[at], z[at]) = (0.0, 0.0);
        }
        by_bias.numbers[k] += f64::from(has_bias) * z[at];
    }
    terms(&mut |at, i, j| {
        by_a.numbers[i] += z[at] * b.numbers[j];
        by_b.numbers[j] += z[at] * a.numbers[i];
    });

    let layer = |x: &[Tensor]| {
        let sums = if has_bias { product(&x[0], &x[1]) + &x[2] } else { product(&x[0], &x[1]) };
        if is_rectified { rectify(&sums) } else { sums }
    };
    let x = [&a, &b, &bias, &weights].map(|plain| plain.held(dice, dtype));
    let slopes =
        |layer: &dyn Fn(&[Tensor]) -> Tensor, x: &[Tensor]| gradient_of(|t| layer(t) * &x[3], &x[..3]);
    about(format_args!("{shapes:?}, bias {has_bias} {bias_shape:?}, rectified {is_rectified}"), || {
        about("value", || gives(&|x| vec![layer(x)], &x, &[result]))?;
        if dtype == DType::I64 {
            return Ok(());
        }
        let want = [by_a, by_b, by_bias];
        about("gradient", || gives(&|x| slopes(&layer, x), &x, &want))?;
        about("gradient over compile", || all_same(&slopes(&compile(layer), &x), &want, dtype))
    })
}

/// `[batch, m, k]` times `[batch, k, n]`, where either side may have one matrix for the whole batch.
fn matmul(dice: &mut Dice, dtype: DType, [batch, m, k, n]: [usize; 4]) -> Verdict {
    let [left, right] = dice.pick(&[[batch, batch], [batch, 1], [1, batch]]);
    let terms = |visit: &mut dyn FnMut(usize, usize, usize)| {
        for (b, i) in (0..batch).flat_map(|b| (0..m).map(move |i| (b, i))) {
            let (row, matrix) = ((b % left * m + i) * k, b % right * k * n);
            (0..k).for_each(|p| (0..n).for_each(|j| visit((b * m + i) * n + j, row + p, matrix + p * n + j)));
        }
    };
    multiplies(dice, dtype, [&[left, m, k], &[right, k, n], &[batch, m, n]], &Tensor::matmul, &terms)
}

/// `[m, k]` weights on a `[batch, k]` input, as `layer` computes it.
fn dense(
    dice: &mut Dice,
    dtype: DType,
    [batch, m, k]: [usize; 3],
    layer: &dyn Fn(&Tensor, &Tensor) -> Tensor,
) -> Verdict {
    let terms = |visit: &mut dyn FnMut(usize, usize, usize)| {
        for (at, (b, i)) in (0..batch).flat_map(|b| (0..m).map(move |i| (b, i))).enumerate() {
            (0..k).for_each(|p| visit(at, i * k + p, b * k + p));
        }
    };
    multiplies(dice, dtype, [&[m, k], &[batch, k], &[batch, m]], layer, &terms)
}

fn some_lengths<const N: usize>(dice: &mut Dice, longest: usize, budget: usize) -> [usize; N] {
    lengths(dice, N, longest, budget).try_into().unwrap()
}

#[test]
fn matmul_is_right_at_every_edge_of_a_tile() {
    for_seeds(280, |dice, dtype, seed| {
        let shape = [1, 1 + dice.below(26), 1 + dice.below(20), 1 + seed as usize % 70];
        matmul(dice, dtype, shape)
    });
}

#[test]
fn matmul_is_right_for_any_batch_rows_depth_and_columns() {
    for_seeds(160, |dice, dtype, seed| {
        let ([m, k, n], dtype) = (
            some_lengths(dice, 3000, budget(seed, 1_000_000)),
            if seed % 11 == 5 { DType::I64 } else { dtype },
        );
        let batch = if dice.one_in(2) { 1 } else { super::awkward(dice, (1_000_000 / (m * k * n)).min(300)) };
        matmul(dice, dtype, [batch, m, k, n])
    });
}

#[test]
fn matmul_is_right_past_a_cache_block_and_on_threads() {
    let shapes = [
        [1, 197, 403, 263],
        [1, 5, 70_001, 9],
        [1, 33, 2100, 130],
        [1, 4099, 17, 65],
        [1, 9, 130, 4100],
        [5, 70, 129, 81],
        [1, 1, 1100, 1030],
        [1, 1030, 1100, 1],
    ];
    for (seed, shape) in (0..).zip(shapes) {
        matmul(&mut Dice(seed), DType::F32, shape).unwrap();
        matmul(&mut Dice(seed + 100), DType::F64, shape).unwrap();
    }
}

#[test]
fn a_dense_layer_is_right_however_it_is_written() {
    for_seeds(120, |dice, dtype, seed| {
        let shape: [usize; 3] = some_lengths(dice, 1000, budget(seed, 2_000_000));
        match dice.below(4) {
            // An eager `ext` makes a call for each cell.
            0 if shape[0] * shape[1] < 3000 => {
                dense(dice, dtype, shape, &ext2(ext2(|w, t| sum(&(w * t)), 1, 1), 2, 1))
            }
            1 => dense(dice, dtype, shape, &|w, t| sum(&star_2_1(w, t))),
            2 => dense(dice, dtype, shape, &|w, t| t.matmul(&w.t())),
            _ => dense(dice, dtype, shape, &dot_2_1),
        }
    });
    for (seed, shape) in (0..).zip([[32, 256, 784], [256, 10, 128], [130, 100, 300]]) {
        dense(&mut Dice(seed), DType::F32, shape, &dot_2_1).unwrap();
    }
}

#[test]
fn rows_of_dots_are_right() {
    for_seeds(64, |dice, dtype, seed| {
        let [rows, len] = some_lengths(dice, usize::MAX, budget(seed, 500_000));
        let terms = |visit: &mut dyn FnMut(usize, usize, usize)| {
            (0..rows * len).for_each(|at| visit(at / len, at, at))
        };
        multiplies(dice, dtype, [&[rows, len], &[rows, len], &[rows]], &dot, &terms)
    });
}

#[test]
fn correlate_is_right() {
    for_seeds(96, |dice, dtype, seed| {
        let ([batch, segments, filters, depth], width) =
            (some_lengths(dice, 70, budget(seed, 800_000)), dice.pick(&[1, 3, 3, 5, 7]));
        let terms = |visit: &mut dyn FnMut(usize, usize, usize)| {
            for at in 0..batch * segments * filters {
                let (b, i, f) = (at / filters / segments, at / filters % segments, at % filters);
                for j in (0..width).filter(|j| (width / 2..segments + width / 2).contains(&(i + j))) {
                    let segment = b * segments + i + j - width / 2;
                    (0..depth).for_each(|d| visit(at, (f * width + j) * depth + d, segment * depth + d));
                }
            }
        };
        let shapes: [&[usize]; 3] =
            [&[filters, width, depth], &[batch, segments, depth], &[batch, segments, filters]];
        multiplies(dice, dtype, shapes, &correlate, &terms)
    });
}

#[test]
fn conv2d_is_right() {
    for_seeds(96, |dice, dtype, seed| {
        let [batch, filters, rows, columns, channels] = some_lengths(dice, 36, budget(seed, 400_000));
        let window = [0; 2].map(|_| dice.pick(&[1_usize, 2, 3, 3, 5]));
        let (stride, pad) =
            ([0; 2].map(|_| dice.pick(&[1, 1, 2, 3])), window.map(|len| dice.below(len.div_ceil(2))));
        let [height, width] = [(0, rows), (1, columns)]
            .map(|(k, places)| (places - 1) * stride[k] + window[k] - 2 * pad[k] + dice.below(stride[k]));
        let terms = |visit: &mut dyn FnMut(usize, usize, usize)| {
            for at in 0..batch * filters * rows * columns {
                let (plane, row, column) = (at / columns / rows, at / columns % rows, at % columns);
                let (b, f) = (plane / filters, plane % filters);
                for (i, j) in (0..window[0]).flat_map(|i| (0..window[1]).map(move |j| (i, j))) {
                    let y = (row * stride[0] + i).wrapping_sub(pad[0]);
                    let x = (column * stride[1] + j).wrapping_sub(pad[1]);
                    for c in (0..channels).filter(|_| y < height && x < width) {
                        let weight = ((f * channels + c) * window[0] + i) * window[1] + j;
                        visit(at, ((b * channels + c) * height + y) * width + x, weight);
                    }
                }
            }
        };
        let (images, kernel) = ([batch, channels, height, width], [filters, channels, window[0], window[1]]);
        let convolve = |images: &Tensor, kernel: &Tensor| images.conv2d(kernel, stride, pad);
        about(format_args!("stride {stride:?}, pad {pad:?}"), || {
            multiplies(dice, dtype, [&images, &kernel, &[batch, filters, rows, columns]], &convolve, &terms)
        })
    });
}
