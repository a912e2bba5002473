//! Checks `project/src/gradient.rs`.

use checks::Verdict;
use checks::kit::{expect, for_all};
use little_tensor::prelude::*;
use stages::{all_from_tiny, all_to_tiny, from_tiny, to_tiny};
use tiny::gradient::{self, constants};
use tiny::operations as ops;

/// A fault of stage 3 first shows here.
const GRADIENT: &str =
    "(a wrong 0 may come from `real` and `constant` in operations.rs)\ngradient_of(obj, theta)";

pub fn main() -> Verdict {
    for_all(|draw| {
        draw.note("obj", "theta[1] * sum(rectify(dot_2_1(theta[0], xs))), which does not use theta[2]");
        let [outputs, inputs] = draw.lens();
        let (xs, theta) = (draw.cells("xs", 0..=1, &[inputs]), draw.theta(&[&[outputs, inputs], &[], &[2]]));
        let expected = gradient_of(|theta| &theta[1] * sum(&rectify(&dot_2_1(&theta[0], &xs))), &theta);
        let found = || {
            all_from_tiny(&gradient::gradient_of(
                &|theta| {
                    let layer = ops::rectify(&ops::dot_2_1(&theta[0], &constants(&to_tiny(&xs))));
                    ops::mul(&theta[1], &ops::sum(&layer))
                },
                &all_to_tiny(&theta),
            ))
        };
        expect(xs.clone(), || from_tiny(&constants(&to_tiny(&xs))))
            .about("constants(xs)")
            .and(|| expect(expected, found).about(GRADIENT))
    })
}
