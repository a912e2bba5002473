//! Checks `project/src/dual.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all};
use little_tensor::prelude::*;
use tiny::dual::{Dual, Tape};
use tiny::number::Number;

/// A function of `a` and `b`: as it is written, on tensors, and on duals.
type Formula = (&'static str, fn(&Tensor, &Tensor) -> Tensor, for<'t> fn(Dual<'t>, Dual<'t>) -> Dual<'t>);

const FORMULAS: [Formula; 11] = [
    ("a + b", |a, b| a + b, |a, b| a + b),
    ("a - b", |a, b| a - b, |a, b| a - b),
    ("a * b", |a, b| a * b, |a, b| a * b),
    ("a / b", |a, b| a / b, |a, b| a / b),
    ("exp(a)", |a, _| exp(a), |a, _| a.exp()),
    ("log(b)", |_, b| log(b), |_, b| b.log()),
    ("a", |a, _| a.clone(), |a, _| a),
    ("a * a + b", |a, b| a * a + b, |a, b| a * a + b),
    ("3 * a - b / 2", |a, b| 3 * a - b / 2, |a, b| Dual::constant(3.0) * a - b / Dual::constant(2.0)),
    ("the constants 3 * 2", |_, _| 6.into(), |_, _| Dual::constant(3.0) * Dual::constant(2.0)),
    (
        "y = a + b, and then y = y + y 40 times",
        |a, b| revise(|y| &y + &y, 40, a + b),
        |a, b| revise(|y| y + y, 40, a + b),
    ),
];

fn agrees(draw: &mut Draw) -> Attempt {
    let (written, on_tensors, on_duals) = FORMULAS[draw.size(0..=FORMULAS.len() - 1)];
    draw.note("result", written);
    let theta = [draw.tensor("a", []), draw.count("b", 2..=5).into()];
    let (value, slopes) = value_and_gradient_of(|theta| on_tensors(&theta[0], &theta[1]), &theta);
    let found = || {
        let tape = Tape::default();
        let result = on_duals(tape.note(theta[0].item(), vec![]), tape.note(theta[1].item(), vec![]));
        [&[result.real], &tape.slopes(result)[..2]].concat()
    };
    expect(vec![value.item(), slopes[0].item(), slopes[1].item()], found)
        .about("the result, and its slopes by a and by b")
}

pub fn main() -> Verdict {
    for_all(agrees)
}
