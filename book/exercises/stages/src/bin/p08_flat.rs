//! Checks `project/src/flat.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all};
use little_tensor::prelude::*;
use stages::{from_tiny, to_tiny};
use tiny::flat::{self, Flat};

fn to_flat(t: &Tensor) -> Flat {
    Flat { shape: t.shape().to_vec(), numbers: t.to_vec() }
}

fn from_flat(t: Flat) -> Tensor {
    Tensor::from_vec(t.shape, t.numbers)
}

fn packs(draw: &mut Draw) -> Attempt {
    let t = draw.cells("t", 0..=3, &[]);
    expect(t.clone(), || from_flat(flat::pack(&to_tiny(&t))))
        .about("pack(t)")
        .and(|| expect(t.clone(), || from_tiny(&flat::unpack(&to_flat(&t)))).about("unpack(t)"))
}

fn layer(draw: &mut Draw) -> Attempt {
    let [outputs, inputs] = draw.lens();
    let (w, t) = (draw.tensor("w", [outputs, inputs]), draw.cells("t", 0..=2, &[inputs]));
    expect(dot_2_1(&w, &t), || from_flat(flat::dot_2_1(&to_flat(&w), &to_flat(&t))))
        .about("dot_2_1(w, t)")
        .and(|| {
            let bias = draw.tensor("bias", [inputs]);
            expect(&t + &bias, || from_flat(flat::add_bias(&to_flat(&t), &to_flat(&bias))))
                .about("add_bias(t, bias)")
        })
}

fn network(draw: &mut Draw) -> Attempt {
    let (t, theta, expected) = draw.network();
    let theta: Vec<Flat> = theta.iter().map(to_flat).collect();
    expect(expected, || from_flat(flat::network(&to_flat(&t), &theta))).about("network(t, theta)")
}

pub fn main() -> Verdict {
    for_all(packs).and(|| for_all(layer)).and(|| for_all(network))
}
