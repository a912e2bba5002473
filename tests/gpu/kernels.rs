//! Each kernel at sizes past its tiles, its lanes and its passes, against the CPU.

use little_tensor::check::Representation;
use little_tensor::prelude::*;

use crate::support::{Dice, Verdict, cases, joined, weighted};
use crate::{GPUS, as_on_the_cpu};

const LENGTHS: [usize; 12] = [1, 2, 3, 15, 16, 17, 33, 70, 129, 257, 1030, 5000];

/// A shape of at most so many numbers.
fn shape(dice: &mut Dice, rank: usize, most: usize) -> Vec<usize> {
    loop {
        let shape = Vec::from_fn(rank, |_| dice.pick(&LENGTHS));
        if shape.iter().product::<usize>() <= most {
            return shape;
        }
    }
}

fn reals(dice: &mut Dice, shape: &[usize]) -> Tensor {
    dice.pick(&Representation::ALL).of(&dice.reals(shape).cast(DType::F32))
}

/// A function's value, and then its gradient.
fn both(f: impl Fn(&[Tensor]) -> Tensor) -> impl Fn(&[Tensor]) -> Tensor {
    move |x| joined(&[vec![f(x)], gradient_of(|x| weighted(&f(x)), x)].concat())
}

fn trials(count: u64, seed: u64, trial: impl Fn(&mut Dice) -> Verdict) {
    let mut dice = Dice(seed);
    (0..cases(count)).for_each(|_| trial(&mut dice).unwrap());
}

#[test]
fn folds_along_any_axes() {
    trials(25, 1, |dice| {
        let rank = 1 + dice.below(3);
        let (lens, axes) = (shape(dice, rank, 400_000), dice.shuffled(rank)[..=dice.below(rank)].to_vec());
        let x = [reals(dice, &lens)];
        as_on_the_cpu(&format!("sum along {axes:?}"), 1e-5, &x, |x| x[0].sqr().sum(&axes))?;
        as_on_the_cpu(&format!("max along {axes:?}"), 1e-6, &x, both(|x| x[0].max(&axes)))
    });
}

#[test]
fn rows_that_are_folded_and_then_read_again() {
    trials(8, 2, |dice| {
        let lens = shape(dice, 2, 200_000);
        let x = [reals(dice, &lens), reals(dice, &lens[1..]), reals(dice, &lens[1..])];
        as_on_the_cpu("softmax", 1e-5, &x[..1], both(|x| x[0].softmax()))?;
        as_on_the_cpu("layer_norm", 1e-4, &x, both(|x| x[0].layer_norm(&x[1], &x[2], 1e-2)))
    });
}

#[test]
fn products_of_any_shape() {
    trials(25, 3, |dice| {
        let [m, k, n] = shape(dice, 3, 6_000_000)[..] else { unreachable!() };
        let batch = if m * k * n < 100_000 { dice.pick(&[1, 3]) } else { 1 };
        let x = [reals(dice, &[batch, m, k]), reals(dice, &[k, n]), reals(dice, &[n])];
        as_on_the_cpu("dense", 1e-5, &x, |x| (x[0].matmul(&x[1]) + &x[2]).rectify())?;
        as_on_the_cpu("matmul", 1e-5, &x[..2], both(|x| x[0].matmul(&x[1])))?;
        let half = [x[0].clone(), x[1].cast(dice.pick(&[DType::BF16, DType::F16]))];
        as_on_the_cpu("matmul by half floats", 1e-5, &half, |x| x[0].matmul(&x[1]))
    });
    let x = [reals(&mut Dice(3), &[70, 33]), reals(&mut Dice(4), &[129, 33])];
    as_on_the_cpu("distances", 1e-5, &x, |x| (x[0].unsqueeze(1) - &x[1]).sqr().sum(-1)).unwrap();
}

#[test]
fn windows_and_their_gradients() {
    trials(8, 4, |dice| {
        let [window, stride, pad] =
            [[1, 2, 3, 5], [1, 1, 2, 3], [0, 0, 1, 2]].map(|few| [dice.pick(&few), dice.pick(&few)]);
        let (channels, filters) = (dice.pick(&[1, 3, 17]), dice.pick(&[1, 5, 20]));
        let x =
            [reals(dice, &[2, channels, 13, 19]), reals(dice, &[filters, channels, window[0], window[1]])];
        let what = format!("by {stride:?} with {pad:?}");
        as_on_the_cpu(&format!("conv2d {what}"), 1e-5, &x, both(|x| x[0].conv2d(&x[1], stride, pad)))?;
        as_on_the_cpu(&format!("max_pool2d {what}"), 1e-6, &x[..1], both(|x| x[0].max_pool2d(window, stride)))
    });
}

