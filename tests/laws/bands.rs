//! A compiled program that outgrows a cache runs on a band of its rows at a time. That must change no answer.

use little_tensor::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::support::{Dice, about, all_agree, cases, same, weighted};

type Program = fn(&[Tensor]) -> Tensor;

/// Each takes `[batch, rows, width]`, `[width, width]` and `[width]`.
const PROGRAMS: [(&str, Program); 7] = [
    ("dense layers", |x| linear(&linear(&x[0], &x[1..]).tanh(), &x[1..]).log_softmax()),
    ("a residual", |x| &x[0] + x[0].layer_norm(&x[2], &x[2], 1e-3).matmul(&x[1].t()).gelu()),
    ("attention", |x| x[0].matmul(&x[1]).matmul(&x[0].t()).softmax().matmul(&x[0]) * &x[2]),
    ("rows that need each other", |x| {
        let y = linear(&x[0], &x[1..]).sigmoid();
        ((&y - y.mean([0, 1])).matmul(&x[1]) * y.slice(step(.., -1))).sin()
    }),
    ("cuts and joins", |x| {
        let y = linear(&x[0], &x[1..]).sin();
        Tensor::concat(&[y.slice((.., 1.., 3..)) * y.slice((.., ..-1, ..-3)), y.slice((.., 1..)).exp()], -1)
            .cos()
    }),
    ("parts that overlap", |x| {
        let part =
            |first: i64| x[0].slice((.., first..first - 3)).matmul(&x[1]).sin() * x[0].slice((.., 3..));
        part(0) + part(2) + part(1)
    }),
    ("windows", |x| {
        let bank = x[1].slice(..15).reshape([5, 3, x[2].tlen()]);
        correlate(&bank, &(&x[0] * &x[2]).tanh()).sin()
    }),
];

fn arguments(dice: &mut Dice) -> Vec<Tensor> {
    let (batch, width) = (dice.pick(&[2, 5, 13]), 17 + dice.below(40));
    let rows = (70_000 + dice.below(90_000)) / batch / width;
    vec![
        dice.reals(&[batch, rows.min(500), width]),
        dice.reals(&[width, width]) / width,
        dice.reals(&[width]),
    ]
}

fn with_gradient(program: Program, x: &[Tensor]) -> Vec<Tensor> {
    [vec![program(x)], gradient_of(|x| weighted(&program(x)), x)].concat()
}

#[test]
fn a_large_program_gives_its_eager_values_and_gradients() {
    for seed in 0..cases(3) {
        let x = arguments(&mut Dice(seed));
        for (name, program) in PROGRAMS {
            let compiled = compile(|x| with_gradient(program, x))(&x);
            about(format_args!("{name}, seed {seed}"), || all_agree(&compiled, &with_gradient(program, &x)))
                .unwrap();
        }
    }
}

#[test]
fn a_large_program_gives_the_same_bits_on_any_number_of_threads() {
    let wide = [13, 400, 48];
    for (name, program) in PROGRAMS {
        let [alone, shared] = [1, 3].map(|threads| {
            ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut dice = Dice(7);
                let x = [dice.reals(&wide), dice.reals(&[48, 48]) / 48, dice.reals(&[48])];
                compile(|x| with_gradient(program, x))(&x.map(|t| t.cast(DType::F32)))
            })
        });
        about(name, || alone.iter().zip(&shared).try_for_each(|(alone, shared)| same(shared, alone)))
            .unwrap();
    }
}
