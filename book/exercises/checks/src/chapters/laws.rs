//! Chapter 34: the reader writes the law, and the check brings the operations.

use little_tensor::check::{AtLeast, SameShape};
use little_tensor::prelude::*;

use super::Unary;
use crate::attempt::{expect, require};
use crate::draw::Draw;
use crate::property::{Verdict, for_all};

/// A law must hold of each `honest` operation, and fail somewhere for each impostor.
///
/// The honest ones differ from each other, so a law that compares with one rewritten operation fails.
fn tells_apart<A>(
    law: fn(Unary, A) -> bool,
    argument: fn(&mut Draw) -> A,
    honest: &[(&str, Unary)],
    impostors: &[(&str, Unary)],
) -> Verdict {
    let holds_of = |choices: &[(&str, Unary)]| {
        for_all(|draw| {
            let (deed, f) = choices[draw.size(0..=choices.len() - 1)];
            draw.note("f", deed);
            let argument = argument(draw);
            require("the law to hold of this honest operation", || {
                (!law(f, argument)).then(|| "false".into())
            })
        })
    };
    let verdict = holds_of(honest);
    if !verdict.is_passed() {
        return verdict;
    }
    match impostors.iter().find(|&&impostor| holds_of(&[impostor]).is_passed()) {
        Some((deed, _)) => Verdict::Failed(format!(
            "         f  an impostor that {deed}\n\n  expected  the law to fail for some input\n       got  true for every input"
        )),
        None => verdict,
    }
}

/// Exercise 34a.
pub fn reverse_law(law: fn(Unary, SameShape) -> bool) -> Verdict {
    fn reverse(t: &Tensor) -> Tensor {
        t.slice(step(.., -1))
    }
    let pair = |draw: &mut Draw| {
        let shape = draw.shape(1..=3, &[]);
        SameShape(draw.tensor("t", &shape), draw.tensor("u", &shape))
    };
    tells_apart(
        law,
        pair,
        &[
            ("reverses, with a code that changes nothing", reverse),
            ("reverses, with the code -x", |t| -reverse(t)),
            ("reverses, with the code 7 - x", |t| 7 - reverse(t)),
            ("reverses, with a code that swaps 1 and 2", |t| reverse(&(t + t.equal(1) - t.equal(2)))),
        ],
        &[
            ("gives zeros", zeroes),
            ("changes nothing", Tensor::clone),
            ("moves the first element to the end", |t| t.trefs((1..t.tlen()).chain([0]).collect::<Vec<_>>())),
            ("reverses each innermost row instead", |t| ext1(reverse, 1)(t)),
            ("reverses, with the code 2x, which does not undo itself", |t| 2 * reverse(t)),
        ],
    )
}

/// Exercise 34b.
pub fn softmax_law(law: fn(Unary, AtLeast<1>) -> bool) -> Verdict {
    tells_apart(
        law,
        |draw| AtLeast(draw.cells("t", 1..=3, &[])),
        &[
            ("softmax", Tensor::softmax),
            ("softmax, at a temperature of 2", |t| (t / 2).softmax()),
            ("softmax, at a temperature of 0.7", |t| (t / 0.7).softmax()),
        ],
        &[
            ("forgets to divide", |t| exp(&(t - t.max(keep(-1))))),
            ("divides by the total of the whole tensor", |t| exp(t) / exp(t).sum(..)),
            ("uses softplus in place of exp", |t| t.softplus() / t.softplus().sum(keep(-1))),
            ("gives every class the same probability", |t| zeroes(t).softmax()),
            ("favours the lowest score", |t| (-t).softmax()),
        ],
    )
}

/// Exercise 34c.
pub fn gradient_bug(answer: Unary) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 0..=2, &[]);
        let z = draw.tensor("z", t.shape());
        let slopes = || gradient_of(|theta| &z * answer(&theta[0]), std::slice::from_ref(&t)).remove(0);
        expect(t.pow(3), || answer(&t))
            .and(|| expect(3 * sqr(&t) * &z, slopes).about("the gradient of z * mended(t)"))
    })
}
