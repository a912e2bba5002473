//! The book's own way, from scalar arithmetic and `ext` on nested tensors, is what the flat kernels must mean.

use little_tensor::check::{AtLeast, Awkward, Broadcastable, Multipliable, Representation, check_law};
use little_tensor::prelude::*;

use crate::support::{Dice, Verdict, about, all_agree, cases, same, weighted};

fn sum_1(t: &Tensor) -> Tensor {
    t.iter().fold(Tensor::from(0.0), |total, x| total + x)
}

fn max_1(t: &Tensor) -> Tensor {
    t.iter().reduce(|most, x| if x > most { x } else { most }).unwrap()
}

fn times(t: &Tensor, u: &Tensor) -> Tensor {
    ext2(mul, 0, 0)(t, u)
}

fn book_dot(w: &Tensor, t: &Tensor) -> Tensor {
    ext1(sum_1, 1)(&times(w, t))
}

fn book_matmul(a: &Tensor, b: &Tensor) -> Tensor {
    let column = |b: &Tensor, j: usize| -> Tensor { b.iter().map(|row| row.tref(j)).collect() };
    let row_by_matrix =
        |row: &Tensor, b: &Tensor| (0..b.shape()[1]).map(|j| book_dot(row, &column(b, j))).collect();
    ext2(ext2(row_by_matrix, 1, 2), 2, 2)(a, b)
}

fn book_correlate(bank: &Tensor, signal: &Tensor) -> Tensor {
    let at = |filter: &Tensor, signal: &Tensor, i: usize| -> Tensor {
        let segment = |j: usize| (i + j).checked_sub(filter.tlen() / 2).filter(|&s| s < signal.tlen());
        (0..filter.tlen()).filter_map(|j| Some(book_dot(&filter.tref(j), &signal.tref(segment(j)?)))).sum()
    };
    let base = |bank: &Tensor, signal: &Tensor| {
        (0..signal.tlen()).map(|i| tmap(|filter| at(filter, signal, i), bank)).collect()
    };
    ext2(base, 3, 2)(bank, signal)
}

/// `f` of the numbers under each place of a window on one matrix, with zeros in the padding.
fn slide(image: &Tensor, [window, stride, pad]: [[usize; 2]; 3], f: &dyn Fn(&Tensor) -> Tensor) -> Tensor {
    let shape = image.shape();
    let starts = |k: usize| (0..=shape[k] + 2 * pad[k] - window[k]).step_by(stride[k]);
    let inside = |k: usize, at: usize| at.checked_sub(pad[k]).filter(|&at| at < shape[k]);
    let pixel = |y, x| inside(0, y).zip(inside(1, x)).map_or(0.0.into(), |(y, x)| image.tref(y).tref(x));
    let under = |y: usize, x: usize| -> Tensor {
        (0..window[0] * window[1]).map(|at| pixel(y + at / window[1], x + at % window[1])).collect()
    };
    starts(0).map(|y| starts(1).map(|x| f(&under(y, x))).collect::<Tensor>()).collect()
}

fn book_conv2d(images: &Tensor, kernel: &Tensor, geometry: [[usize; 2]; 3]) -> Tensor {
    let one_channel = |image: &Tensor, weights: &Tensor| {
        let weights: Tensor = weights.iter().flatten().collect();
        slide(image, geometry, &|under| book_dot(under, &weights))
    };
    let one_filter = |image: &Tensor, filter: &Tensor| {
        tmap2(one_channel, image, filter).iter().reduce(|a, b| ext2(add, 0, 0)(&a, &b)).unwrap()
    };
    ext2(ext2(one_filter, 3, 3), 3, 4)(images, kernel)
}

type Function<'a> = &'a dyn Fn(&[Tensor]) -> Tensor;

/// The library on the tensors as they are held, against the book on nested ones, in value and gradient.
fn means(library: Function, book: Function, x: &[Tensor]) -> Verdict {
    let nested: Vec<Tensor> = x.iter().map(|t| Representation::Nested.of(t)).collect();
    let outcome = |f: Function, x: &[Tensor]| [gradient_of(|x| weighted(&f(x)), x), vec![f(x)]].concat();
    all_agree(&outcome(library, x), &outcome(book, &nested))
}

fn for_dice(law: impl Fn(&mut Dice) -> Verdict) {
    (0..cases(40)).for_each(|seed| about(format_args!("seed {seed}"), || law(&mut Dice(seed))).unwrap());
}

