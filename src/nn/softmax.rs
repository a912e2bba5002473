//! From scores to probabilities, along the last axis.

use super::fused;
use crate::api::{select, shape_from_rank};
use crate::error::{Error, OrPanic, Result};
use crate::shape::keep;
use crate::tensor::Tensor;

/// Refuses predictions that would broadcast against their ys.
pub(crate) fn same_shapes(op: &'static str, predictions: &Tensor, ys: &Tensor) -> Result<()> {
    if predictions.has_shape(&ys.shape()) {
        return Ok(());
    }
    let cause =
        format!("the predictions have shape {}, but the ys have shape {}", predictions.shape(), ys.shape());
    Err(Error::new(
        op,
        cause,
        "give both one shape: `reshape` one, or turn class numbers into rows with `one_hot`",
    ))
}

/// Moving a row's scores together leaves its softmax unchanged, and keeps `exp` from overflowing.
fn shifted(scores: &Tensor) -> Tensor {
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

    /// For each row of scores, `-sum(targets * log_softmax(scores))`. A class whose target is 0 may score -∞.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let scores = tensor![[1000, 0], [1000, 0]];
    /// assert_close!(scores.softmax_cross_entropy(&Tensor::one_hot([0, 1], 2)), tensor![0, 1000]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar, or the targets have another shape.
    #[doc(alias("cross_entropy", "CrossEntropyLoss"))]
    #[track_caller]
    pub fn softmax_cross_entropy(&self, targets: &Tensor) -> Tensor {
        same_shapes("softmax_cross_entropy", self, targets).or_panic();
        shape_from_rank("softmax_cross_entropy", self, 1);
        fused!([], [self, targets], |[scores, targets]| {
            let logs = scores.log_softmax();
            let is_masked = targets.equal(0) * logs.equal(f64::NEG_INFINITY);
            -(targets * select(is_masked, 0, logs)).sum(-1)
        })
    }
}