#[test]
fn padded_convolutions_gather_their_gradients() {
    let mut dice = Dice(12);
    for (taps, pad, dilation, groups) in [([3, 3], [1, 1], [1, 1], 1), ([2, 3], [1, 2], [1, 2], 2)] {
        let x = [reals(&mut dice, &[5, 32, 19, 21]), reals(&mut dice, &[40, 32 / groups, taps[0], taps[1]])];
        let layer =
            |x: &[Tensor]| x[0].conv2d_with(&x[1], Convolution { stride: [1, 1], pad, dilation, groups });
        as_on_the_cpu(&format!("conv2d with {pad:?}"), 1e-5, &x, both(layer)).unwrap();
    }
}

#[test]
fn wide_convolutions_that_the_cpu_makes_another_way() {
    let mut dice = Dice(11);
    let x = [reals(&mut dice, &[3, 14, 13, 40]).permute([0, 3, 1, 2]), reals(&mut dice, &[59, 40, 3, 3])];
    let layer = |x: &[Tensor]| x[0].conv2d(&x[1], [1, 1], [1, 1]).permute([0, 2, 3, 1]);
    as_on_the_cpu("conv2d", 1e-5, &x, both(layer)).unwrap();
}

#[test]
fn running_sums_extremes_and_orders() {
    trials(12, 5, |dice| {
        let lens = shape(dice, 2, 60_000);
        // Whole numbers tie often, and add up exactly.
        let mut numbers = dice.whole(lens[0] * lens[1], 40);
        let (axis, clean) = (dice.below(2), [Tensor::from_vec(&lens, numbers.clone()).cast(DType::F32)]);
        (0..3).for_each(|_| numbers[dice.below(lens[0] * lens[1])] = f64::NAN);
        let x = [Tensor::from_vec(&lens, numbers).cast(DType::F32)];
        as_on_the_cpu("cumsum", 0.0, &clean, |x| x[0].cumsum(axis))?;
        as_on_the_cpu("cumprod", 1e-4, &clean, |x| (1 + &x[0] / 4000).cumprod(axis))?;
        as_on_the_cpu("argmax", 0.0, &x, |x| tensor![x[0].argmax(axis), x[0].argmin(axis)])?;
        as_on_the_cpu("argsort", 0.0, &x, |x| x[0].argsort(axis))?;
        as_on_the_cpu("top_k", 0.0, &x, |x| x[0].top_k(lens[axis].div_ceil(2), axis).1)
    });
}

#[test]
fn lookups_and_their_gradients() {
    trials(12, 6, |dice| {
        let (lens, axis, count) = (shape(dice, 2, 3000), dice.below(2), dice.pick(&LENGTHS));
        let picks = Vec::from_fn(count.min(200_000 / lens[1 - axis]), |_| dice.below(lens[axis]));
        as_on_the_cpu("take", 1e-6, &[reals(dice, &lens)], both(|x| x[0].take(axis, &picks)))
    });
}

#[test]
fn a_long_sum_does_not_drift() {
    let tenths = Tensor::from(vec![0.1_f32; 3_000_000]).to(&GPUS[0]);
    assert_close!(tenths.sum(..), 300_000, 1e-5);
    assert_close!(tenths.cumsum(0).tref(-1), 300_000, 1e-5);
    let rows = tenths.reshape([3, 1_000_000]);
    assert_close!(rows.matmul(&rows.t()).max(..), 10_000, 5e-5);
}

#[test]
fn one_key_draws_the_same_on_both() {
    let draws = |(key, x): &(Key, Tensor)| {
        let integers =
            [key.integers(-3..1000, [5000]), key.integers(i64::MIN..5, [4500]), key.permutation(5000)];
        let floats = [key.dropout(x, 0.3), key.uniform_as([5000], DType::F32) * x, key.uniform([5000])];
        let normal =
            [key.normal_as([5000], DType::F32), key.at(1).truncated_normal_as(0.5, 3, [5000], DType::F32)];
        (integers, floats, normal)
    };
    let given = (Key::new(7).at(3), Tensor::from(vec![1.0_f32; 5000]));
    let (integers, floats, normal) = draws(&given);
    for gpu in &*GPUS {
        let there = compile_tree(draws)(&(given.0.clone(), given.1.to(gpu)));
        assert!(there.leaves().iter().all(|leaf| leaf.is_on(gpu)));
        assert_eq!((&there.0, &there.1), (&integers, &floats));
        there.2.iter().zip(&normal).for_each(|(got, want)| assert_close!(got, want));
    }
}

#[test]
fn epochs_take_the_same_batches_on_both() {
    for rows in [7, 256, 1000] {
        let ys = Tensor::from_fn([rows], |at| at[0] as f64 / 64.0).cast(DType::F32);
        let obj = epoch_obj(l2_loss(line), &ys.zeros_like(), &ys, 5);
        let loss = compile_tree(|(theta, key): &(Vec<Tensor>, Key)| obj(theta, key));
        let theta = cast_theta(&[0.into(), 0.into()], DType::F32);
        for key in [0, 1, 199, 1 << 40].map(|n: i64| Key::new(1).at(n)) {
            assert_close!(loss(&(crate::moved(&theta, &GPUS[1]), key.clone())), obj(&theta, &key), 1e-6);
        }
    }
}
