//! From scores to probabilities, along the last axis.

use super::fused;
use crate::api::shape_from_rank;
use crate::shape::keep;
use crate::tensor::Tensor;

/// Moving a row's scores together leaves its softmax unchanged, and keeps `exp` from overflowing.
pub(super) fn shifted(scores: &Tensor) -> Tensor {
    if scores.size() == 0 { scores.clone() } else { scores - scores.detach().max(keep(-1)) }
}

impl Tensor {
    /// Each innermost row as probabilities: `exp(x) / sum(exp(x))`, without overflow. A score of -∞ gets 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[1000, 1000], [0, f64::NEG_INFINITY]].softmax(), tensor![[0.5, 0.5], [1, 0]]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar.
    #[track_caller]
    pub fn softmax(&self) -> Tensor {
        shape_from_rank("softmax", self, 1);
        fused!([], [self], |[scores]| {
            let weights = shifted(&scores).exp();
            &weights * (1.0 / weights.sum(keep(-1)))
        })
    }

    /// The logarithm of [`softmax`](Tensor::softmax), accurate also where that rounds to 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1000, 0].log_softmax(), tensor![0, -1000]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar.
    #[track_caller]
    pub fn log_softmax(&self) -> Tensor {
        shape_from_rank("log_softmax", self, 1);
        fused!([], [self], |[scores]| {
            let scores = shifted(&scores);
            &scores - scores.exp().sum(keep(-1)).log()
        })
    }
}
