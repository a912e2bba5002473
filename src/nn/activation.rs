//! Relatives of `rectify`.

use std::f64::consts::FRAC_2_PI;

use super::fused;
use crate::api::{Operand, apply};
use crate::error::OrPanic;
use crate::ir::{DType, Func};
use crate::shape::broadcast;
use crate::tensor::Tensor;

impl Tensor {
    /// `x/2 * (1 + erf(x / sqrt(2)))` of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1, 0, 1].gelu(), tensor![-0.158655, 0, 0.841345], 1e-6);
    /// ```
    #[track_caller]
    pub fn gelu(&self) -> Tensor {
        fused!([], [self], |[x]| &x * apply(Func::NormalCdf, [&x]).or_panic())
    }

    /// The tanh form of [`gelu`](Tensor::gelu): `x/2 * (1 + tanh(sqrt(2/π) * (x + 0.044715 x³)))`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1, 0, 1].gelu_tanh(), tensor![-0.158808, 0, 0.841192], 1e-6);
    /// ```
    #[track_caller]
    pub fn gelu_tanh(&self) -> Tensor {
        // (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
        let scale = 2.0 * FRAC_2_PI.sqrt();
        fused!([], [self], |[x]| &x * (&x * (x.sqr() * (0.044715 * scale) + scale)).sigmoid())
    }

    /// `x * sigmoid(x)` of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1, 0, 1].silu(), tensor![-0.268941, 0, 0.731059], 1e-6);
    /// ```
    #[doc(alias = "swish")]
    #[track_caller]
    pub fn silu(&self) -> Tensor {
        fused!([], [self], |[x]| &x * x.sigmoid())
    }

    /// Each number, moved into the range from `min` to `max`. NaN stays NaN.
    /// For one bound only, use [`maximum`](Tensor::maximum) or [`minimum`](Tensor::minimum).
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-5, 0.5, 5].clamp(0, 1), tensor![0, 0.5, 1]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not broadcast.
    #[doc(alias = "clip")]
    #[track_caller]
    pub fn clamp(&self, min: impl Operand, max: impl Operand) -> Tensor {
        let (min, max) = (min.as_tensor(), max.as_tensor());
        let args = [self, &*min, &*max];
        let shapes = args.map(Tensor::shape);
        broadcast("clamp", shapes.iter().map(|shape| &shape[..]).filter(|shape| !shape.is_empty()))
            .or_panic();
        if self.is_scalar() || self.dtype() == DType::I64 {
            return self.maximum(args[1]).minimum(args[2]);
        }
        fused!([], args, |[x, min, max]| x.maximum(min).minimum(max))
    }
}
