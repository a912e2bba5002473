//! Functions of numbers that are as accurate and as quick when composed.

use crate::api::{Operand, apply, select};
use crate::compile::replayed;
use crate::error::OrPanic;
use crate::ir::Func;
use crate::nn::fused;
use crate::shape::broadcast;
use crate::tensor::Tensor;

impl Tensor {
    /// -1, 0 or 1 for each number, and NaN for NaN. Its gradient is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-3, 0, 0.5].sign(), tensor![-1, 0, 1]);
    /// ```
    #[doc(alias = "signum")]
    #[track_caller]
    pub fn sign(&self) -> Tensor {
        apply(Func::Sign, [&self.detach()]).or_panic()
    }

    /// 1 where its number is NaN, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, f64::NAN].is_nan(), tensor![0, 1]);
    /// ```
    #[doc(alias = "isnan")]
    #[track_caller]
    pub fn is_nan(&self) -> Tensor {
        self.not_equal(self)
    }

    /// 1 where its number is neither infinite nor NaN, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, f64::INFINITY, f64::NAN].is_finite(), tensor![1, 0, 0]);
    /// ```
    #[doc(alias = "isfinite")]
    #[track_caller]
    pub fn is_finite(&self) -> Tensor {
        replayed!([], [self], |[x]| (x * Tensor::from(0_i64)).equal(0)).or_panic()
    }

    /// `log(exp(a) + exp(b))` of each pair, without overflow.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1000].logaddexp(1000), tensor![1000.0 + std::f64::consts::LN_2]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not broadcast.
    #[track_caller]
    pub fn logaddexp(&self, other: impl Operand) -> Tensor {
        let other = other.as_tensor();
        broadcast("logaddexp", [&self.shape()[..], &other.shape()]).or_panic();
        fused!([], [self, &other], |[a, b]| {
            // `maximum` and `abs` would bend at a tie, where this function is smooth.
            let is_first = a.greater(&b);
            let (high, low) = (select(&is_first, &a, &b), select(is_first, &b, &a));
            // Subtracting an infinity from itself would give NaN.
            let are_one_infinity = a.equal(b) * a.abs().equal(f64::INFINITY);
            select(are_one_infinity, 0, low - &high).softplus() + high
        })
    }

    /// Each positive number, and `slope` times each other one. Its derivative at 0 is `slope`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-4, 2].leaky_relu(0.25), tensor![-1, 2]);
    /// ```
    #[track_caller]
    pub fn leaky_relu(&self, slope: f64) -> Tensor {
        fused!([], [self, &slope.into()], |[x, slope]| select(x.greater(0), &x, &x * slope))
    }

    /// Each positive number, and `alpha * (exp(x) - 1)` of each other one. Its derivative at 0 is `alpha`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-1000, 2].elu(1.5), tensor![-1.5, 2]);
    /// ```
    #[track_caller]
    pub fn elu(&self, alpha: f64) -> Tensor {
        fused!([], [self, &alpha.into()], |[x, alpha]| {
            // The branch that is not taken must not overflow, or its gradient would be NaN.
            let is_positive = x.greater(0);
            select(&is_positive, &x, select(&is_positive, 0, &x).expm1() * alpha)
        })
    }
}
