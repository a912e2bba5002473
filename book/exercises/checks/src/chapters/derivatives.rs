//! Chapters 27 to 30: the chain rule, duals, the tape and tangents.

use little_tensor::prelude::*;

use super::{Lent, Objective, Unary};
use crate::attempt::expect;
use crate::property::{Verdict, for_all};

type Links = Vec<(usize, f64)>;

fn items(scalars: &[Tensor]) -> Vec<f64> {
    scalars.iter().map(Tensor::item).collect()
}

/// Exercise 27a.
pub fn quotient(answer: fn(f64, f64, f64) -> [f64; 2]) -> Verdict {
    for_all(|draw| {
        let (a, b) = (draw.tensor("a", []), draw.numbers([]).map(|b| if b == 0.0 { 0.5 } else { b }));
        let (b, z) = (draw.note("b", b), draw.tensor("z", []));
        let shares = gradient_of(|theta| &z * (&theta[0] / &theta[1]), &[a.clone(), b.clone()]);
        expect(items(&shares), || answer(a.item(), b.item(), z.item()).to_vec())
    })
}

/// Exercise 27b.
pub fn neuron_slopes(answer: fn(f64, f64, f64, f64) -> [f64; 3]) -> Verdict {
    for_all(|draw| {
        let [w, b, x, y] = ["w", "b", "x", "y"].map(|name| draw.tensor(name, []).item());
        let slopes =
            gradient_of(|t| sqr(&(y - rectify(&line(&t[2], &t[..2])))), &[w.into(), b.into(), x.into()]);
        expect(items(&slopes), || answer(w, b, x, y).to_vec())
    })
}

/// Exercise 27c.
pub fn layer_shares(answer: fn(&Tensor, &Tensor, &Tensor) -> [Tensor; 3]) -> Verdict {
    for_all(|draw| {
        let [examples, inputs, outputs] = draw.lens();
        let (w, t) = (draw.tensor("w", [outputs, inputs]), draw.tensor("t", [examples, inputs]));
        let (z, at) =
            (draw.tensor("z", [examples, outputs]), [w.clone(), t.clone(), Tensor::zeros([outputs])]);
        expect(gradient_of(|at| &z * (dot_2_1(&at[0], &at[1]) + &at[2]), &at), || answer(&w, &t, &z).to_vec())
    })
}

/// Exercise 28a.
pub fn dual_sqrt(answer: fn(f64, f64) -> [f64; 2]) -> Verdict {
    for_all(|draw| {
        let (x, z) = (draw.count("x", 1..=16) as f64, draw.tensor("z", []).item());
        expect(vec![x.powf(0.25), z * 0.25 * x.powf(-0.75)], || answer(x, z).to_vec())
            .about("the root of the root of x, and what its link gives for z")
    })
}

/// Exercise 28b.
pub fn sigma_bug(answer: Link) -> Verdict {
    for_all(|draw| {
        let [len] = draw.lens();
        let (theta, [a, b]) =
            (draw.tensor("theta", [len]), ["a", "b"].map(|name| draw.count(name, 0..=len - 1)));
        let (z, sigma) = (draw.tensor("z", []).item(), draw.tensor("sigma", [len]));
        let shares = gradient_of(|t| z * t[0].tref(a) * t[0].tref(b), std::slice::from_ref(&theta));
        expect((&sigma + &shares[0]).to_vec(), || answer(&theta.to_vec(), [a, b], z, &sigma.to_vec()))
    })
}

type Link = fn(&[f64], [usize; 2], f64, &[f64]) -> Vec<f64>;

/// Exercise 28c.
pub fn paths(answer: fn(&[[usize; 2]]) -> usize) -> Verdict {
    for_all(|draw| {
        let count = [1, 2, 3, 5, 40][draw.size(0..=4)];
        let operations: Vec<[usize; 2]> =
            (0..count).map(|k: usize| [(); 2].map(|()| k.saturating_sub(draw.size(0..=2)))).collect();
        draw.note("operations", format!("{operations:?}"));
        // If every operation adds, each path brings a slope of 1.
        let sums = |theta: &[Tensor]| {
            let mut values = theta.to_vec();
            operations.iter().for_each(|&[a, b]| values.push(&values[a] + &values[b]));
            values.remove(count)
        };
        expect(gradient_of(sums, &[0.into()])[0].item() as usize, || answer(&operations))
    })
}

