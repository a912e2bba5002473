//! Reductions along every set of axes, long and short, alone and fused with their readers.

use little_tensor::prelude::*;

use super::{Plain, all_same, budget, for_seeds, gives, lengths};
use crate::support::{Dice, Verdict, about};

/// `plain`, with `axes` folded to length 1.
fn folded(plain: &Plain, axes: &[usize], start: f64, fold: fn(f64, f64) -> f64) -> Plain {
    let kept = |(axis, &len): (usize, &usize)| if axes.contains(&axis) { 1 } else { len };
    let mut result = Plain::full(&plain.shape.iter().enumerate().map(kept).collect::<Vec<_>>(), start);
    for (at, x) in result.spread(&plain.shape).into_iter().zip(&plain.numbers) {
        result.numbers[at] = fold(result.numbers[at], *x);
    }
    result
}

fn larger(a: f64, b: f64) -> f64 {
    if a.is_nan() || a > b { a } else { b }
}

fn smaller(a: f64, b: f64) -> f64 {
    -larger(-a, -b)
}

/// All of one sign, so that a lane of zeros past the end would win, with a few extremes and maybe a NaN.
fn spiked(dice: &mut Dice, shape: &[usize], dtype: DType) -> Plain {
    let (mut plain, sign) = (Plain::random(dice, shape, 3), dice.pick(&[-1.0, 1.0]));
    plain.numbers.iter_mut().for_each(|x| *x = sign * (*x + 8.0));
    let (size, has_nan) = (plain.numbers.len(), dtype != DType::I64 && dice.one_in(3));
    for spike in [1.0, 2.0, 30.0, 40.0, if has_nan { f64::NAN } else { 3.0 }] {
        let at = [0, size - 1, dice.below(size), dice.below(size)][dice.below(4)];
        plain.numbers[at] = sign * spike;
    }
    plain
}

fn folds_along(dice: &mut Dice, shape: &[usize], axes: &[usize], dtype: DType) -> Verdict {
    let plain = spiked(dice, shape, dtype);
    let want = [
        folded(&plain, axes, 0.0, |sum, x| sum + x),
        folded(&plain, axes, f64::NEG_INFINITY, larger),
        folded(&plain, axes, f64::INFINITY, smaller),
    ];
    let f = |x: &[Tensor]| vec![x[0].sum(keep(axes)), x[0].max(keep(axes)), x[0].min(keep(axes))];
    about(format_args!("axes {axes:?} of {shape:?}"), || gives(&f, &[plain.held(dice, dtype)], &want))
}

#[test]
fn folds_along_any_axes_are_what_a_loop_finds() {
    for_seeds(160, |dice, dtype, seed| {
        let (rank, dtype) = (1 + dice.below(4), dice.pick(&[dtype, dtype, dtype, DType::I64]));
        let shape = lengths(dice, rank, usize::MAX, budget(seed, 900_000));
        let axes = &dice.shuffled(rank)[..1 + dice.below(rank)];
        folds_along(dice, &shape, axes, dtype)
    });
}

#[test]
fn rows_of_every_short_length_fold_both_ways() {
    for_seeds(140, |dice, dtype, seed| {
        let shape = [dice.pick(&[3, 16, 17, 67, 301]), 1 + seed as usize / 2 % 70];
        folds_along(dice, &shape, &[0], dtype)?;
        folds_along(dice, &shape, &[1], dtype)
    });
}

#[test]
fn few_numbers_fold_into_many_results() {
    for_seeds(90, |dice, dtype, seed| {
        let (mut shape, axis) = (vec![1 + dice.below(3), 512 + dice.below(600)], dice.below(3));
        shape.insert(axis, 2 + seed as usize % 9);
        folds_along(dice, &shape, &[axis], dtype)
    });
}

