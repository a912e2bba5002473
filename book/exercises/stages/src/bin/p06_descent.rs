//! Checks `project/src/descent.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all};
use little_tensor::prelude::*;
use stages::{all_from_tiny, all_to_tiny, from_tiny, to_tiny};
use tiny::gradient::constants;
use tiny::{descent, operations as ops};

fn deals(draw: &mut Draw) -> Attempt {
    let rows = draw.cells("rows", 1..=2, &[]);
    let (size, revision) = (draw.count("size", 1..=4), draw.count("revision", 0..=5));
    let endless = Tensor::concat(&vec![rows.clone(); size * (revision + 1)], 0);
    let dealt = || from_tiny(&descent::batch(&to_tiny(&rows), size, revision));
    expect(endless.slice(revision * size..(revision + 1) * size), dealt).about("batch(rows, size, revision)")
}

fn descends(draw: &mut Draw) -> Attempt {
    draw.note("obj", "the square of dot(theta[0], xs[revision]) + theta[1]");
    let ([features], revs) = (draw.lens(), draw.count("revs", 0..=4));
    let (xs, theta) = (draw.tensor("xs", [revs.max(1), features]), draw.theta(&[&[features], &[]]));
    let (alpha, mu) = (draw.one_of("alpha", &[0.01, 0.002]), draw.one_of("mu", &[0.5, 0.9]));
    let momentum = velocity_gradient_descent(alpha, mu);
    let expected = (0..revs).fold(momentum.start(&theta), |at, revision| {
        momentum.step(&at, &gradient_of(|theta| sqr(&plane(&xs.tref(revision), theta)), at.theta()))
    });
    let found = || {
        all_from_tiny(&descent::fit(
            &|theta, revision| {
                let x = constants(&to_tiny(&xs.tref(revision)));
                ops::add(&ops::dot(&theta[0], &x), &theta[1]).map(|error| error * error)
            },
            &all_to_tiny(&theta),
            alpha,
            mu,
            revs,
        ))
    };
    expect(expected.theta().to_vec(), found).about("fit(obj, theta, alpha, mu, revs)")
}

pub fn main() -> Verdict {
    for_all(deals).and(|| for_all(descends))
}
