//! Each layer against its plain definition.

use little_tensor::prelude::*;

use crate::support::{Dice, about, all_agree, joined, same};

fn for_many(law: impl Fn(&mut Dice)) {
    (0..40).for_each(|seed| law(&mut Dice(seed)));
}

fn any_convolution(dice: &mut Dice) -> Convolution<2> {
    let mut pair = |least: usize| [least + dice.below(3), least + dice.below(2)];
    Convolution { stride: pair(1), pad: pair(0), dilation: pair(1), groups: 1 + dice.below(3) }
}

#[test]
fn a_convolution_is_the_dot_of_each_filter_with_each_patch_of_its_group() {
    for_many(|dice| {
        let (how, seen, made) = (any_convolution(dice), dice.pick(&[1, 1, 3]), dice.pick(&[1, 1, 2, 17]));
        let (image, kernel) =
            (dice.reals(&[how.groups * seen, 8, 7]), dice.reals(&[how.groups * made, seen, 3, 2]));
        let (got, padded) =
            (image.conv2d_with(&kernel, how), image.pad([[0, 0], [how.pad[0]; 2], [how.pad[1]; 2]], 0));
        let taps = |k: usize, place: usize, count: usize| {
            let first = place * how.stride[k];
            step(first..first + count * how.dilation[k], how.dilation[k] as i64)
        };
        let want = Tensor::from_fn(got.shape(), |at| {
            let channels = at[0] / made * seen..(at[0] / made + 1) * seen;
            (padded.slice((channels, taps(0, at[1], 3), taps(1, at[2], 2))) * kernel.tref(at[0]))
                .sum(..)
                .item()
        });
        assert_close!(got, want);
    });
}

#[test]
fn the_quick_ways_to_convolve_give_the_plain_answer() {
    // Channels, filters, window, height, width, dilation and groups: Winograd's way, and the depthwise one.
    let cases = [
        [32, 32, 3, 20, 21, 1, 1],
        [48, 128, 3, 15, 13, 1, 1],
        [64, 96, 3, 19, 30, 3, 1],
        [272, 64, 3, 7, 7, 1, 1],
        [27, 43, 3, 11, 18, 1, 1],
        [128, 128, 3, 8, 9, 1, 128],
        [40, 40, 3, 41, 40, 2, 40],
        [20, 20, 5, 9, 8, 1, 20],
    ];
    for (seed, [channels, filters, window, height, width, dilation, groups]) in cases.into_iter().enumerate()
    {
        let key = Key::new(seed as u64);
        let (images, bias) = (
            key.integers(-4..5, [2, height, width, channels]).permute([0, 3, 1, 2]),
            key.integers(-9..9, [filters, 1, 1]),
        );
        let kernel = key.at(0).integers(-4..5, [filters, channels / groups, window, window]);
        let how =
            Convolution { pad: [dilation, 1], dilation: [dilation; 2], groups, ..Convolution::default() };
        // Whole numbers go the plain way, and small ones are exact in every type.
        let layer = |images: &Tensor, kernel: &Tensor| {
            (images.conv2d_with(kernel, how) + bias.cast(images.dtype())).rectify()
        };
        let (want, single) = (layer(&images, &kernel), images.cast(DType::F32));
        for kernel in [kernel.cast(DType::F32), kernel.cast(DType::BF16)] {
            assert_eq!(layer(&single, &kernel), want, "case {seed}");
            assert_eq!(compile1(|images| layer(images, &kernel))(&single), want, "case {seed}");
        }
        for bad in [f64::NAN, f64::INFINITY] {
            let spoiled =
                |dtype| layer(&images.cast(dtype).updated((1, 2, 5, 6), bad), &kernel).cast(DType::F64);
            assert_eq!(same(&spoiled(DType::F32), &spoiled(DType::F64)), Ok(()), "case {seed}, with {bad}");
        }
    }
}

