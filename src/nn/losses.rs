//! How wrong each prediction is.

use super::fused;
use super::softmax::shifted;
use crate::api::{Indices, apply, select, shape_from_rank};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Among, DType, Func};
use crate::shape::keep;
use crate::tensor::Tensor;

pub(crate) const GIVE_EACH_CLASS: &str = "give the model an output for each class, even for two; for one score that says yes or no, use `binary_cross_entropy`";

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

/// The `losses`, unless a vector or a column of `ys` that should hold a probability for each class holds class
/// numbers: whole ones from 0, in a row that does not add up to 1. On those a wrong model would score well.
pub(crate) fn unless_class_numbers(op: &'static str, ys: &Tensor, losses: Tensor) -> Result<Tensor> {
    let (ys, shape) = (ys.detach(), ys.shape());
    if ys.size() == 0 || !matches!(*shape, [_] | [.., 1]) {
        return Ok(losses);
    }
    // The cast would refuse NaN and the infinities.
    let nearest = select(ys.abs().less(1 << 24), &ys, 0).cast(DType::I64);
    let is_mistaken = ys.equal(&nearest).min(..) * ys.min(..).equal(0) * ys.sum(-1).not_equal(1).max(..);
    match is_mistaken.visible(op) {
        Ok(is_mistaken) if *is_mistaken == 0 => Ok(losses),
        Ok(_) => {
            let cause =
                format!("the ys, of shape {shape}, hold class numbers, and not a probability for each class");
            Err(Error::new(op, cause, GIVE_EACH_CLASS))
        }
        // A recording has no numbers yet. Its plan will find a label that one output for each case has no room for.
        Err(_) => {
            let label = is_mistaken.cast(DType::I64) * nearest.max(..).maximum(1);
            Ok(losses + apply(Func::Position(Among::Classes(1)), [&label])?)
        }
    }
}

/// What [`Tensor::cross_entropy_with`] does beyond the plain loss. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CrossEntropy {
    /// A label whose rows have no loss and no gradient, such as that of padding.
    pub ignore: Option<i64>,
    /// The share of each label's probability that is spread evenly over all classes.
    pub smoothing: f64,
}

/// The labels as `I64`, each checked against the scores, and -1 for those to `ignore`.
fn checked_labels(scores: &Tensor, labels: impl Indices, ignore: Option<i64>) -> Result<Tensor> {
    let (shape, labels) = (scores.shape(), labels.to_tensor()?);
    let Some((&classes, _)) = shape.split_last().filter(|(_, rows)| labels.has_shape(rows)) else {
        let cause = format!("scores of shape {shape} do not fit labels of shape {}", labels.shape());
        return Err(Error::new(
            "cross_entropy",
            cause,
            "give one class number for each innermost row of scores",
        ));
    };
    let in_range = |labels: &Tensor| apply(Func::Position(Among::Classes(classes)), [labels]);
    let Some(ignore) = ignore else { return in_range(&labels) };
    let is_ignored = labels.equal(ignore);
    Ok(in_range(&select(&is_ignored, 0, &labels))? - is_ignored)
}

impl Tensor {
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
    /// If it is a scalar, or the targets have another shape. Also if they are one column of class numbers, where the
    /// loss would be 0 whatever the scores.
    #[track_caller]
    pub fn softmax_cross_entropy(&self, targets: &Tensor) -> Tensor {
        const OP: &str = "softmax_cross_entropy";
        same_shapes(OP, self, targets).or_panic();
        let is_column = shape_from_rank(OP, self, 1).last() == Some(&1);
        let losses = fused!([], [self, targets], |[scores, targets]| {
            let logs = scores.log_softmax();
            let is_masked = targets.equal(0) * logs.equal(f64::NEG_INFINITY);
            -(targets * select(is_masked, 0, logs)).sum(-1)
        });
        if is_column { unless_class_numbers(OP, targets, losses).or_panic() } else { losses }
    }

    /// For each row of scores, minus its `log_softmax` at the class number that `labels` gives.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[1000, 0], [1000, 0]].cross_entropy([0, 1]), tensor![0, 1000]);
    /// ```
    ///
    /// # Panics
    /// Unless there is one label for each row, from 0 up to the row's length.
    #[doc(alias("CrossEntropyLoss", "nll_loss"))]
    #[track_caller]
    pub fn cross_entropy(&self, labels: impl Indices) -> Tensor {
        self.cross_entropy_with(labels, CrossEntropy::default())
    }