#[test]
fn positions_and_running_sums_are_what_a_loop_finds() {
    for_seeds(96, |dice, dtype, seed| {
        let (shape, dtype) =
            (lengths(dice, 3, usize::MAX, budget(seed, 500_000)), dice.pick(&[dtype, dtype, DType::I64]));
        let (plain, axis) = (spiked(dice, &shape, dtype), dice.below(3));
        let (len, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let mut running = plain.clone();
        let mut first = [0; 2].map(|_| Plain::full(&[&shape[..axis], &shape[axis + 1..]].concat(), 0.0));
        for line in 0..plain.numbers.len() / len {
            let index = |at: usize| (line / inner * len + at) * inner + line % inner;
            (1..len).for_each(|at| running.numbers[index(at)] += running.numbers[index(at - 1)]);
            for (first, choose) in first.iter_mut().zip([larger, smaller]) {
                let numbers = || (0..len).map(|at| plain.numbers[index(at)]);
                let best = numbers().reduce(choose).unwrap();
                first.numbers[line] = numbers().position(|x| x == best || x.is_nan()).unwrap() as f64;
            }
        }
        let f = |x: &[Tensor]| {
            vec![x[0].argmax(axis).cast(dtype), x[0].argmin(axis).cast(dtype), x[0].cumsum(axis)]
        };
        let ([most, least], x) = (first, [plain.held(dice, dtype)]);
        about(format_args!("axis {axis} of {shape:?}"), || gives(&f, &x, &[most, least, running]))
    });
}

#[test]
fn folds_that_feed_maps_and_further_folds_are_what_loops_find() {
    for_seeds(96, |dice, dtype, seed| {
        let rank = 2 + dice.below(2);
        let shape = lengths(dice, rank, 20_000, budget(seed, 400_000));
        let axes =
            if dice.one_in(2) { vec![rank - 1] } else { dice.shuffled(rank)[..1 + dice.below(2)].to_vec() };
        let with = |plain: &Plain, summary: &Plain, f: fn(f64, f64) -> f64| {
            let pairs = plain.numbers.iter().zip(summary.spread(&shape));
            Plain { shape: shape.clone(), numbers: pairs.map(|(&x, at)| f(x, summary.numbers[at])).collect() }
        };
        let plain = Plain::random(dice, &shape, 2);
        let shifted = with(&plain, &folded(&plain, &axes, f64::NEG_INFINITY, larger), |x, most| x - most);
        let energy = folded(&shifted, &axes, 0.0, |sum, x| sum + x * x);
        let result = with(&shifted, &energy, |x, energy| x + energy);
        let columns = folded(&shifted, &[0], 0.0, |sum, x| sum + x);
        let f = |x: &[Tensor]| {
            let shifted = &x[0] - x[0].max(keep(&axes));
            let energy = sqr(&shifted).sum(keep(&axes));
            vec![&shifted + &energy, energy, shifted.sum(keep(0))]
        };
        let (x, want) = ([plain.held(dice, dtype)], [result, energy, columns]);
        about(format_args!("axes {axes:?} of {shape:?}"), || {
            gives(&f, &x, &want)?;
            about("the first alone", || all_same(&compile(|x| f(x)[..1].to_vec())(&x), &want[..1], dtype))
        })
    });
}

#[test]
fn pooling_and_its_gradient_are_what_a_loop_finds() {
    for_seeds(48, |dice, dtype, seed| {
        let [window, stride] =
            [0; 2].map(|_| if dice.one_in(2) { [2, 2] } else { [0; 2].map(|_| 1 + dice.below(3)) });
        let places = lengths(dice, 4, 40, budget(seed, 100_000));
        let [height, width] =
            [0, 1].map(|k| (places[2 + k] - 1) * stride[k] + window[k] + dice.below(stride[k]));
        let shape = [places[0], places[1], height, width];
        let plain = Plain::random(dice, &shape, 9);
        // Any count of ties, up to 9, divides this weight.
        let (weight, mut most, mut slopes) = (2520.0, Plain::full(&places, 0.0), Plain::full(&shape, 0.0));
        for (at, most) in most.numbers.iter_mut().enumerate() {
            let (image, y, x) = (at / places[3] / places[2], at / places[3] % places[2], at % places[3]);
            let corner = (image * height + y * stride[0]) * width + x * stride[1];
            let under = || (0..window[0] * window[1]).map(|k| corner + k / window[1] * width + k % window[1]);
            *most = under().map(|k| plain.numbers[k]).fold(f64::NEG_INFINITY, larger);
            let ties: Vec<usize> = under().filter(|&k| plain.numbers[k] == *most).collect();
            ties.iter().for_each(|&k| slopes.numbers[k] += weight / ties.len() as f64);
        }
        // A convolution leaves its channels last in memory.
        let channels_last = plain.tensor(dtype).permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]);
        let x = [if dice.one_in(2) { channels_last } else { plain.held(dice, dtype) }];
        let pool = |x: &[Tensor]| x[0].max_pool2d(window, stride);
        about(format_args!("{window:?} by {stride:?} over {shape:?}"), || {
            gives(&|x| [vec![pool(x)], gradient_of(|x| weight * pool(x), x)].concat(), &x, &[most, slopes])
        })
    });
}

