//! The meaning of each operation on rows and matrices, written with `ext` and plain loops.

use itertools::iproduct;
use little_tensor::prelude::*;

use crate::support::{Dice, about, agree};

type Function = fn(&Tensor) -> Tensor;

fn running_products(row: &Tensor) -> Tensor {
    (1..=row.tlen()).map(|end| row.iter().take(end).reduce(|a, b| a * b).unwrap()).collect()
}

/// The row whose number `i` is `row[from(i)]`.
fn rearranged(row: &Tensor, len: usize, from: impl Fn(usize) -> usize) -> Tensor {
    (0..len).map(|i| row.tref(from(i))).collect()
}

fn matrix(m: usize, n: usize, at: impl Fn(usize, usize) -> Tensor) -> Tensor {
    (0..m).map(|i| (0..n).map(|j| at(i, j)).collect::<Tensor>()).collect()
}

/// The operation, its base rank, and its meaning at that rank.
const MEANINGS: &[(&str, Function, usize, Function)] = &[
    ("prod", |t| t.prod(-1), 1, |row| running_products(row).tref(-1)),
    ("cumprod", |t| t.cumprod(-1), 1, running_products),
    ("any", |t| t.rectify().any(-1), 1, |row| f64::from(row.iter().any(|x| x > 0)).into()),
    ("all", |t| t.rectify().all(-1), 1, |row| f64::from(row.iter().all(|x| x > 0)).into()),
    ("norm", |t| t.norm(2, -1), 1, |row| dot(row, row).sqrt()),
    ("logaddexp", |t| t.logaddexp(0.5), 0, |x| (x.exp() + 0.5_f64.exp()).log()),
    (
        "median",
        |t| t.median(-1),
        1,
        |row| (row.sort(0).tref(row.tlen() / 2) + row.sort(0).tref((row.tlen() - 1) / 2)) / 2,
    ),
    ("take_along", |t| t.take_along(-1, t.argsort(-1)), 1, |row| row.sort(0)),
    ("flip", |t| t.flip(-1), 1, |row| row.iter().rev().collect()),
    ("roll", |t| t.roll(-3, -1), 1, |row| rearranged(row, row.tlen(), |i| (i + 3) % row.tlen())),
    ("tile", |t| t.tile([3]), 1, |row| rearranged(row, 3 * row.tlen(), |i| i % row.tlen())),
    ("repeat", |t| t.repeat(3, -1), 1, |row| rearranged(row, 3 * row.tlen(), |i| i / 3)),
    ("outer", |t| t.outer(&t.sin()), 1, |row| tmap(|x| x * row.sin(), row)),
    ("diag", Tensor::diag, 1, |row| matrix(row.tlen(), row.tlen(), |i, j| row.tref(i) * f64::from(i == j))),
    ("trace", Tensor::trace, 2, |m| (0..m.tlen().min(m.shape()[1])).map(|i| m.tref(i).tref(i)).sum()),
    (
        "tril",
        |t| t.tril(1),
        2,
        |m| matrix(m.tlen(), m.shape()[1], |i, j| m.tref(i).tref(j) * f64::from(j <= i + 1)),
    ),
    (
        "einsum",
        |t| einsum("...ij,...kj,...k->...i", &[t, t, &t.sum(-1)]),
        2,
        |m| tmap(|row| dot(&dot(m, row), &sum(m)), m),
    ),
];

#[test]
fn each_operation_is_its_nested_definition_with_its_gradient() {
    let mut dice = Dice(1);
    for (&(name, f, rank, meaning), shape) in
        iproduct!(MEANINGS, [&[1, 1][..], &[3, 2], &[2, 5, 7], &[9, 18]])
    {
        let x = [dice.reals(shape)];
        let slope = |f: &dyn Fn(&Tensor) -> Tensor| gradient_of(|x| f(&x[0]).sin(), &x).remove(0);
        let nested = ext1(meaning, rank);
        about(name, || agree(&f(&x[0]), &nested(&x[0])).and(agree(&slope(&f), &slope(&nested)))).unwrap();
    }
}

#[test]
fn a_mask_picks_what_a_filter_would() {
    let t = Dice(2).reals(&[7, 300]);
    let kept: Vec<f64> = t.to_vec::<f64>().into_iter().filter(|&x| x > 0.0).collect();
    assert_eq!(t.masked(t.greater(0)), Tensor::from(kept));
    assert_eq!(gradient_of(|x| x[0].masked(x[0].greater(0)), std::slice::from_ref(&t))[0], t.greater(0));
}
