//! Checks `project/src/operations.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all};
use little_tensor::prelude::*;
use stages::{from_tiny, to_tiny};
use tiny::operations;

fn pairwise(draw: &mut Draw) -> Attempt {
    let shape = draw.shape(0..=2, &[]);
    let (t, u) = (draw.cells("t", 0..=1, &shape), draw.tensor("u", &shape));
    let difference = |t, u| from_tiny(&operations::pairwise(|a, b| a - b, &to_tiny(t), &to_tiny(u)));
    expect(&t - &u, || difference(&t, &u))
        .about("pairwise(|a, b| a - b, t, u)")
        .and(|| expect(&u - &t, || difference(&u, &t)).about("pairwise(|a, b| a - b, u, t)"))
}

fn rows(draw: &mut Draw) -> Attempt {
    let t = draw.cells("t", 1..=3, &[]);
    expect(rectify(&t), || from_tiny(&operations::rectify(&to_tiny(&t))))
        .about("rectify(t)")
        .and(|| expect(sum(&t), || from_tiny(&operations::sum(&to_tiny(&t)))).about("sum(t)"))
}

fn products(draw: &mut Draw) -> Attempt {
    let [outputs, inputs] = draw.lens();
    let (w, t) = (draw.tensor("w", [outputs, inputs]), draw.cells("t", 0..=2, &[inputs]));
    let (first, tiny_t) = (w.tref(0), to_tiny(&t));
    let layer = || from_tiny(&operations::dot_2_1(&to_tiny(&w), &tiny_t));
    expect(dot(&first, &t), || from_tiny(&operations::dot(&to_tiny(&first), &tiny_t)))
        .about("dot(the first row of w, t)")
        .and(|| expect(dot_2_1(&w, &t), layer).about("dot_2_1(w, t)"))
}

pub fn main() -> Verdict {
    for_all(pairwise).and(|| for_all(rows)).and(|| for_all(products))
}