fn held(dice: &mut Dice, shape: &[usize]) -> Tensor {
    dice.pick(&Representation::ALL).of(&dice.reals(shape))
}

#[test]
fn arithmetic_is_scalar_arithmetic_extended() {
    check_law(|Broadcastable(t, u)| {
        [add, sub, mul, div, less, equal].iter().try_for_each(|f| same(&f(&t, &u), &ext2(f, 0, 0)(&t, &u)))
    });
}

#[test]
fn awkward_numbers_give_what_they_give_alone() {
    check_law(|Awkward(Broadcastable(t, u))| {
        let functions: [fn(&Tensor, &Tensor) -> Tensor; 8] =
            [add, sub, mul, div, less, equal, |t, u| t.maximum(u), |t, u| t.minimum(u)];
        functions.iter().try_for_each(|f| {
            let alone = ext2(f, 0, 0)(&t, &u);
            same(&f(&t, &u), &alone)?;
            same(&compile2(f)(&t, &u), &alone)
        })
    });
}

#[test]
fn sums_add_up_scalars() {
    check_law(|AtLeast::<1>(t)| means(&|x| sum(&x[0]), &|x| ext1(sum_1, 1)(&x[0]), &[t]));
    check_law(|AtLeast::<2>(t)| means(&|x| sum_cols(&x[0]), &|x| ext1(sum_1, 2)(&x[0]), &[t]));
}

#[test]
fn max_and_argmax_compare_scalars() {
    check_law(|AtLeast::<1>(t)| {
        let first = |row: &Tensor| row.iter().position(|x| x == max_1(row)).unwrap().into();
        max(&t) == ext1(max_1, 1)(&t) && argmax(&t) == ext1(first, 1)(&t)
    });
}

#[test]
fn dots_are_sums_of_products() {
    for_dice(|dice| {
        let [batch, m, n] = [4, 5, 20].map(|most| 1 + dice.below(most));
        let x = [held(dice, &[m, n]), held(dice, &[batch, 1, n])];
        means(&|x| dot(&x[0], &x[1]), &|x| book_dot(&x[0], &x[1]), &x)?;
        means(&|x| star_2_1(&x[0], &x[1]), &|x| ext2(times, 2, 1)(&x[0], &x[1]), &x)?;
        means(&|x| dot_2_1(&x[0], &x[1]), &|x| ext2(book_dot, 2, 1)(&x[0], &x[1]), &x)
    });
}

#[test]
fn matmul_is_the_dot_of_each_row_with_each_column() {
    check_law(|Multipliable(a, b)| match a.size() * b.size() {
        // The book's lists cannot say what shape their missing elements would have.
        0 => same(&a.matmul(&b), &(a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2)),
        _ => means(&|x| x[0].matmul(&x[1]), &|x| book_matmul(&x[0], &x[1]), &[a, b]),
    });
}

#[test]
fn correlate_slides_each_filter_along_the_signal() {
    for_dice(|dice| {
        let ([batch, filters, segments, depth], width) =
            ([3, 5, 7, 4].map(|most| 1 + dice.below(most)), dice.pick(&[1, 3, 5, 9]));
        let x = [held(dice, &[filters, width, depth]), held(dice, &[batch, segments, depth])];
        means(&|x| correlate(&x[0], &x[1]), &|x| book_correlate(&x[0], &x[1]), &x)
    });
}

#[test]
fn conv2d_and_the_pools_slide_a_window() {
    for_dice(|dice| {
        let [window, stride] = [0; 2].map(|_| [0; 2].map(|_| 1 + dice.below(3)));
        let (pad, [height, width]) = ([0; 2].map(|_| dice.below(3)), window.map(|len| len + dice.below(4)));
        let [batch, channels, filters] = [2, 3, 3].map(|most| 1 + dice.below(most));
        let x = [
            held(dice, &[batch, channels, height, width]),
            held(dice, &[filters, channels, window[0], window[1]]),
        ];
        let pooled = |t: &Tensor, f: &dyn Fn(&Tensor) -> Tensor| {
            ext1(|image| slide(image, [window, stride, [0; 2]], f), 2)(t)
        };
        means(
            &|x| x[0].conv2d(&x[1], stride, pad),
            &|x| book_conv2d(&x[0], &x[1], [window, stride, pad]),
            &x,
        )?;
        means(&|x| x[0].max_pool2d(window, stride), &|x| pooled(&x[0], &max_1), &x)?;
        means(&|x| x[0].avg_pool2d(window, stride), &|x| pooled(&x[0], &|t| sum_1(t) / t.tlen()), &x)
    });
}
