//! A compiled program leaves out the work that a fixed mask hides. That must change no answer.

use itertools::iproduct;
use little_tensor::prelude::*;

use crate::support::{Dice, about, all_agree};

const ROWS: usize = 301;
const COLUMNS: usize = 445;

/// From a mask, and queries, keys and values.
type Program = fn(&Tensor, &[Tensor]) -> Vec<Tensor>;

fn scores(x: &[Tensor]) -> Tensor {
    x[0].matmul(&x[1].t()) / 3
}

/// Each with whether its hidden work can be left out.
const PROGRAMS: [(&str, bool, Program); 7] = [
    ("attention", true, |mask, x| vec![select(mask, scores(x), f64::NEG_INFINITY).softmax().matmul(&x[2])]),
    ("a finite fill", true, |mask, x| {
        vec![einsum("hqk,hkw->qhw", &[&select(mask.equal(0), -0.5, scores(x)).softmax(), &x[2]])]
    }),
    ("a fill for each row", true, |mask, x| {
        let weights = select(mask, scores(x).tanh(), x[0].slice((.., .., ..1))).exp();
        let total = weights.sum(keep(-1));
        vec![x[2].t().matmul(&x[2]), weights.matmul(&x[2]) / &total, total, weights.max(-1), weights.min(-1)]
    }),
    ("scores that are wanted too", true, |mask, x| {
        vec![select(mask, scores(x), 2).sqr().mean(-1), scores(x)]
    }),
    ("two layers", true, |mask, x| {
        let layer = |queries: Tensor| select(mask, queries.matmul(&x[1].t()), -9).softmax().matmul(&x[2]);
        vec![layer(layer(x[0].clone()))]
    }),
    ("weights that are wanted too", false, |mask, x| {
        let weights = select(mask, scores(x), -9).softmax();
        vec![weights.matmul(&x[2]), weights]
    }),
    ("a sum down the columns", false, |mask, x| vec![select(mask, scores(x), 1).sum(-2)]),
];

fn masks() -> [Tensor; 4] {
    let mask = |shows: fn(usize, usize) -> bool| {
        Tensor::from_fn([ROWS, COLUMNS], |at| f64::from(shows(at[0], at[1])))
    };
    [
        mask(|row, column| column <= row),
        mask(|row, column| column.abs_diff(row + 70) < 40),
        // Some rows see nothing, and some everything.
        mask(|row, column| row >= 288 || (row > 100 && column > 440)),
        Tensor::from_fn([2, 1, COLUMNS], |at| f64::from(at[2] < 100 + 77 * at[0])),
    ]
}

#[test]
fn hidden_work_is_left_out_and_the_values_are_the_eager_ones() {
    let mut dice = Dice(0);
    let plain = [ROWS, COLUMNS, COLUMNS].map(|rows| dice.reals(&[2, rows, 5]));
    // What a hidden value is multiplied by is 0, but that leaves no infinity unseen.
    let far = Tensor::from_fn([COLUMNS, 5], |at| if at == [430, 2] { f64::INFINITY } else { 0.0 });
    let spoilt = [plain[0].clone(), plain[1].clone(), &plain[2] + far];
    for ((name, skips, program), (kind, mask)) in iproduct!(PROGRAMS, masks().into_iter().enumerate()) {
        let f = |x: &[Tensor]| program(&mask, x);
        let plan = plan_of(f, &plain).to_string();
        assert_eq!(plan.contains("[2, 13, ") || plan.contains("[13, "), skips, "{name}, mask {kind}: {plan}");
        let compiled = compile(f);
        for x in [&plain, &spoilt].into_iter().take(if name == "attention" { 2 } else { 1 }) {
            about(format_args!("{name}, mask {kind}"), || all_agree(&compiled(x), &f(x))).unwrap();
        }
    }
}

#[test]
fn a_mask_that_is_an_argument_may_change() {
    let mut dice = Dice(1);
    let x = [ROWS, COLUMNS, COLUMNS].map(|rows| dice.reals(&[2, rows, 5]));
    let f = |x: &[Tensor]| PROGRAMS[0].2(&x[3], x);
    let compiled = compile(f);
    for mask in &masks()[..3] {
        let args = [&x[..], std::slice::from_ref(mask)].concat();
        all_agree(&compiled(&args), &f(&args)).unwrap();
    }
}

#[test]
fn huge_hidden_numbers_and_huge_products_do_no_harm() {
    let lower = |x: &[Tensor]| vec![x[0].tril(0).matmul(&x[1])];
    let padded = Tensor::from_fn([512, 3], |at| if at[0] < 510 { 1.0 } else { f64::MAX });
    let x = [Dice(2).reals(&[512, 512]) / 4, padded];
    all_agree(&[compile(lower)(&x)[0].slice(..510)], &[lower(&x)[0].slice(..510)]).unwrap();
    let vast = [[200, 1400], [1400, 1 << 20]].map(|shape| Tensor::ones([1, 1]).broadcast_to(shape));
    assert!(plan_of(lower, &vast).to_string().contains("[8, "));
}

#[test]
fn a_large_mask_of_one_run_in_each_row_is_kept_as_its_ends() {
    type Entry = fn(usize, usize) -> f64;
    let shape = [530, 610];
    let masks: [(bool, Entry); 5] = [
        (true, |row, column| f64::from(column <= row)),
        (true, |row, column| if column > row { f64::NAN } else { 0.0 }),
        (true, |row, column| -0.5 * f64::from(row % 7 > 0 && row / 100 == column / 115)),
        (true, |_, _| 1.0),
        (false, |row, column| f64::from(column <= row && (row, column) != (500, 3))),
    ];
    let x = [Dice(3).reals(&shape)];
    for (kind, (is_runs, entry)) in masks.into_iter().enumerate() {
        let mask = Tensor::from_fn(shape, |at| entry(at[0], at[1]));
        let choose = |x: &[Tensor]| vec![select(&mask, &x[0], 7)];
        let add_too = |x: &[Tensor]| vec![select(&mask, &x[0], 7) + &mask];
        assert_eq!(plan_of(choose, &x).to_string().contains("x1: f64 [530, 610]"), !is_runs, "mask {kind}");
        let compiled = compile(choose);
        // The second call checks the recording.
        for _ in 0..2 {
            all_agree(&compiled(&x), &choose(&x)).unwrap();
        }
        all_agree(&compile(add_too)(&x), &add_too(&x)).unwrap();
    }
}
