//! Chapters 12 to 14: momentum, RMS and Adam.

use little_tensor::prelude::*;

use crate::attempt::{Attempt, expect};
use crate::draw::Draw;
use crate::property::{Verdict, for_all};

/// A parameter, a count of revisions, and the steepness of the bowl that it descends.
fn bowl(draw: &mut Draw) -> (Tensor, usize, f64) {
    let (shape, revs) = (draw.shape(1..=2, &[]), draw.count("revs", 1..=5));
    draw.note("obj", "|theta| steepness * sqr(&theta[0])");
    // Only where the gradient is tiny does it show where an epsilon stands.
    let steepness = draw.one_of("steepness", &[1.0, 1e-6]);
    (draw.theta(&[&shape]).remove(0), revs, steepness)
}

/// The descent must do to each number what `update` does, with accompaniments that start at 0.
fn descends_by<const N: usize>(
    draw: &mut Draw,
    update: impl Fn([f64; N], f64) -> [f64; N],
    answer: impl FnOnce() -> Descent<'static>,
) -> Attempt {
    let (start, revs, steepness) = bowl(draw);
    let descended = |p: f64| {
        let inflated = std::array::from_fn(|k| if k == 0 { p } else { 0.0 });
        revise(|inflated: [f64; N]| update(inflated, 2.0 * steepness * inflated[0]), revs, inflated)[0]
    };
    expect(vec![start.map(descended)], || answer().fit(|theta| steepness * sqr(&theta[0]), &[start], revs))
}

/// Exercise 12a.
pub fn clipped(answer: fn(f64, f64) -> Descent<'static>) -> Verdict {
    for_all(|draw| {
        let (alpha, limit) = (draw.one_of("alpha", &[0.1, 0.01]), draw.one_of("limit", &[1.0, 5.0]));
        descends_by(draw, |[p], g| [p - alpha * g.clamp(-limit, limit)], || answer(alpha, limit))
    })
}

/// Exercise 12b.
pub fn nesterov(answer: fn(f64, f64) -> Descent<'static>) -> Verdict {
    for_all(|draw| {
        let (alpha, mu) = (draw.one_of("alpha", &[0.1, 0.01]), draw.one_of("mu", &[0.5, 0.9]));
        let update =
            |[p, v]: [f64; 2], g: f64| [p + mu * mu * v - (1.0 + mu) * alpha * g, mu * v - alpha * g];
        descends_by(draw, update, || answer(alpha, mu))
    })
}

/// Exercise 12c.
pub fn velocity_bug(answer: fn(f64, f64) -> Descent<'static>) -> Verdict {
    for_all(|draw| {
        let (alpha, mu) = (draw.one_of("alpha", &[0.1, 0.01]), draw.one_of("mu", &[0.5, 0.9]));
        descends_by(draw, |[p, v], g| [p + mu * v - alpha * g, mu * v - alpha * g], || answer(alpha, mu))
    })
}

/// Exercise 13a.
pub fn smoothed(answer: fn(f64, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        let (decay, len) = (draw.one_of("decay", &[0.5, 0.9]), draw.size(1..=6));
        let values = draw.tensor("values", [len]);
        let after = |count| values.slice(..count).iter().fold(0.into(), |r, x| smooth(decay, &r, &x));
        expect((1..=len).map(after).collect(), || answer(decay, &values))
    })
}

/// Exercise 13b.
pub fn adagrad(answer: fn(f64) -> Descent<'static>) -> Verdict {
    for_all(|draw| {
        let alpha = draw.one_of("alpha", &[0.1, 0.4]);
        let update = |[p, r]: [f64; 2], g: f64| [p - alpha * g / ((r + g * g).sqrt() + 1e-8), r + g * g];
        descends_by(draw, update, || answer(alpha))
    })
}

/// Exercise 13c.
pub fn shared_rate(answer: fn(f64, f64) -> Descent<'static>) -> Verdict {
    for_all(|draw| {
        let (alpha, beta) = (draw.one_of("alpha", &[0.1, 0.4]), draw.one_of("beta", &[0.9, 0.5]));
        let (start, revs, steepness) = bowl(draw);
        // The gradient is a multiple of the parameter, so a revision only scales it.
        let first = (2.0 * steepness * &start).sqr().mean(..).item();
        let revision = |(scale, r): (f64, f64)| {
            let r = beta * r + (1.0 - beta) * first * scale * scale;
            (scale * (1.0 - 2.0 * steepness * alpha / (r.sqrt() + 1e-8)), r)
        };
        let expected = vec![revise(revision, revs, (1.0, 0.0)).0 * &start];
        expect(expected, || answer(alpha, beta).fit(|theta| steepness * sqr(&theta[0]), &[start], revs))
    })
}

/// Exercise 14a.
pub fn corrected(answer: fn(&[f64], f64, f64) -> f64) -> Verdict {
    for_all(|draw| {
        let (len, scale) = (draw.size(1..=5), [1.0, 1e-6][draw.size(0..=1)]);
        let slopes = (scale * draw.numbers([len])).to_vec::<f64>();
        let slopes = draw.note("slopes", slopes);
        let (mu, beta) = (draw.one_of("mu", &[0.5, 0.9]), draw.one_of("beta", &[0.75, 0.999]));
        let adam = adamw_gradient_descent(1.0, mu, beta, 0.0);
        let after = |count: usize| {
            slopes[..count].iter().fold(adam.start(&[0.into()]), |at, &g| adam.step(&at, &[g.into()])).theta()
                [0]
            .item()
        };
        expect(after(len - 1) - after(len), || answer(&slopes, mu, beta))
    })
}

/// Exercise 14b.
pub fn adamax(answer: fn(f64, f64, f64) -> Descent<'static>) -> Verdict {
    for_all(|draw| {
        let alpha = draw.one_of("alpha", &[0.1, 0.9]);
        let (mu, beta) = (draw.one_of("mu", &[0.8, 0.5]), draw.one_of("beta", &[0.9, 0.99]));
        let update = |[p, v, u]: [f64; 3], g: f64| {
            let (v, u) = (mu * v + (1.0 - mu) * g, g.abs().max(beta * u));
            [p - alpha * v / (u + 1e-8), v, u]
        };
        descends_by(draw, update, || answer(alpha, mu, beta))
    })
}

/// Exercise 14c.
pub fn warm_up(answer: fn(f64, f64, f64, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        let (alpha, peak) = (draw.one_of("alpha", &[1.0, 0.1]), draw.count("peak", 2..=5));
        let (end, at) = (draw.count("end", peak + 1..=12), draw.count("revision", 0..=14));
        let (done, whole) = if at < peak { (at, peak) } else { (end.saturating_sub(at), end - peak) };
        let expected = Tensor::from(alpha * done as f64 / whole as f64);
        expect(expected, || answer(alpha, peak as f64, end as f64, &(at as f64).into()))
    })
}
