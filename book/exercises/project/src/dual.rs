//! Stage 4: a number that notes on a tape how it was made.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use super::number::Number;

/// For each value, the place of each of its inputs, with its slope by that input.
#[derive(Default)]
pub struct Tape(RefCell<Vec<Vec<(usize, f64)>>>);

#[derive(Clone, Copy)]
pub struct Dual<'t> {
    pub real: f64,
    /// Its tape, and its place there. A constant has none.
    pub origin: Option<(&'t Tape, usize)>,
}

impl Tape {
    /// A new value at the end of the tape. A parameter has no inputs.
    pub fn note(&self, real: f64, inputs: Vec<(usize, f64)>) -> Dual<'_> {
        self.0.borrow_mut().push(inputs);
        Dual { real, origin: Some((self, self.0.borrow().len() - 1)) }
    }

    /// The slope of `result` by the value at each place. For a constant, they are all 0.
    pub fn slopes(&self, result: Dual) -> Vec<f64> {
        todo!()
    }
}

/// The result of an operation, from each input and the slope by it. If every input is a constant,
/// so is the result. Otherwise it goes on their tape.
fn derived<'t>(real: f64, inputs: &[(Dual<'t>, f64)]) -> Dual<'t> {
    todo!()
}

impl Add for Dual<'_> {
    type Output = Self;
    fn add(self, b: Self) -> Self {
        derived(self.real + b.real, &[(self, 1.0), (b, 1.0)])
    }
}

impl Sub for Dual<'_> {
    type Output = Self;
    fn sub(self, b: Self) -> Self {
        todo!()
    }
}

impl Mul for Dual<'_> {
    type Output = Self;
    fn mul(self, b: Self) -> Self {
        todo!()
    }
}

impl Div for Dual<'_> {
    type Output = Self;
    fn div(self, b: Self) -> Self {
        todo!()
    }
}

impl Number for Dual<'_> {
    fn constant(real: f64) -> Self {
        Dual { real, origin: None }
    }

    fn real(self) -> f64 {
        self.real
    }

    fn exp(self) -> Self {
        todo!()
    }

    fn log(self) -> Self {
        todo!()
    }
}
