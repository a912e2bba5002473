//! Checks `project/src/irises.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all, learns_the_irises};
use little_tensor::prelude::*;
use stages::{all_to_tiny, to_tiny};
use tiny::irises;
use tiny::key::Key as TinyKey;

fn classifies(draw: &mut Draw) -> Attempt {
    let [flowers, neurons] = draw.lens();
    let xs = draw.tensor("xs", [flowers, 4]);
    let mut theta = [&[neurons, 4][..], &[neurons], &[3, neurons], &[3]].map(|shape| draw.numbers(shape));
    // No two scores tie.
    theta[3] = &theta[3] + tensor![0, 0.25, 0.5];
    let theta = draw.note("theta", theta.to_vec());
    let species =
        argmax(&linear(&relu(&xs, &theta), &theta[2..])).iter().map(|class| class.item() as usize).collect();
    expect(species, || irises::classify(&to_tiny(&xs), &all_to_tiny(&theta))).about("classify(xs, theta)")
}

pub fn main() -> Verdict {
    let trains = || {
        learns_the_irises(|xs, ys, key| {
            let key = TinyKey::new(key.integers(0..1_000_000, []).item() as usize);
            let theta = irises::train(&to_tiny(xs), &to_tiny(ys), key);
            move |xs: &Tensor| Tensor::one_hot(irises::classify(&to_tiny(xs), &theta), 3)
        })
    };
    for_all(classifies).and(trains)
}
