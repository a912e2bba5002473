//! Random inputs that stay valid while they shrink.
//!
//! A check builds its inputs from a list of choices, and quickcheck shrinks the list. Whatever the choices are,
//! the check ties its shapes together in the same way, so a matrix never shrinks away from its vector.

use std::ops::RangeInclusive;

use little_tensor::prelude::*;
use quickcheck::{Arbitrary, Gen};

use crate::value::Value;

/// More than a check usually takes. Choices past the end count as 0.
const SIZES: usize = 16;
const NUMBERS: usize = 256;

/// The choices behind one case. The smaller they are, the simpler the inputs.
#[derive(Clone, Debug)]
pub(crate) struct Choices {
    sizes: Vec<u8>,
    numbers: Vec<u8>,
}

impl Choices {
    /// Small shapes matter most, and then plain numbers.
    pub fn is_simpler_than(&self, other: &Choices) -> bool {
        let total = |list: &[u8]| list.iter().map(|&choice| usize::from(choice)).sum::<usize>();
        (total(&self.sizes), total(&self.numbers)) < (total(&other.sizes), total(&other.numbers))
    }
}

impl Arbitrary for Choices {
    fn arbitrary(g: &mut Gen) -> Choices {
        let mut bytes = |count| (0..count).map(|_| u8::arbitrary(g)).collect();
        Choices { sizes: bytes(SIZES), numbers: bytes(NUMBERS) }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Choices>> {
        let smaller = (self.sizes.clone(), self.numbers.clone()).shrink();
        Box::new(smaller.map(|(sizes, numbers)| Choices { sizes, numbers }))
    }
}

/// Turns choices into inputs, and notes the named ones for the report.
pub struct Draw<'a> {
    offered: &'a Choices,
    /// Only the choices that were used, so that none is shrunk in vain.
    pub(crate) taken: Choices,
    pub(crate) inputs: Vec<(&'static str, String)>,
}

impl<'a> Draw<'a> {
    pub(crate) fn new(offered: &'a Choices) -> Draw<'a> {
        Draw { offered, taken: Choices { sizes: Vec::new(), numbers: Vec::new() }, inputs: Vec::new() }
    }

    /// Shows `value` in the report.
    pub fn note<V: Value>(&mut self, name: &'static str, value: V) -> V {
        self.inputs.push((name, value.show()));
        value
    }

    /// A whole number that shrinks to the start of `range`.
    pub fn size(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + take(&self.offered.sizes, &mut self.taken.sizes, range.clone().count())
    }

    /// A [`size`](Draw::size) that the report shows.
    pub fn count(&mut self, name: &'static str, range: RangeInclusive<usize>) -> usize {
        let count = self.size(range);
        self.note(name, count)
    }

    /// A length for each of `N` axes.
    pub fn lens<const N: usize>(&mut self) -> [usize; N] {
        [(); N].map(|()| self.size(1..=4))
    }

    /// Some outer axes, followed by `cell`.
    pub fn shape(&mut self, outer: RangeInclusive<usize>, cell: &[usize]) -> Vec<usize> {
        (0..self.size(outer)).map(|_| self.size(1..=3)).chain(cell.iter().copied()).collect()
    }

    /// Whole numbers from -6 to 9. They shrink to 1, 2, 3, …, which are easier to follow than zeros.
    pub fn numbers(&mut self, shape: impl AsRef<[usize]>) -> Tensor {
        Tensor::from_fn(shape, |_| {
            let counted = self.taken.numbers.len() % 9 + 1;
            match take(&self.offered.numbers, &mut self.taken.numbers, 14) {
                0 => counted as f64,
                choice => 7.0 - choice as f64,
            }
        })
    }

    /// [`numbers`](Draw::numbers) that the report shows.
    pub fn tensor(&mut self, name: &'static str, shape: impl AsRef<[usize]>) -> Tensor {
        let t = self.numbers(shape);
        self.note(name, t)
    }

    /// Cells of shape `cell`, under as many outer axes as `outer` allows.
    pub fn cells(&mut self, name: &'static str, outer: RangeInclusive<usize>, cell: &[usize]) -> Tensor {
        let shape = self.shape(outer, cell);
        self.tensor(name, shape)
    }

    /// A parameter of each shape.
    pub fn theta(&mut self, shapes: &[&[usize]]) -> Vec<Tensor> {
        let theta = shapes.iter().map(|shape| self.numbers(shape)).collect();
        self.note("theta", theta)
    }

    /// It shrinks to the first option.
    pub fn one_of(&mut self, name: &'static str, options: &[f64]) -> f64 {
        let option = options[self.size(0..=options.len() - 1)];
        self.note(name, option)
    }

    /// An input and a theta for up to four layers, and what they give if all but the last are rectified.
    pub fn network(&mut self) -> (Tensor, Vec<Tensor>, Tensor) {
        let widths = self.shape(2..=5, &[]);
        let t = self.cells("t", 0..=1, &widths[..1]);
        let layers =
            widths.windows(2).flat_map(|pair| [self.numbers([pair[1], pair[0]]), self.numbers([pair[1]])]);
        let theta: Vec<Tensor> = layers.collect();
        let (theta, hidden) = (self.note("theta", theta), widths.len() - 2);
        let result = linear(&k_relu(hidden)(&t, &theta), &theta[2 * hidden..]);
        (t, theta, result)
    }

    /// Rows of scores, some so far apart that `exp` overflows, and a one-hot row for each.
    pub fn scores_and_classes(&mut self) -> (Tensor, Tensor) {
        let (classes, scale) = (self.size(2..=4), [1, 1000][self.size(0..=1)]);
        let shape = self.shape(0..=2, &[classes]);
        let (scores, labels) = (scale * self.numbers(&shape), argmax(&self.numbers(&shape)));
        (self.note("scores", scores), self.note("ys", Tensor::one_hot(labels, classes)))
    }

    /// Whole numbers that are all below `count`.
    pub fn below(&mut self, len: usize, count: usize) -> Vec<usize> {
        self.numbers([len]).iter().map(|x| x.item().rem_euclid(count as f64) as usize).collect()
    }

    /// One of a hundred keys.
    pub fn key(&mut self) -> Key {
        let seed = self.size(0..=99);
        self.note("key", format!("Key::new({seed})"));
        Key::new(seed as u64)
    }
}

/// The next choice, as one of `options` many.
fn take(offered: &[u8], taken: &mut Vec<u8>, options: usize) -> usize {
    let choice = usize::from(offered.get(taken.len()).copied().unwrap_or(0)) % options;
    taken.push(choice as u8);
    choice
}
