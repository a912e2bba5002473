//! Chapters 31 to 33: flat buffers, `compile` and the GPU.

use little_tensor::prelude::*;

use super::{Binary, Unary};
use crate::attempt::expect;
use crate::property::{Verdict, for_all};

/// Exercise 31a.
pub fn strides(answer: fn(&[usize]) -> Vec<usize>) -> Verdict {
    for_all(|draw| {
        let shape: Vec<usize> = (0..draw.size(0..=4)).map(|_| draw.size(2..=5)).collect();
        let shape = draw.note("shape", shape);
        let places = Tensor::arange(0, shape.iter().product(), 1).reshape(&shape);
        let one_step = |axis| places.take(axis, [1]).min(..).item() as usize;
        expect((0..shape.len()).map(one_step).collect(), || answer(&shape))
    })
}

/// Exercise 31b.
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

/// Exercise 31c.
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

/// Exercise 32a.
pub fn huber(answer: Unary) -> Verdict {
    for_all(|draw| {
        let shape = draw.shape(0..=2, &[]);
        let t = draw.numbers(shape) / 2;
        let t = draw.note("t", t);
        let expected = t.map(|x| if x.abs() <= 2.0 { x * x / 2.0 } else { 2.0 * x.abs() - 2.0 });
        expect(expected, || compile1(answer)(&t))
    })
}

/// Exercise 32b.
pub fn compile_bug(answer: Unary) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 1..=3, &[]);
        let lengths = t.sqr().sum(keep(-1)).sqrt();
        expect(select(lengths.greater(5), 5 * &t / &lengths, &t), || compile1(answer)(&t))
    })
}

/// Exercise 32c.
pub fn nearest(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [n, k, d] = draw.lens();
        let (points, centres) = (draw.tensor("points", [n, d]), draw.tensor("centres", [k, d]));
        expect((points.unsqueeze(1) - &centres).sqr().sum(-1).min(-1), || compile2(answer)(&points, &centres))
    })
}

/// Exercise 33a.
pub fn transposer(answer: fn(&[f64], [usize; 2], usize) -> f64) -> Verdict {
    for_all(|draw| {
        let shape = draw.lens();
        let matrix = draw.tensor("the matrix", shape);
        let launched = || (0..matrix.size()).map(|thread| answer(&matrix.to_vec(), shape, thread)).collect();
        expect(matrix.t().to_vec::<f64>(), launched).about("from all the threads")
    })
}

/// Exercise 33b.
pub fn round(answer: fn(&[f64], usize) -> f64) -> Verdict {
    for_all(|draw| {
        let len = draw.size(1..=9);
        let numbers = draw.tensor("numbers", [len]).to_vec::<f64>();
        let launched = || (0..len.div_ceil(2)).map(|thread| answer(&numbers, thread)).collect();
        expect::<Vec<f64>>(numbers.chunks(2).map(|pair| pair.iter().sum()).collect(), launched)
            .about("from all the threads")
    })
}

/// Exercise 33c.
pub fn running_total(answer: fn(&[f64], usize, usize) -> f64) -> Verdict {
    for_all(|draw| {
        let len = draw.size(2..=11);
        let numbers = draw.tensor("numbers", [len]);
        let reaches = (0..).map(|round| 1 << round).take_while(|&reach| reach < len);
        let launch =
            |numbers: Vec<f64>, reach| (0..len).map(|thread| answer(&numbers, reach, thread)).collect();
        expect(numbers.cumsum(0).to_vec(), || reaches.fold(numbers.to_vec(), launch))
            .about("after the last round")
    })
}