#[test]
fn so_do_the_quick_ways_to_their_gradients() {
    // Images, channels, filters, height, width, dilation and padding.
    let cases = [
        [2, 32, 32, 20, 21, 1, 1],
        [1, 27, 43, 25, 18, 1, 0],
        [5, 56, 40, 9, 11, 1, 1],
        [3, 150, 136, 12, 12, 1, 1],
        [3, 45, 24, 19, 30, 3, 3],
        [40, 32, 32, 28, 27, 1, 1],
    ];
    for (seed, [count, channels, filters, height, width, dilation, pad]) in cases.into_iter().enumerate() {
        let key = Key::new(seed as u64);
        let how = Convolution { pad: [pad; 2], dilation: [dilation; 2], ..Convolution::default() };
        let images = key.integers(-4..5, [count, height, width, channels]).permute([0, 3, 1, 2]);
        let kernel = key.at(0).integers(-4..5, [filters, channels, 3, 3]);
        let [height, width] = [height, width].map(|len| len + 2 * pad - 2 * dilation);
        let weights = key.at(1).integers(-4..5, [count, height, width, filters]).permute([0, 3, 1, 2]);
        let slopes = |t: &[Tensor]| {
            gradient_of(|theta| (theta[0].conv2d_with(&theta[1], how) * &t[2]).sum(..), &t[..2])
        };
        // Doubles go the plain way, and small whole numbers are exact in either. An infinity in a corner must not stray.
        for spoiled in [None, Some(0), Some(1), Some(2)] {
            let given = |dtype| {
                let mut all = cast_theta(&[images.clone(), kernel.clone(), weights.clone()], dtype);
                if let Some(k) = spoiled {
                    let row_major = all[k].updated((0, 1, -1, -1), f64::INFINITY);
                    all[k] = row_major.permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]);
                }
                all
            };
            let want = joined(&slopes(&given(DType::F64))).cast(DType::F32);
            for got in [slopes(&given(DType::F32)), compile(slopes)(&given(DType::F32))] {
                assert_eq!(
                    same(&joined(&got), &want),
                    Ok(()),
                    "case {seed}, with an infinity in {spoiled:?}"
                );
            }
        }
    }
}

#[test]
fn a_few_rows_by_a_matrix_are_their_dots() {
    for (rows, columns, depth) in [(1, 4, 64), (2, 9, 100), (3, 701, 257), (8, 40, 4500)] {
        let key = Key::new(depth as u64);
        let [xs, weights, bias] = [&[2, rows, depth][..], &[2, 1, columns, depth], &[columns]]
            .map(|shape| key.integers(-9..9, shape));
        let want = relu(&xs, &[weights.clone(), bias.clone()]);
        for (full, stored) in [
            (DType::F64, DType::F64),
            (DType::F32, DType::F32),
            (DType::F32, DType::BF16),
            (DType::F32, DType::F16),
        ] {
            let args = [xs.cast(full), weights.cast(stored), bias.cast(full)];
            assert_eq!(relu(&args[0], &args[1..]), want);
            assert_eq!(compile(|args| relu(&args[0], &args[1..]))(&args), want);
        }
    }
}

#[test]
fn a_transposed_convolution_is_the_gradient_of_a_convolution() {
    for_many(|dice| {
        let (how, seen, made) = (any_convolution(dice), dice.pick(&[1, 3, 17]), dice.pick(&[1, 2, 17]));
        let taps = [1 + dice.below(4), 2 + dice.below(3)];
        let (images, kernel) = (
            dice.reals(&[2, how.groups * seen, 11, 9]),
            dice.reals(&[how.groups * made, seen, taps[0], taps[1]]),
        );
        let (result, back) = vjp(|images: &Tensor| images.conv2d_with(&kernel, how), &images);
        let unseen = [0, 1]
            .map(|k| ([11, 9][k] + 2 * how.pad[k] - how.dilation[k] * (taps[k] - 1) - 1) % how.stride[k]);
        let z = dice.reals(&result.shape());
        assert_close!(z.conv_transpose2d(&kernel, how, unseen), back(&z));
    });
}

#[test]
fn attention_weighs_the_values_by_a_softmax_of_dots() {
    for_many(|dice| {
        let (queries, keys, width) = (1 + dice.below(4), dice.pick(&[4, 5, 40]), dice.pick(&[1, 4, 16]));
        let [q, k, v] = [[6, queries, width], [2, keys, width], [2, keys, 3]].map(|shape| dice.reals(&shape));
        let one = |head: usize, query: usize| {
            let [k, v] = [&k, &v].map(|t| t.tref(head / 3).slice(..keys - queries + query + 1));
            dot_2_1(&v.t(), &(dot_2_1(&k, &q.tref(head).tref(query)) / (width as f64).sqrt()).softmax())
        };
        let want: Tensor =
            (0..6).map(|head| (0..queries).map(|query| one(head, query)).collect::<Tensor>()).collect();
        assert_close!(q.attention(&k, &v, Attention { causal: true, ..Attention::default() }), want);
    });
}

#[test]
fn long_causal_attention_is_attention_under_a_triangular_mask() {
    let mut dice = Dice(3);
    for (queries, keys, mask) in
        [(200, 200, vec![]), (301, 340, vec![340]), (197, 197, vec![4, 197, 197]), (250, 199, vec![250, 1])]
    {
        let x = [[4, queries, 6], [2, keys, 6], [2, keys, 3]].map(|shape| dice.reals(&shape));
        let mask = dice.reals(&mask).greater(-1.5);
        let triangle = Tensor::from_fn([queries, keys], |at| f64::from(at[1] + queries <= at[0] + keys));
        let [got, want] = [(mask.clone(), true), (mask * triangle, false)].map(|(mask, causal)| {
            let attend = |x: &[Tensor]| {
                x[0].attention(&x[1], &x[2], Attention { mask: Some(mask.clone()), causal, scale: None })
            };
            [vec![attend(&x)], gradient_of(|x| attend(x).sin(), &x)].concat()
        });
        got.iter().zip(&want).for_each(|(got, want)| assert_close!(got, want));
    }
}