/// Exercise 29a.
pub fn backwards(answer: fn(&[Links]) -> Vec<f64>) -> Verdict {
    for_all(|draw| {
        let mut tape = vec![Links::new()];
        for place in 1..draw.size(2..=5) {
            tape.push(
                (0..draw.size(0..=2)).map(|_| (draw.size(0..=place - 1), draw.numbers([]).item())).collect(),
            );
        }
        draw.note("tape", format!("{tape:?}"));
        // Each value is the sum of its links, plus a nudge whose gradient is the slope by that value.
        let replay = |nudges: &[Tensor]| {
            let mut values: Vec<Tensor> = Vec::new();
            for (links, nudge) in tape.iter().zip(nudges) {
                values.push(links.iter().fold(nudge.clone(), |sum, &(at, slope)| sum + slope * &values[at]));
            }
            values.remove(tape.len() - 1)
        };
        let slopes = gradient_of(replay, &vec![Tensor::from(0); tape.len()]);
        expect(items(&slopes), || answer(&tape))
    })
}

/// Exercise 29b.
pub fn softsign(answer: Unary) -> Verdict {
    for_all(|draw| {
        let known: Unary = |t| t / (1 + abs(t));
        let t = draw.cells("t", 0..=2, &[]);
        let slopes = |f: Unary| gradient_of(|theta| 3 * f(&theta[0]), std::slice::from_ref(&t)).remove(0);
        expect(known(&t), || answer(&t))
            .and(|| expect(slopes(known), || slopes(answer)).about("the gradient of 3 * softsign(t)"))
    })
}

/// Exercise 29c.
pub fn newton(answer: fn(Lent, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        let a = draw.size(1..=5);
        draw.note("f", format!("|x| x.pow(4) + {a} * sqr(x)"));
        let x = draw.tensor("x", []);
        let expected = &x - (4 * x.pow(3) + &x * 2 * a) / (12 * sqr(&x) + 2 * a);
        expect(expected, || answer(&|x| x.pow(4) + sqr(x) * a, &x))
    })
}

/// Exercise 30a.
pub fn tangent(answer: fn([f64; 2], [f64; 2]) -> [f64; 2]) -> Verdict {
    for_all(|draw| {
        let (a, b) = (draw.tensor("a", [2]), draw.numbers([2]).map(|b| if b == 0.0 { 2.0 } else { b }));
        let (b, pair) = (draw.note("b", b), |t: &Tensor| [t.tref(0).item(), t.tref(1).item()]);
        let (real, speed) =
            jvp(|(a, b): &(Tensor, Tensor)| exp(&(a / b)), &(a.tref(0), b.tref(0)), &(a.tref(1), b.tref(1)));
        expect(items(&[real, speed]), || answer(pair(&a), pair(&b)).to_vec())
    })
}

/// Exercise 30b.
pub fn jacobian(answer: fn(Lent, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        let [results, inputs] = draw.lens();
        draw.note("f", "|x| dot_2_1(w, &sqr(x))");
        let (w, at) = (draw.tensor("w", [results, inputs]), draw.tensor("at", [inputs]));
        expect(2 * &w * &at, || answer(&|x| dot_2_1(&w, &sqr(x)), &at))
    })
}

/// Exercise 30c.
pub fn downhill(answer: fn(Objective, &[Tensor]) -> Tensor) -> Verdict {
    for_all(|draw| {
        let [len] = draw.lens();
        draw.note("obj", "|theta| dot(&theta[0], &theta[0]) + 3 * &theta[1]");
        let (obj, theta) =
            (|theta: &[Tensor]| dot(&theta[0], &theta[0]) + 3 * &theta[1], draw.theta(&[&[len], &[]]));
        expect(-4 * sum(&sqr(&theta[0])) - 9, || answer(&obj, &theta))
    })
}
