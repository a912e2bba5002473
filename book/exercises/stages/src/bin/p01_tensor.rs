//! Checks `project/src/tensor.rs`.

use checks::Verdict;
use checks::kit::{expect, for_all};
use stages::{from_tiny, to_tiny};
use tiny::tensor::Tensor as Tiny;

pub fn main() -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 0..=4, &[]);
        let (tiny, shape, numbers) = (to_tiny(&t), t.shape().to_vec(), t.to_vec::<f64>());
        let built = || from_tiny(&Tiny::from_numbers(&shape, &numbers));
        expect(t.rank(), || tiny.rank())
            .about("t.rank()")
            .and(|| expect(shape.clone(), || tiny.shape()).about("t.shape()"))
            .and(|| expect(numbers.clone(), || tiny.numbers()).about("t.numbers()"))
            .and(|| expect(t.clone(), built).about("from_numbers, given the shape and numbers of t"))
            .and(|| expect(10 * &t, || from_tiny(&tiny.map(|x| 10.0 * x))).about("t.map(|x| 10.0 * x)"))
    })
}
