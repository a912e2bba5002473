//! Reductions that take more than one pass.

use super::fused;
use super::spread::{Spread, all_units};
use crate::api::select;
use crate::error::OrPanic;
use crate::ir::{DType, Fold};
use crate::shape::{Axes, AxisSet};
use crate::tensor::Tensor;

impl Tensor {
    /// The variance along `axes`: the sum of squared distances from the mean, over `max(n - ddof, 0)`.
    ///
    /// `ddof` is 0 for NumPy's default, and 1 for PyTorch's.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1, 3].var(.., 0), 1);
    /// assert_close!(tensor![1, 3].var(.., 1), 2);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[doc(alias = "variance")]
    #[track_caller]
    pub fn var(&self, axes: impl Axes, ddof: usize) -> Tensor {
        let (keep, axes) = (axes.kept(), AxisSet::resolve("var", &axes, &self.shape()).or_panic());
        fused!([axes.0, keep.into(), ddof as u64], [self], |[x]| {
            // The squares need only keep their sum from overflowing, and a gradient is scaled by the unit twice.
            let (spread, shape) = (Spread::of(&x, axes, 1.0..=1e12), x.shape());
            spread
                .variance(axes.count_in(&shape).saturating_sub(ddof))
                .with_shape(axes.reduce(&shape, keep))
                .or_panic()
        })
    }

    /// The square root of [`var`](Tensor::var), also where that is too large or too small for its type.
    /// On equal numbers its gradient is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[1, 10], [5, 30]].std(0, 0), tensor![2, 10]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[track_caller]
    pub fn std(&self, axes: impl Axes, ddof: usize) -> Tensor {
        let (keep, axes) = (axes.kept(), AxisSet::resolve("std", &axes, &self.shape()).or_panic());
        fused!([axes.0, keep.into(), ddof as u64], [self], |[x]| {
            let (Spread { squares, unit, .. }, shape) = (Spread::of(&x, axes, all_units(&x)), x.shape());
            let var = squares / axes.count_in(&shape).saturating_sub(ddof) as f64;
            // The slope of `sqrt` at 0 is infinite, and would make the gradient NaN.
            let std = select(&var, select(&var, &var, 1).sqrt(), 0) * unit;
            std.with_shape(axes.reduce(&shape, keep)).or_panic()
        })
    }

    /// `log(sum(exp(x)))` along `axes`, without overflow. That of nothing is -∞.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1000, 1000].logsumexp(..), 1000.0 + std::f64::consts::LN_2);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[track_caller]
    pub fn logsumexp(&self, axes: impl Axes) -> Tensor {
        let (keep, axes) = (axes.kept(), AxisSet::resolve("logsumexp", &axes, &self.shape()).or_panic());
        fused!([axes.0, keep.into()], [self], |[x]| {
            let largest = x.detach().fold(Fold::Max, axes, true).or_panic();
            // Subtracting an infinity from itself would give NaN.
            let shift = select(largest.abs().equal(f64::INFINITY), 0, largest);
            let kept = (&x - &shift).exp().fold(Fold::Sum, axes, true).or_panic().log() + shift;
            kept.with_shape(axes.reduce(&x.shape(), keep)).or_panic()
        })
    }

    /// In double precision, where the squares of an `F32` cannot overflow.
    pub(crate) fn sum_of_squares(&self) -> Tensor {
        fused!([], [self], |[x]| x.cast(DType::F64).sqr().sum(..))
    }

    /// A NaN or an infinity gives NaN times 0.
    pub(crate) fn is_all_finite(&self) -> bool {
        !fused!([], [self], |[x]| (x * 0.0).sum(..)).item().is_nan()
    }
}
