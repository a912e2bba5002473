//! A loop over a batch runs in bands of its rows, with its weights packed once, and their gradients gathered into deep
//! products. That must change no answer.

use little_tensor::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::support::{Dice, about, all_agree, cases, joined, same, weighted, within};

type Program = fn(&[Tensor]) -> Vec<Tensor>;

/// Each takes sequences of `[turns, batch, width]`, `[batch, width]`, weights of `[3 * width, width]`, and `[3 * width]`.
const PROGRAMS: [(&str, Program); 10] = [
    ("gates", |x| {
        let turn = |[hidden, cell]: &[Tensor; 2], seen: &Tensor| {
            let gates = (seen + hidden.matmul(&x[2].t())).split([hidden.shape()[1]; 3], -1);
            let cell = gates[0].sigmoid() * cell + gates[1].tanh();
            ([gates[2].sigmoid() * cell.tanh(), cell], ())
        };
        scan(turn, &[x[1].clone(), x[1].cos()], &linear(&x[0], &x[2..])).0.to_vec()
    }),
    ("weights and a bias that each turn uses twice", |x| {
        let turn = |hidden: &Tensor, seen: &Tensor| {
            let gates = linear(seen, &x[2..]).sigmoid() * linear(hidden, &x[2..]);
            let next = gates.matmul(&x[2]).tanh();
            (next.clone(), [hidden.clone(), next.clone(), next, seen.clone()])
        };
        let (last, stacks) = scan(turn, &x[1], &x[0].slice(step(.., -1)));
        [&[last][..], &stacks].concat()
    }),
    ("a clock", |x| {
        let turn = |[now, at]: &[Tensor; 2], seen: &Tensor| {
            (
                [now + x[3].tref(0), (at * now.cos() + seen * &x[1]).sin() * x[3].tref(1)],
                [now.sqr(), at.sum(-1)],
            )
        };
        let (last, stacks) = scan(turn, &[x[3].tref(2), x[1].clone()], &x[0]);
        [last, stacks].concat()
    }),
    ("rows that need each other", |x| {
        let turn = |at: &Tensor, seen: &Tensor| {
            ((at - at.mean(0) + seen).matmul(&x[2].t()).matmul(&x[2]).tanh(), ())
        };
        vec![scan(turn, &x[1], &x[0]).0]
    }),
    ("sums over the rows", |x| {
        let turn = |[at, total]: &[Tensor; 2], seen: &Tensor| {
            let at = (at * seen + 0.3).sin();
            ([at.clone(), total * 0.9 - at.sum(0) * x[3].tref(0)], [total.clone(), at.sum(..)])
        };
        let (last, stacks) = scan(turn, &[x[1].clone(), x[1].tref(0)], &x[0]);
        [last, stacks].concat()
    }),
    ("sums that are squared, or have more added", |x| {
        let through = |f: fn(&Tensor, Tensor) -> Tensor| {
            let turn =
                |[at, total]: &[Tensor; 2], seen: &Tensor| ([(at * seen).cos(), f(total, at.mean(..))], ());
            scan(turn, &[x[1].clone(), x[3].tref(0)], &x[0]).0
        };
        [
            through(|total, sum| total + sum.sqr()),
            through(|total, sum| total + sum + 1),
            through(|total, sum| total * sum),
        ]
        .concat()
    }),
    ("rows that trade places", |x| {
        let turn = |at: &Tensor, seen: &Tensor| ((at.slice(step(.., -1)) * seen + seen.tref(0)).sin(), ());
        vec![scan(turn, &x[1], &x[0]).0]
    }),
    ("columns for rows", |x| {
        let turn = |at: &Tensor, seen: &Tensor| (x[2].t().matmul(&x[2].matmul(at).sin()) + seen.t(), at.t());
        <[Tensor; 2]>::from(scan(turn, &x[1].t(), &x[0])).to_vec()
    }),
    ("one sequence at a time", |x| {
        let turn = |at: &Tensor, seen: &Tensor| (linear(at, &x[2..]).slice(step(1.., 3)).tanh() + seen, ());
        vec![ext2(|start, seen| scan(turn, start, seen).0, 1, 2)(&x[1], &x[0].transpose(0, 1))]
    }),
    ("weights for each head", |x| {
        let weights = x[2].reshape([3, x[1].shape()[1], x[1].shape()[1]]).slice((.., 1..));
        let turn =
            |at: &Tensor, seen: &Tensor| (at.slice((.., 1..)).matmul(&weights).sin().sum(0) * seen, ());
        vec![scan(turn, &x[1], &x[0]).0]
    }),
];

fn arguments(dice: &mut Dice) -> Vec<Tensor> {
    let (turns, batch, width) = (dice.pick(&[9, 13]), dice.pick(&[21, 35, 210]), 60 + dice.below(50));
    let weights = dice.reals(&[3 * width, width]) / width;
    vec![
        dice.reals(&[turns, batch, width]),
        dice.reals(&[batch, width]),
        weights,
        dice.reals(&[3 * width]) / 2,
    ]
}

fn loss(program: Program, x: &[Tensor]) -> Tensor {
    weighted(&joined(&program(x))).mean(..) * 100
}

fn with_gradient(program: Program, x: &[Tensor]) -> Vec<Tensor> {
    [program(x), gradient_of(|x| loss(program, x), x)].concat()
}

#[test]
fn a_loop_over_a_batch_gives_its_eager_values_and_gradients() {
    for seed in 0..cases(3) {
        let mut dice = Dice(seed);
        let x = arguments(&mut dice);
        let direction: Vec<Tensor> = x.iter().map(|x| dice.reals(&x.shape())).collect();
        for (name, program) in PROGRAMS {
            about(format_args!("{name}, seed {seed}"), || {
                let eager = with_gradient(program, &x);
                all_agree(&compile(|x| with_gradient(program, x))(&x), &eager)?;
                // Going forwards gathers nothing, so it checks the eager gradient.
                let (_, slope) = jvp(|x| loss(program, x), &x, &direction);
                within(1e-10, &(joined(&eager[eager.len() - x.len()..]) * joined(&direction)).sum(..), &slope)
            })
            .unwrap();
        }
    }
}

#[test]
fn gathered_gradients_have_gradients_of_their_own() {
    let x = arguments(&mut Dice(3));
    for (name, program) in &PROGRAMS[..2] {
        let second =
            |x: &[Tensor]| gradient_of(|x| gradient_of(|x| loss(*program, x), x)[2].sqr().sum(..), x);
        about(name, || all_agree(&compile(second)(&x), &second(&x))).unwrap();
    }
}

#[test]
fn weights_of_half_floats_are_packed_as_they_are_widened() {
    let mut x: Vec<Tensor> = arguments(&mut Dice(4)).iter().map(|x| x.cast(DType::F32)).collect();
    x[2] = x[2].cast(DType::BF16);
    all_agree(&compile(PROGRAMS[0].1)(&x), &PROGRAMS[0].1(&x)).unwrap();
}

#[test]
fn a_loop_over_a_batch_gives_the_same_bits_on_any_number_of_threads() {
    let x: Vec<Tensor> = arguments(&mut Dice(5)).iter().map(|x| x.cast(DType::F32)).collect();
    for (name, program) in PROGRAMS {
        let [alone, shared] = [1, 5].map(|threads| {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| compile(|x| with_gradient(program, x))(&x))
        });
        about(name, || alone.iter().zip(&shared).try_for_each(|(alone, shared)| same(shared, alone)))
            .unwrap();
    }
}
