//! Checks `project/src/layers.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all, for_cases, require};
use little_tensor::prelude::*;
use stages::{all_from_tiny, all_to_tiny, from_tiny, to_tiny};
use tiny::gradient::{self, constants};
use tiny::key::Key as TinyKey;
use tiny::layers;

fn network(draw: &mut Draw) -> Attempt {
    let (t, theta, expected) = draw.network();
    expect(expected, || from_tiny(&layers::network(&to_tiny(&t), &all_to_tiny(&theta))))
        .about("network(t, theta)")
}

fn start(draw: &mut Draw) -> Attempt {
    let widths: Vec<usize> = (0..draw.size(2..=4)).map(|_| [20, 60][draw.size(0..=1)]).collect();
    let (widths, seed) = (draw.note("widths", widths), draw.count("seed", 0..=99));
    let theta = |seed| all_from_tiny(&layers::init_theta(&widths, TinyKey::new(seed)));
    let shapes: Vec<_> = widths.windows(2).flat_map(|pair| [vec![pair[1], pair[0]], vec![pair[1]]]).collect();
    let fault = |p: &Tensor| {
        if p.rank() == 1 {
            return (*p != zeroes(p)).then(|| "a bias that is not 0".into());
        }
        // Each row's own variance, so that a row of one repeated number is caught.
        let (mean, variance) = (p.mean(..).item(), p.var(-1, 1).mean(..).item() * p.shape()[1] as f64);
        let is_right = mean.abs() < 0.08 && (variance - 2.0).abs() < 0.6;
        match p.tref(0) == p.tref(1) {
            true => Some("two neurons with the same weights".into()),
            false => {
                (!is_right).then(|| format!("a mean of {mean:.2}, and a variance of {variance:.2} / inputs"))
            }
        }
    };
    expect(shapes, || theta(seed).iter().map(|p| p.shape().to_vec()).collect())
        .about("the shapes from init_theta")
        .and(|| {
            require("biases of 0, and random weights of mean 0 and variance 2 / inputs", || {
                theta(seed).iter().find_map(fault)
            })
        })
        .and(|| {
            require("another theta from another key", || {
                (theta(seed) == theta(100)).then(|| "the same".into())
            })
        })
}

fn loss(draw: &mut Draw) -> Attempt {
    let (scores, ys) = draw.scores_and_classes();
    let tiny_ys = to_tiny(&ys);
    let slopes = || {
        let theta = [to_tiny(&scores)];
        from_tiny(
            &gradient::gradient_of(&|theta| layers::cross_entropy(&theta[0], &constants(&tiny_ys)), &theta)
                [0],
        )
    };
    expect(scores.softmax_cross_entropy(&ys), || {
        from_tiny(&layers::cross_entropy(&to_tiny(&scores), &tiny_ys))
    })
    .about("cross_entropy(scores, ys)")
    .and(|| expect(scores.softmax() - &ys, slopes).about("the gradient of cross_entropy by the scores"))
}

pub fn main() -> Verdict {
    for_all(network).and(|| for_cases(8, start)).and(|| for_all(loss))
}