    /// [`cross_entropy`](Tensor::cross_entropy), with a label to ignore or with smoothing.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let how = CrossEntropy { ignore: Some(-100), smoothing: 0.1 };
    /// assert_close!(tensor![[1000, 0], [1000, 0]].cross_entropy_with([0, -100], how), tensor![50, 0]);
    /// ```
    ///
    /// # Panics
    /// Where `cross_entropy` would for a label that is not ignored, or unless the smoothing is from 0 to 1.
    #[doc(alias("ignore_index", "label_smoothing"))]
    #[track_caller]
    pub fn cross_entropy_with(&self, labels: impl Indices, how: CrossEntropy) -> Tensor {
        let CrossEntropy { ignore, smoothing } = how;
        if !(0.0..=1.0).contains(&smoothing) {
            let cause = format!("a smoothing of {smoothing} is no share");
            Error::new("cross_entropy", cause, "give one from 0 to 1, such as 0.1").raise();
        }
        let labels =
            checked_labels(self, labels, ignore).map_err(|error| error.named("cross_entropy")).or_panic();
        let (classes, scores) = (self.shape()[self.rank() - 1], self.to_float().or_panic());
        // The labels are compared as floats, which must tell them all apart.
        let labels = if classes > 1 << f32::MANTISSA_DIGITS { labels.cast(DType::F64) } else { labels };
        let losses =
            fused!([ignore.is_some().into(), smoothing.to_bits()], [&scores, &labels], |[scores, labels]| {
                let labels = labels.detach().unsqueeze(-1).recorded_beside(&scores).or_panic();
                let unless_ignored =
                    |t: Tensor| if ignore.is_some() { select(labels.less(0), 0, t) } else { t };
                // This is `log_softmax` in two parts, so that one pass finds both the total and the label's own score.
                let scores = shifted(&unless_ignored(scores.clone()));
                let is_label = Tensor::from_fn([classes], |at| at[0]).cast(labels.dtype()).equal(&labels);
                let total = scores.exp().sum(keep(-1)).log();
                let mut losses = &total - select(is_label, &scores, 0).sum(keep(-1));
                if smoothing != 0.0 {
                    losses = (1.0 - smoothing) * losses + smoothing * (total - scores.mean(keep(-1)));
                }
                unless_ignored(losses).squeeze(-1)
            });
        losses.cast(scores.dtype())
    }

    /// The mean of [`cross_entropy_with`](Tensor::cross_entropy_with) over the rows that are not ignored, or NaN.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let how = CrossEntropy { ignore: Some(-100), ..CrossEntropy::default() };
    /// assert_close!(tensor![[1000, 0], [1000, 0]].mean_cross_entropy([1, -100], how), 1000);
    /// ```
    ///
    /// # Panics
    /// Where `cross_entropy_with` would.
    #[track_caller]
    pub fn mean_cross_entropy(&self, labels: impl Indices, how: CrossEntropy) -> Tensor {
        let losses = self.cross_entropy_with(&labels, how);
        let Some(ignore) = how.ignore else { return losses.mean(..) };
        losses.sum(..) / labels.to_tensor().or_panic().not_equal(ignore).sum(..)
    }

    /// For each score, the cross-entropy of its `sigmoid` against the probability in `targets`, without overflow.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, 1000].binary_cross_entropy(&tensor![1, 0]), tensor![2_f64.ln(), 1000]);
    /// ```
    ///
    /// # Panics
    /// If the targets have another shape.
    #[doc(alias("binary_cross_entropy_with_logits", "BCEWithLogitsLoss"))]
    #[track_caller]
    pub fn binary_cross_entropy(&self, targets: &Tensor) -> Tensor {
        same_shapes("binary_cross_entropy", self, targets).or_panic();
        fused!([], [self, targets], |[s, t]| &t * (-&s).softplus() + (1.0 - &t) * s.softplus())
    }

    /// For each number, half the square of its distance from `ys` up to `delta`, and beyond that a straight line.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 10].huber(&tensor![0, 0], 2.0), tensor![0.5, 18]);
    /// ```
    ///
    /// # Panics
    /// If the ys have another shape, or `delta` is not above 0.
    #[doc(alias("huber_loss", "smooth_l1_loss"))]
    #[track_caller]
    pub fn huber(&self, ys: &Tensor, delta: f64) -> Tensor {
        same_shapes("huber", self, ys).or_panic();
        if delta.is_nan() || delta <= 0.0 {
            Error::new("huber", format!("delta is {delta}"), "give a distance above 0, such as 1").raise();
        }
        fused!([delta.to_bits()], [self, ys], |[predictions, ys]| {
            let error = predictions - ys;
            let near = error.clamp(-delta, delta);
            &near * (error - 0.5 * &near)
        })
    }
}
