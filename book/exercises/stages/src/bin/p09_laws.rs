//! Checks `project/src/laws.rs`.

use std::collections::BTreeSet;

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_cases, require};
use tiny::flat::{Flat, add_bias, dot_2_1};
use tiny::key::Key;
use tiny::laws;

type Fast = fn(&Flat, &Flat) -> Flat;

const DOT_IMPOSTORS: [(&str, Fast); 6] = [
    ("takes every matrix to be square", |w, t| Flat { shape: t.shape.clone(), ..dot_2_1(w, t) }),
    ("merges the outer axes of t", |w, t| match dot_2_1(w, t) {
        Flat { shape, numbers } if shape.len() > 2 => {
            Flat { shape: vec![numbers.len() / w.shape[0], w.shape[0]], numbers }
        }
        result => result,
    }),
    ("makes a matrix of a lone vector", |w, t| match dot_2_1(w, t) {
        Flat { shape, numbers } if shape.len() == 1 => Flat { shape: vec![1, shape[0]], numbers },
        result => result,
    }),
    ("reads only the first four inputs", |w, t| {
        dot_2_1(w, &changed(t, |k, x| if k % w.shape[1] < 4 { x } else { 0.0 }))
    }),
    ("loses the signs of the weights", |w, t| dot_2_1(&changed(w, |_, x| x.abs()), t)),
    ("repeats the first row of t", |w, t| dot_2_1(w, &changed(t, |k, _| t.numbers[k % w.shape[1]]))),
];

const BIAS_IMPOSTORS: [(&str, Fast); 3] = [
    ("adds only to the first row", |t, bias| changed(t, |k, x| x + bias.numbers.get(k).unwrap_or(&0.0))),
    ("adds the bias backwards", |t, bias| {
        changed(t, |k, x| x + bias.numbers[bias.shape[0] - 1 - k % bias.shape[0]])
    }),
    ("adds down the columns of a square matrix", |t, bias| match t.shape[..] {
        [rows, columns] if rows == columns => changed(t, |k, x| x + bias.numbers[k / columns]),
        _ => add_bias(t, bias),
    }),
];

/// `f` of each position and its number.
fn changed(t: &Flat, f: impl Fn(usize, f64) -> f64) -> Flat {
    Flat { shape: t.shape.clone(), numbers: t.numbers.iter().enumerate().map(|(k, &x)| f(k, x)).collect() }
}

fn keys() -> impl Iterator<Item = Key> {
    (0..300).map(Key::new)
}

fn inputs(draw: &mut Draw) -> Attempt {
    let shape = draw.shape(0..=2, &[]);
    let (shape, last) = (draw.note("shape", shape), draw.count("last", 1..=9));
    let numbers = || -> BTreeSet<String> {
        keys().flat_map(|key| laws::random(&shape, key).numbers()).map(|x| (x + 0.0).to_string()).collect()
    };
    let wanted: BTreeSet<String> = (-5..=5).map(|x| x.to_string()).collect();
    let shapes = || {
        let shapes: Vec<_> = keys().map(|key| laws::shape_ending(last, key)).collect();
        if let Some(shape) = shapes.iter().find(|shape| shape.last() != Some(&last)) {
            return Some(format!("the shape {shape:?}"));
        }
        let ranks: BTreeSet<_> = shapes.iter().map(Vec::len).collect();
        let lens: BTreeSet<_> = shapes.iter().flat_map(|shape| shape[..shape.len() - 1].to_vec()).collect();
        (ranks != (1..=3).collect() || lens != (1..=6).collect())
            .then(|| format!("ranks {ranks:?}, and outer lengths {lens:?}"))
    };
    expect(shape.clone(), || laws::random(&shape, Key::new(0)).shape()).about("the shape of random(shape, key)")
        .and(|| require("random to give each whole number from -5 to 5, and no other", || (numbers() != wanted).then(|| format!("{:?}", numbers()))))
        .and(|| require("shape_ending(last, key) to end in last, with each rank from 1 to 3 and each outer length from 1 to 6", shapes))
}

fn tells_apart(
    name: &'static str,
    law: fn(Fast, Key) -> bool,
    honest: Fast,
    impostors: &[(&str, Fast)],
) -> Verdict {
    let holds_of = |fast: Fast| keys().all(|key| law(fast, key));
    for_cases(1, |draw| {
        draw.note("law", name);
        let honest = require("true for your own fast path", || {
            (!holds_of(honest)).then(|| "false for some key".into())
        });
        impostors.iter().fold(honest, |so_far, (deed, fast)| {
            so_far.and(|| {
                require(format!("false for some key, given an impostor that {deed}"), || {
                    holds_of(*fast).then(|| "true for every key".into())
                })
            })
        })
    })
}

pub fn main() -> Verdict {
    for_cases(5, inputs)
        .and(|| tells_apart("dot_law", laws::dot_law, dot_2_1, &DOT_IMPOSTORS))
        .and(|| tells_apart("bias_law", laws::bias_law, add_bias, &BIAS_IMPOSTORS))
}
