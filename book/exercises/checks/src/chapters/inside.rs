//! Chapters 17 to 19: gradients, flat buffers and `compile`.

use little_tensor::prelude::*;

use super::{Binary, Unary};
use crate::attempt::expect;
use crate::property::{Verdict, for_all};

type Links = Vec<(usize, f64)>;

/// Exercise 17a.
pub fn quotient(answer: fn(f64, f64, f64) -> [f64; 2]) -> Verdict {
    for_all(|draw| {
        let (a, b) = (draw.tensor("a", []), draw.numbers([]).map(|b| if b == 0.0 { 0.5 } else { b }));
        let (b, z) = (draw.note("b", b), draw.tensor("z", []));
        let shares = gradient_of(|theta| &z * (&theta[0] / &theta[1]), &[a.clone(), b.clone()]);
        expect(shares.iter().map(Tensor::item).collect(), || answer(a.item(), b.item(), z.item()).to_vec())
    })
}

/// Exercise 17b.
pub fn backwards(answer: fn(&[Links]) -> Vec<f64>) -> Verdict {
    for_all(|draw| {
        let mut tape = vec![Links::new()];
        for place in 1..draw.size(2..=5) {
            tape.push(
                (0..draw.size(0..=2)).map(|_| (draw.size(0..=place - 1), draw.numbers([]).item())).collect(),
            );
        }
        draw.note("tape", format!("{tape:?}"));
        // Each value is the sum of its links, plus a nudge whose gradient is the slope by that value.
        let replay = |nudges: &[Tensor]| {
            let mut values: Vec<Tensor> = Vec::new();
            for (links, nudge) in tape.iter().zip(nudges) {
                values.push(links.iter().fold(nudge.clone(), |sum, &(at, slope)| sum + slope * &values[at]));
            }
            values.remove(tape.len() - 1)
        };
        let slopes = gradient_of(replay, &vec![Tensor::from(0); tape.len()]);
        expect(slopes.iter().map(Tensor::item).collect(), || answer(&tape))
    })
}

/// Exercise 17c.
pub fn softsign(answer: Unary) -> Verdict {
    for_all(|draw| {
        let known: Unary = |t| t / (1 + abs(t));
        let t = draw.cells("t", 0..=2, &[]);
        let slopes = |f: Unary| gradient_of(|theta| 3 * f(&theta[0]), std::slice::from_ref(&t)).remove(0);
        expect(known(&t), || answer(&t))
            .and(|| expect(slopes(known), || slopes(answer)).about("the gradient of 3 * softsign(t)"))
    })
}

/// Exercise 17d.
pub fn newton(answer: fn(Curve, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        let a = draw.size(1..=5);
        draw.note("f", format!("|x| x.pow(4) + {a} * sqr(x)"));
        let x = draw.tensor("x", []);
        let expected = &x - (4 * x.pow(3) + &x * 2 * a) / (12 * sqr(&x) + 2 * a);
        expect(expected, || answer(&|x| x.pow(4) + sqr(x) * a, &x))
    })
}

type Curve<'a> = &'a dyn Fn(&Tensor) -> Tensor;

/// Exercise 18a.
pub fn strides(answer: fn(&[usize]) -> Vec<usize>) -> Verdict {
    for_all(|draw| {
        let shape: Vec<usize> = (0..draw.size(0..=4)).map(|_| draw.size(2..=5)).collect();
        let shape = draw.note("shape", shape);
        let places = Tensor::arange(0, shape.iter().product(), 1).reshape(&shape);
        let one_step = |axis| places.take(axis, [1]).min(..).item() as usize;
        expect((0..shape.len()).map(one_step).collect(), || answer(&shape))
    })
}

/// Exercise 18b.
pub fn view(answer: fn(&[f64], usize, &[usize], &[usize]) -> Tensor) -> Verdict {
    for_all(|draw| {
        let shape = draw.shape(0..=3, &[]);
        let strides: Vec<usize> = shape.iter().map(|_| draw.size(0..=4)).collect();
        let (offset, shape, strides) =
            (draw.count("offset", 0..=3), draw.note("shape", shape), draw.note("strides", strides));
        let place =
            |at: &[usize]| offset + at.iter().zip(&strides).map(|(i, stride)| i * stride).sum::<usize>();
        let last: Vec<usize> = shape.iter().map(|len| len - 1).collect();
        let buffer = draw.numbers([place(&last) + 1]).to_vec::<f64>();
        let buffer = draw.note("buffer", buffer);
        expect(Tensor::from_fn(&shape, |at| buffer[place(at)]), || answer(&buffer, offset, &shape, &strides))
    })
}

/// Exercise 18c.
pub fn stretch(answer: Stretch) -> Verdict {
    for_all(|draw| {
        let shape = draw.shape(0..=3, &[]);
        let strides: Vec<usize> = shape.iter().map(|_| draw.size(1..=6)).collect();
        let longer: Vec<usize> = shape.iter().map(|&len| if len == 1 { 4 } else { len }).collect();
        let wanted = [vec![2; draw.size(0..=2)], longer].concat();
        let (shape, strides, wanted) =
            (draw.note("shape", shape), draw.note("strides", strides), draw.note("wanted", wanted));
        let place = |at: &[usize]| at.iter().zip(&strides).map(|(i, stride)| i * stride).sum::<usize>();
        let places = Tensor::from_fn(&shape, place).broadcast_to(&wanted);
        let one_step = |axis| places.take(axis, [1]).min(..).item() as usize;
        expect((0..wanted.len()).map(one_step).collect(), || answer(&shape, &strides, &wanted))
    })
}

type Stretch = fn(&[usize], &[usize], &[usize]) -> Vec<usize>;

/// Exercise 19a.
pub fn huber(answer: Unary) -> Verdict {
    for_all(|draw| {
        let shape = draw.shape(0..=2, &[]);
        let t = draw.numbers(shape) / 2;
        let t = draw.note("t", t);
        let expected = t.map(|x| if x.abs() <= 2.0 { x * x / 2.0 } else { 2.0 * x.abs() - 2.0 });
        expect(expected, || compile1(answer)(&t))
    })
}

/// Exercise 19b.
pub fn compile_bug(answer: Unary) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 1..=3, &[]);
        let lengths = t.sqr().sum(keep(-1)).sqrt();
        expect(select(lengths.greater(5), 5 * &t / &lengths, &t), || compile1(answer)(&t))
    })
}

/// Exercise 19c.
pub fn nearest(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [n, k, d] = draw.lens();
        let (points, centres) = (draw.tensor("points", [n, d]), draw.tensor("centres", [k, d]));
        expect((points.unsqueeze(1) - &centres).sqr().sum(-1).min(-1), || compile2(answer)(&points, &centres))
    })
}