#[test]
fn rotary_dots_depend_only_on_the_distance_between_positions() {
    for_many(|dice| {
        let (q, k, apart) = (dice.reals(&[8]), dice.reals(&[8]), 1 + dice.below(9));
        let at = |t: &Tensor, position: usize| t.rotary(&rotary_angles(position, 8, 1e4));
        assert_close!(dot(&at(&q, 700 + apart), &at(&k, 700)), dot(&at(&q, apart), &k));
        assert!((dot(&at(&q, apart), &k) - dot(&q, &k)).abs() > 1e-6);
    });
}

#[test]
fn a_label_stands_for_its_one_hot_row() {
    for_many(|dice| {
        let (scores, labels) = (dice.reals(&[5, 19]), Vec::from_fn(5, |_| dice.below(19)));
        let rows = 0.8 * Tensor::one_hot(&labels, 19) + 0.2 / 19.0;
        let smoothed = scores.cross_entropy_with(&labels, CrossEntropy { ignore: None, smoothing: 0.2 });
        assert_close!(smoothed, scores.softmax_cross_entropy(&rows));
    });
}

#[test]
fn rms_norm_neither_overflows_nor_underflows() {
    let (x, gamma) = (tensor![1, 7].cast(DType::F32), tensor![1, 1].cast(DType::F32));
    for scale in [1e-30, 1.0, 1e30] {
        assert_close!((&x * scale).rms_norm(&gamma, 0.0), tensor![0.2, 1.4]);
    }
}

#[test]
fn updating_in_place_is_updating_and_nobody_sees_it() {
    for_many(|dice| {
        let (t, value) =
            (dice.reals(&[3, 4, 5]), dice.reals(&[1]).cast(dice.pick(&[DType::F32, DType::F64])));
        let slices = [0, 1, 2]
            .map(|_| dice.pick(&[step(.., 1), step(1..3, 1), step(.., -2), step(2..2, 1), 2.into()]));
        let (value, before) = (value.tref(0) * t.slice(slices), t.to_vec::<f64>());
        for own in [&t + 0, t.cast(DType::F32), t.clone(), t.tref(0).broadcast_to([3, 4, 5]) + 0] {
            let want = own.updated(slices, &value);
            let got = own.into_updated(slices, &value);
            assert_eq!((got.dtype(), got), (want.dtype(), want));
        }
        assert_eq!(t.to_vec::<f64>(), before);
    });
}

#[test]
fn a_large_convolution_gathers_the_gradient_that_a_small_one_scatters() {
    (0..12).for_each(|seed| {
        let dice = &mut Dice(seed);
        let how = Convolution { stride: [1, 1], ..any_convolution(dice) };
        let (taps, channels) = ([dice.pick(&[1, 2, 3, 3]), dice.pick(&[2, 3, 3])], 48 / how.groups);
        let x = [dice.reals(&[9, 48, 21, 26]), dice.reals(&[60, channels, taps[0], taps[1]])];
        let slopes = |x: &[Tensor]| gradient_of(|x| x[0].conv2d_with(&x[1], how).sin(), x);
        about(format_args!("{taps:?} with {how:?}"), || all_agree(&compile(slopes)(&x), &slopes(&x)))
            .unwrap();
    });
}

#[test]
fn each_row_of_a_bag_gets_the_gradient_of_their_sum() {
    for_many(|dice| {
        let (bags, len) = ([1 + dice.below(3), 1 + dice.below(40)], dice.below(5));
        let (width, axis) = (dice.pick(&[1, 2, 20]), dice.below(2));
        let table = dice.reals(&[7, 9, width]);
        let ids = Key::new(dice.bits()).integers(0..7, [bags[0], bags[1], len]);
        let slopes = |x: &[Tensor]| gradient_of(|x| x[0].take(axis, &ids).sum(axis + 2).sin(), x);
        let one_by_one =
            |x: &[Tensor]| (0..len).map(|k| x[0].take(axis, ids.slice((.., .., k)))).sum::<Tensor>().sin();
        let want = gradient_of(one_by_one, std::slice::from_ref(&table));
        all_agree(&slopes(std::slice::from_ref(&table)), &want).unwrap();
        all_agree(&compile(slopes)(&[table]), &want).unwrap();
    });
}
