//! Chapters 5 to 7: reductions, views and products.

use little_tensor::prelude::*;

use super::{Binary, Unary};
use crate::attempt::expect;
use crate::property::{Verdict, for_all};

/// Exercise 5a.
pub fn product(answer: Unary) -> Verdict {
    for_all(|draw| {
        let [len] = draw.lens();
        let t = draw.cells("t", 0..=3, &[len]);
        let products = t.to_vec::<f64>().chunks(len).map(|row| row.iter().product::<f64>()).collect();
        expect(Tensor::from_vec(&t.shape()[..t.rank() - 1], products), || answer(&t))
    })
}

/// Exercise 5b.
pub fn brightness(answer: Unary) -> Verdict {
    for_all(|draw| {
        let photos = draw.cells("photos", 4..=4, &[]);
        expect(tmap(|colour| colour.mean(..), &photos.transpose(0, 1)), || answer(&photos))
    })
}

/// Exercise 5c.
pub fn above_average(answer: Unary) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 1..=3, &[]);
        let count = |row: &Tensor| row.iter().filter(|x| x * row.tlen() > row.sum(..)).count().into();
        expect(ext1(count, 1)(&t), || answer(&t))
    })
}

/// Exercise 6a.
pub fn quarter_turn(answer: Unary) -> Verdict {
    for_all(|draw| {
        let [rows, columns] = draw.lens();
        let t = draw.cells("t", 0..=2, &[rows, columns]);
        expect(t.t().take(-1, (0..rows).rev().collect::<Vec<_>>()), || answer(&t))
    })
}

/// Exercise 6b.
pub fn changes(answer: Unary) -> Verdict {
    for_all(|draw| {
        let (len, day) = (draw.size(2..=6), draw.shape(0..=1, &[]));
        let days = draw.tensor("days", [&[len], &day[..]].concat());
        expect((1..len).map(|i| days.tref(i) - days.tref(i - 1)).collect(), || answer(&days))
    })
}

/// Exercise 6c.
pub fn tiles(answer: fn(&Tensor, usize) -> Tensor) -> Verdict {
    for_all(|draw| {
        let (side, down, across) = (draw.count("side", 1..=3), draw.size(1..=3), draw.size(1..=3));
        let picture = draw.tensor("picture", [down * side, across * side]);
        let pixel = |at: &[usize]| picture.tref(at[0] * side + at[2]).tref(at[1] * side + at[3]).item();
        expect(Tensor::from_fn([down, across, side, side], pixel), || answer(&picture, side))
    })
}

/// Exercise 7a.
pub fn grades(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [tests] = draw.lens();
        let weights = draw.numbers([tests]).abs().maximum(1);
        let (weights, marks) = (draw.note("weights", weights), draw.cells("marks", 0..=1, &[tests]));
        expect((&marks * &weights / weights.sum(..)).sum(-1), || answer(&weights, &marks))
    })
}

/// Exercise 7b.
pub fn matmul(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [m, k, n] = draw.lens();
        let (a, b) = (draw.tensor("a", [m, k]), draw.tensor("b", [k, n]));
        expect(a.matmul(&b), || answer(&a, &b))
    })
}

/// Exercise 7c.
pub fn thermometer(answer: Unary) -> Verdict {
    for_all(|draw| {
        let [readings] = draw.lens();
        let fahrenheit = 32 + 9 * draw.numbers([readings, 1]);
        let fahrenheit = draw.note("fahrenheit", fahrenheit);
        let celsius = (&fahrenheit - 32) / 1.8;
        expect(concat(&celsius, &(&celsius + 273.15)), || answer(&fahrenheit))
    })
}
