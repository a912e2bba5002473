//! Chapters 8 to 11: losses, descent and sampling.

use little_tensor::prelude::*;

use super::{Binary, Objective, Target};
use crate::attempt::{expect, require};
use crate::draw::Draw;
use crate::property::{Verdict, for_all};
use crate::secret::on_fresh_data;
use crate::value::Value;

type Batch = (Tensor, Tensor);

/// The loss of a line on a few points.
fn line_loss(draw: &mut Draw) -> impl Fn(&[Tensor]) -> Tensor + use<> {
    let [points] = draw.lens();
    draw.note("obj", "l2_loss(line)(xs, ys)");
    l2_loss(line)(&draw.tensor("xs", [points]), &draw.tensor("ys", [points]))
}

/// Exercise 8a.
pub fn parabola(answer: Target) -> Verdict {
    for_all(|draw| {
        let (x, theta) = (draw.cells("x", 0..=2, &[]), draw.theta(&[&[], &[], &[]]));
        expect(quad(&x, &theta), || answer(&x, &theta))
    })
}

/// Exercise 8b.
pub fn l1_loss(answer: fn(Target, &Tensor, &Tensor, &[Tensor]) -> Tensor) -> Verdict {
    for_all(|draw| {
        let targets: [(&str, Target, usize); 2] = [("line", line, 2), ("quad", quad, 3)];
        let ((name, target, parameters), [points]) = (targets[draw.size(0..=1)], draw.lens());
        draw.note("target", name);
        let (xs, ys) = (draw.tensor("xs", [points]), draw.tensor("ys", [points]));
        let theta = draw.theta(&vec![&[][..]; parameters]);
        let size = |(x, y): (Tensor, Tensor)| (y.item() - target(&x, &theta).item()).abs();
        expect(xs.iter().zip(&ys).map(size).sum::<f64>().into(), || answer(target, &xs, &ys, &theta))
    })
}

/// Exercise 8c.
pub fn loss_bug(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [n] = draw.lens();
        let (predictions, ys) = (draw.tensor("predictions", [n, 1]), draw.tensor("ys", [n]));
        expect((ys.unsqueeze(1) - &predictions).sqr().mean(..), || answer(&predictions, &ys))
    })
}

/// Exercise 9a.
pub fn slope(answer: fn(Curve, f64, f64) -> f64) -> Verdict {
    for_all(|draw| {
        // For powers up to 3, what a central difference gives is known exactly.
        let is_cube = draw.size(0..=1) == 1;
        draw.note("f", if is_cube { "|x| x * x * x" } else { "|x| x * x" });
        let (x, h) = (draw.tensor("x", []).item(), draw.one_of("h", &[0.5, 0.1, 0.001]));
        let (f, expected): (Curve, _) =
            if is_cube { (|x| x * x * x, 3.0 * x * x + h * h) } else { (|x| x * x, 2.0 * x) };
        expect(expected, || answer(f, x, h))
    })
}

type Curve = fn(f64) -> f64;

/// Exercise 9b.
pub fn revision(answer: fn(Objective, &[Tensor], f64) -> Vec<Tensor>) -> Verdict {
    for_all(|draw| {
        let (obj, theta, alpha) =
            (line_loss(draw), draw.theta(&[&[], &[]]), draw.one_of("alpha", &[0.1, 0.01]));
        expect(naked_gradient_descent(alpha).fit(&obj, &theta, 1), || answer(&obj, &theta, alpha))
    })
}

/// Exercise 9c.
pub fn patience(answer: fn(Objective, &[Tensor], f64, f64) -> usize) -> Verdict {
    for_all(|draw| {
        draw.note("obj", "|theta| sqr(&theta[0]) + sqr(&theta[1])");
        let (obj, theta) = (|theta: &[Tensor]| sqr(&theta[0]) + sqr(&theta[1]), draw.theta(&[&[], &[]]));
        let (alpha, goal) = (draw.one_of("alpha", &[0.25, 0.1]), draw.one_of("goal", &[0.3, 7.7, 0.007]));
        // In this bowl, each revision multiplies every parameter by 1 - 2 alpha.
        let losses =
            std::iter::successors(Some(obj(&theta).item()), |loss| Some(loss * (1.0 - 2.0 * alpha).powi(2)));
        expect(losses.take_while(|&loss| loss >= goal).count(), || answer(&obj, &theta, alpha, goal))
    })
}

/// Exercise 10a.
pub fn polynomial(answer: Target) -> Verdict {
    for_all(|draw| {
        let (x, count) = (draw.cells("x", 0..=1, &[]), draw.size(2..=5));
        let theta = draw.theta(&vec![&[][..]; count]);
        let known = |theta: &[Tensor]| theta.iter().rev().zip(0..).map(|(c, power)| c * x.pow(power)).sum();
        let slopes = || expect(gradient_of(known, &theta), || gradient_of(|theta| answer(&x, theta), &theta));
        expect(known(&theta), || answer(&x, &theta)).and(|| slopes().about("the gradient"))
    })
}