#[test]
fn results_that_are_spread_over_a_few_places_share_one_pass_with_them() {
    for_seeds(24, |dice, dtype, seed| {
        let (copies, lengths) = (2 + dice.below(8), lengths(dice, 2, 400, budget(seed, 60_000)));
        let [rows, cols] = [lengths[0] + 1, lengths[1] + 1];
        let [x, y] = [&[rows, copies, cols][..], &[rows, 1, cols]].map(|shape| Plain::random(dice, shape, 9));
        let (mut squares, mut spread) = (y.clone(), x.clone());
        squares.numbers.iter_mut().for_each(|y| *y *= *y);
        spread.numbers.iter_mut().zip(y.spread(&x.shape)).for_each(|(x, at)| *x -= squares.numbers[at]);
        let (f, inputs) =
            (|x: &[Tensor]| vec![x[1].sqr(), &x[0] - x[1].sqr()], [x, y].map(|x| x.tensor(dtype)));
        assert_eq!(plan_of(f, &inputs).steps().len(), 1, "{}", plan_of(f, &inputs));
        gives(&f, &inputs, &[squares, spread])
    });
}

/// The sums of `term` over a space, at each position of the axes that are `kept`.
fn plain_sums(space: [usize; 3], kept: &[usize], term: impl Fn([usize; 3]) -> f64) -> Tensor {
    let shape: Vec<usize> = kept.iter().map(|&axis| space[axis]).collect();
    let mut sums = vec![0.0; shape.iter().product()];
    for at in itertools::iproduct!(0..space[0], 0..space[1], 0..space[2]).map(<[usize; 3]>::from) {
        sums[kept.iter().fold(0, |place, &axis| place * space[axis] + at[axis])] += term(at);
    }
    Tensor::from_vec(shape, sums)
}

#[test]
fn sums_over_pairs_of_points_are_the_plain_loops() {
    let mut dice = Dice(11);
    for (space @ [m, n, d], dtype) in itertools::iproduct!(
        [[9, 301, 3], [40, 33, 2], [130, 700, 7], [50, 50, 20]],
        [DType::F32, DType::F64]
    ) {
        let [a, b, w] = [m * d, n * d, m * n].map(|count| dice.whole(count, 3));
        let x = [(&a, [m, 1, d]), (&b, [1, n, d]), (&w, [m, n, 1])]
            .map(|(numbers, shape)| Tensor::from_vec(shape, numbers.clone()).cast(dtype));
        let sums = compile(|x| {
            let pulls = (&x[0] - &x[1]).abs() * &x[2];
            vec![pulls.sum(0), pulls.sum(1), pulls.sum([0, 1]), (&x[0] * &x[2]).sum([0, 2])]
        });
        let pull = |[i, j, k]: [usize; 3]| (a[i * d + k] - b[j * d + k]).abs() * w[i * n + j];
        let weighed = plain_sums(space, &[1], |[i, j, k]| a[i * d + k] * w[i * n + j]);
        let wants = [
            plain_sums(space, &[1, 2], pull),
            plain_sums(space, &[0, 2], pull),
            plain_sums(space, &[2], pull),
            weighed,
        ];
        for (got, want) in sums(&x).iter().zip(wants) {
            assert_eq!(*got, want.cast(dtype), "{space:?} in {dtype}");
        }
    }
}

#[test]
fn products_summed_down_the_columns_are_the_plain_loops() {
    let mut dice = Dice(12);
    for ([m, n], dtype) in
        itertools::iproduct!([[1, 9], [7, 3], [70, 37], [3001, 130], [5, 9000]], [DType::F32, DType::F64])
    {
        let [a, b] = [0; 2].map(|_| dice.whole(m * n, 9));
        let x = [&a, &b].map(|numbers| Tensor::from_vec([m, n], numbers.clone()).cast(dtype));
        type Case = (fn(&[Tensor]) -> Tensor, fn(usize, usize) -> usize);
        let cases: [Case; 3] = [
            (|x| (&x[0] * &x[1]).sum(0), |at, _| at),
            (|x| (x[1].slice((.., ..1)) * &x[0]).sum(0), |at, n| at / n * n),
            (|x| (&x[0] * x[1].tref(0)).sum(0), |at, n| at % n),
        ];
        for (f, partner) in cases {
            let want = plain_sums([m, n, 1], &[1], |[i, j, _]| a[i * n + j] * b[partner(i * n + j, n)]);
            assert_eq!(compile(f)(&x), want.cast(dtype), "{m} by {n} in {dtype}");
        }
    }
}

#[test]
fn both_extremes_of_a_row_are_found_wherever_they_lie() {
    for (len, dtype) in itertools::iproduct!([128, 129, 143, 160, 161], [DType::F32, DType::F64]) {
        for odd in [-5.0, 5.0, f64::NAN] {
            let rows = Tensor::from_fn([len, len], |at| if at[0] == at[1] { odd } else { 1.0 }).cast(dtype);
            let range = compile1(|x| x.max(keep(-1)) - 2 * x.min(keep(-1)) + x.abs().minimum(0))(&rows);
            let want = if odd < 0.0 { 1.0 - 2.0 * odd } else { odd - 2.0 };
            crate::support::same(&range, &Tensor::full_as([len, len], want, dtype)).unwrap();
        }
    }
}
