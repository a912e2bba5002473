//! Where theta starts.

use crate::api::Key;
use crate::ir::DType;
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
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Parameter::new([3]), Parameter::constant([3], 0.0));
    /// assert_eq!(Parameter::new([3, 8]), Parameter::normal([3, 8], 0.5));
    /// ```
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
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(init_theta(&[Parameter::constant([2], 1.0)], &Key::new(1)), [tensor![1, 1]]);
    /// ```
    pub fn constant(shape: impl AsRef<[usize]>, number: f64) -> Parameter {
        Parameter { shape: Shape::of(shape.as_ref()), start: Start::Constant(number) }
    }

    /// Normal numbers with mean 0 and this standard deviation.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let theta = init_theta(&[Parameter::normal([100, 100], 0.02)], &Key::new(1));
    /// assert_close!(theta[0].std(.., 0), 0.02, 1e-3);
    /// ```
    pub fn normal(shape: impl AsRef<[usize]>, deviation: f64) -> Parameter {
        Parameter { shape: Shape::of(shape.as_ref()), start: Start::Normal { deviation } }
    }

    /// Its shape.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(*Parameter::new([8, 4]).shape(), [8, 4]);
    /// ```
    pub fn shape(&self) -> &Shape {
        &self.shape
    }
}

/// A starting theta for a block's [`shapes`](crate::Block::shapes), as `F64`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = init_theta(dense_block(4, 2).shapes(), &Key::new(1));
/// assert_eq!(theta[0].shape(), [2, 4]);
/// assert_eq!(theta[1], tensor![0, 0]);
/// ```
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
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = cast_theta(&init_theta(dense_block(4, 2).shapes(), &Key::new(1)), DType::F32);
/// assert!(theta.iter().all(|parameter| parameter.dtype() == DType::F32));
/// ```
pub fn cast_theta(theta: &[Tensor], dtype: DType) -> Vec<Tensor> {
    theta.iter().map(|parameter| parameter.cast(dtype)).collect()
}
