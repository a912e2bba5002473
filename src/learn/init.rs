//! Where theta starts.

use crate::op::DType;
use crate::ops::Key;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// The shape of one member of theta, and how [`init_theta`] fills it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    shape: Shape,
    start: Start,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    Constant(f64),
    Normal { deviation: f64 },
}

impl Parameter {
    /// The book's rule: zeros up to rank 1. Otherwise normal with variance 2 / fan-in,
    /// which is the product of all lengths but the first.
    #[doc(alias("kaiming_normal", "he_normal"))]
    pub fn new(shape: impl AsRef<[usize]>) -> Parameter {
        match shape.as_ref() {
            [] | [_] => Parameter::constant(shape, 0.0),
            [_, inputs @ ..] => {
                let fan_in: f64 = inputs.iter().map(|&len| len as f64).product();
                Parameter::normal(shape, (2.0 / fan_in).sqrt())
            }
        }
    }

    /// One number throughout.
    pub fn constant(shape: impl AsRef<[usize]>, number: f64) -> Parameter {
        Parameter { shape: Shape::of(shape.as_ref()), start: Start::Constant(number) }
    }

    /// Normal numbers with mean 0 and this standard deviation.
    pub fn normal(shape: impl AsRef<[usize]>, deviation: f64) -> Parameter {
        Parameter { shape: Shape::of(shape.as_ref()), start: Start::Normal { deviation } }
    }

    /// Its shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }
}

/// A starting theta for a block's [`shapes`](crate::Block::shapes), as `F64`.
#[doc(alias = "init-theta")]
#[track_caller]
pub fn init_theta(shapes: &[Parameter], key: &Key) -> Vec<Tensor> {
    let mut theta = Vec::with_capacity(shapes.len());
    for (index, Parameter { shape, start }) in shapes.iter().enumerate() {
        theta.push(match *start {
            Start::Constant(number) => Tensor::full(shape, number),
            Start::Normal { deviation } => deviation * key.at(index).normal(shape),
        });
    }
    theta
}

/// Each member of `theta`, [`cast`](Tensor::cast) to one element type. Training keeps it.
pub fn cast_theta(theta: &[Tensor], dtype: DType) -> Vec<Tensor> {
    theta.iter().map(|parameter| parameter.cast(dtype)).collect()
}
