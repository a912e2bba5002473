//! Reductions that take more than one pass.

use super::fused;
use crate::error::OrPanic;
use crate::op::Fold;
use crate::ops::select;
use crate::shape::{Axes, AxisSet};
use crate::tensor::Tensor;

/// The mean along `axes`, which stay at length 1.
pub(super) fn mean_along(x: &Tensor, axes: AxisSet) -> Tensor {
    x.fold(Fold::Sum, axes, true).or_panic() / axes.count_in(&x.shape()) as f64
}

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
        self.variance(AxisSet::resolve("var", &axes, &self.shape()).or_panic(), axes.kept(), ddof)
    }

    /// The square root of [`var`](Tensor::var).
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
        self.variance(AxisSet::resolve("std", &axes, &self.shape()).or_panic(), axes.kept(), ddof).sqrt()
    }

    #[track_caller]
    fn variance(&self, axes: AxisSet, keep: bool, ddof: usize) -> Tensor {
        fused!([axes.0, keep.into(), ddof as u64], [self], |[x]| {
            let squares = (&x - mean_along(&x, axes)).sqr().fold(Fold::Sum, axes, keep).or_panic();
            squares / axes.count_in(&x.shape()).saturating_sub(ddof) as f64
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
}
