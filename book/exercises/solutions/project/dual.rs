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
        let entries = self.0.borrow();
        let mut sigma = vec![0.0; entries.len()];
        if let Some((_, place)) = result.origin {
            sigma[place] = 1.0;
        }
        for (place, inputs) in entries.iter().enumerate().rev() {
            for &(input, slope) in inputs {
                sigma[input] += sigma[place] * slope;
            }
        }
        sigma
    }
}

/// The result of an operation, from each input and the slope by it. If every input is a constant,
/// so is the result. Otherwise it goes on their tape.
fn derived<'t>(real: f64, inputs: &[(Dual<'t>, f64)]) -> Dual<'t> {
    let (mut found, mut noted) = (None, Vec::new());
    for &(input, slope) in inputs {
        if let Some((tape, place)) = input.origin {
            found = Some(tape);
            noted.push((place, slope));
        }
    }
    match found {
        Some(tape) => tape.note(real, noted),
        None => Dual::constant(real),
    }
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
        derived(self.real - b.real, &[(self, 1.0), (b, -1.0)])
    }
}

impl Mul for Dual<'_> {
    type Output = Self;
    fn mul(self, b: Self) -> Self {
        derived(self.real * b.real, &[(self, b.real), (b, self.real)])
    }
}

impl Div for Dual<'_> {
    type Output = Self;
    fn div(self, b: Self) -> Self {
        derived(self.real / b.real, &[(self, 1.0 / b.real), (b, -self.real / (b.real * b.real))])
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
        derived(self.real.exp(), &[(self, self.real.exp())])
    }

    fn log(self) -> Self {
        derived(self.real.ln(), &[(self, 1.0 / self.real)])
    }
}