/// Exercise 10b.
pub fn fit_plane(answer: fn(&Tensor, &Tensor) -> Vec<Tensor>) -> Verdict {
    let learns = |features: usize| {
        on_fresh_data(|key| {
            let key = key.at(features);
            let hidden = vec![10 * key.at(0).uniform([features]) - 5, 10 * key.at(1).uniform([]) - 5];
            // Fixed inputs keep the valley's shape, so an alpha that works once always works.
            let xs = 2 * Key::new(1).uniform([20, features]) - 1;
            let is_near = |(got, want): (&Tensor, &Tensor)| {
                got.shape() == want.shape() && (got - want).abs().max(..) <= 0.01
            };
            require(hidden.show(), || {
                let theta = answer(&xs, &plane(&xs, &hidden));
                (theta.len() != 2 || !theta.iter().zip(&hidden).all(is_near)).then(|| theta.show())
            })
        })
    };
    (2..=4).fold(learns(1), |verdict, features| verdict.and(|| learns(features)))
}

/// Exercise 10c.
pub fn unscale(answer: fn(&[Tensor], &Tensor, &Tensor) -> Vec<Tensor>) -> Verdict {
    for_all(|draw| {
        let [features] = draw.lens();
        let (theta, mean) = (draw.theta(&[&[features], &[]]), draw.tensor("mean", [features]));
        let spread = draw.numbers([features]).abs().maximum(1);
        let spread = draw.note("spread", spread);
        // A plane is its slopes, and its height at the origin.
        let (b, w) = value_and_gradient_of(|t| plane(&((&t[0] - &mean) / &spread), &theta), &[zeroes(&mean)]);
        expect([w, vec![b]].concat(), || answer(&theta, &mean, &spread))
    })
}

/// Exercise 11a.
pub fn batch(answer: fn(&Tensor, &Tensor, usize, &Key) -> Batch) -> Verdict {
    for_all(|draw| {
        let [rows, features] = draw.lens();
        let (xs, ys) = (draw.tensor("xs", [rows, features]), draw.tensor("ys", [rows]));
        let (size, key) = (draw.count("size", 1..=5), draw.key());
        let picked = [&xs, &ys].map(|table| table.take(0, samples(rows, size, &key)));
        expect(picked.to_vec(), || <[Tensor; 2]>::from(answer(&xs, &ys, size, &key)).to_vec())
    })
}

/// Exercise 11b.
pub fn key_bug(answer: fn(usize, &Key) -> Tensor) -> Verdict {
    let lengths = |walk: &Tensor| walk - walk.pad([[1, 0]], 0).slice(..-1);
    for_all(|draw| {
        let (steps, key) = (draw.count("steps", 2..=6), draw.key());
        let walk = || answer(steps, &key);
        require(format!("a walk of shape [{steps}], with no two steps alike"), || {
            let walk = walk();
            let alike = |lengths: Tensor| (lengths.unsqueeze(1) - lengths).abs().less(1e-9).sum(..);
            (walk.shape() != [steps] || alike(lengths(&walk)) != steps).then(|| walk.show())
        })
        .and(|| require("the same walk from the same key", || (walk() != walk()).then(|| "two walks".into())))
        .and(|| {
            require("another walk from another key", || {
                (walk() == answer(steps, &Key::new(100))).then(|| "the same".into())
            })
        })
        .and(|| {
            require("500 steps to have a mean near 0 and a deviation near 1", || {
                let lengths = lengths(&answer(500, &key));
                let (mean, deviation) = (lengths.mean(..).item(), lengths.std(.., 0).item());
                let is_normal = mean.abs() < 0.25 && (deviation - 1.0).abs() < 0.2;
                (!is_normal).then(|| format!("a mean of {mean:.2} and a deviation of {deviation:.2}"))
            })
        })
    })
}

/// Exercise 11c.
pub fn sampled_descent(answer: SampledDescent) -> Verdict {
    for_all(|draw| {
        let [points] = draw.lens();
        let (xs, ys, theta) =
            (draw.tensor("xs", [points]), draw.tensor("ys", [points]), draw.theta(&[&[], &[]]));
        let (revs, key) = (draw.count("revs", 1..=6), draw.key());
        let obj = sampling_obj(l2_loss(line), &xs, &ys, 2);
        let expected = naked_gradient_descent(0.001).fit_keyed(obj, &theta, revs, &key);
        expect(expected, || answer(&xs, &ys, &theta, revs, &key))
    })
}

type SampledDescent = fn(&Tensor, &Tensor, &[Tensor], usize, &Key) -> Vec<Tensor>;
