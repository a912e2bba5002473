//! What a tensor's numbers must be able to do. An `f64` can, and in stage 4 so will a dual.

use std::ops::{Add, Div, Mul, Sub};

pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// A number that depends on no parameter.
    fn constant(real: f64) -> Self;

    /// Its plain value, for comparing.
    fn real(self) -> f64;

    fn exp(self) -> Self;

    fn log(self) -> Self;
}

impl Number for f64 {
    fn constant(real: f64) -> f64 {
        real
    }

    fn real(self) -> f64 {
        self
    }

    fn exp(self) -> f64 {
        f64::exp(self)
    }

    fn log(self) -> f64 {
        self.ln()
    }
}
