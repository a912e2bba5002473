//! Losses. Each takes a target, then a data set, and then theta.
//!
//! Where a row of predictions has two numbers or more, its y may be a class number, which stands for a one-hot row.

use std::sync::Arc;

use super::classes::labels_for;
use crate::api::{select, shape_from_rank};
use crate::error::{Combinator, Error, OrPanic};
use crate::ir::DType;
use crate::nn::{GIVE_EACH_CLASS, same_shapes, unless_class_numbers};
use crate::tensor::Tensor;

/// A loss that has its target and its data, and waits for theta.
pub type Objective<'a> = Box<dyn Fn(&[Tensor]) -> Tensor + Send + Sync + 'a>;

/// `of_rows` judges rows of predictions against rows of ys, and `of_labels` against a class number for each row.
#[track_caller]
fn loss<'a>(
    op: &'static str,
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
    of_rows: impl Fn(&Tensor, &Tensor) -> Tensor + Copy + Send + Sync + 'a,
    of_labels: impl Fn(&Tensor, &Tensor) -> Option<Tensor> + Copy + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    let (target, loss) = (Arc::new(target), Combinator::here(op));
    move |xs, ys| {
        let (target, xs, ys) = (target.clone(), xs.clone(), ys.clone());
        Box::new(move |theta| {
            loss.call(&[xs.shape(), ys.shape()], || {
                let predictions = target(&xs, theta);
                labels_for(&predictions, &ys)
                    .and_then(|labels| of_labels(&predictions, &labels))
                    .unwrap_or_else(|| {
                        same_shapes(op, &predictions, &ys).or_panic();
                        shape_from_rank(op, &ys, 1);
                        of_rows(&predictions, &ys)
                    })
            })
        })
    }
}

/// The one-hot rows that `labels` stand for.
fn rows_like(predictions: &Tensor, labels: &Tensor) -> Tensor {
    Tensor::one_hot_as(labels, predictions.shape()[predictions.rank() - 1], predictions.dtype().widened())
}

/// A loss whose ys hold a probability for each class, or stand for such rows.
#[track_caller]
fn class_loss<'a>(
    op: &'static str,
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
    of_rows: fn(&Tensor, &Tensor) -> Tensor,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    loss(
        op,
        target,
        move |predictions, ys| unless_class_numbers(op, ys, of_rows(predictions, ys)).or_panic(),
        move |predictions, labels| Some(of_rows(predictions, &rows_like(predictions, labels))),
    )
}

/// The sum of squared errors, `sum(sqr(ys - predictions))`, of each innermost row.
///
/// As with every loss, a class number may stand for a one-hot row of ys. Here it must be `I64`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = l2_loss(line)(&tensor![1, 2], &tensor![3, 5]);
/// assert_eq!(obj(&[2.into(), 0.into()]).item(), 2.0);
/// ```
///
/// # Panics
/// Like every loss's, its objective panics if the predictions and the ys are scalars or do not fit, or if a class
/// number is out of range.
#[doc(alias("l2-loss", "mse_loss"))]
#[track_caller]
pub fn l2_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    let of_rows = |predictions: &Tensor, ys: &Tensor| (predictions - ys).sqr().sum(-1);
    loss("l2_loss", target, of_rows, move |predictions, labels| {
        (labels.dtype() == DType::I64).then(|| of_rows(predictions, &rows_like(predictions, labels)))
    })
}

/// The book's cross-entropy of probabilities: `-dot(ys, log(predictions))`, over the number of classes.
///
/// 0 · log 0 counts as 0. To train a classifier, [`softmax_cross_entropy_loss`] is more accurate.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = cross_entropy_loss(softmax)(&tensor![0, 0], &tensor![1, 0]);
/// assert_close!(obj(&[]), -0.5_f64.ln() / 2.0);
/// ```
///
/// # Panics
/// Its objective panics if the ys are class numbers, but there is only one prediction for each.
#[doc(alias = "cross-entropy-loss")]
#[track_caller]
pub fn cross_entropy_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    class_loss("cross_entropy_loss", target, |predictions, ys| {
        let logs = select(ys.equal(0) * predictions.equal(0), 1, predictions).log();
        (ys * logs).sum(-1) / -(ys.shape()[ys.rank() - 1] as f64)
    })
}

/// The Kullback-Leibler divergence, `sum(predictions * log(predictions / ys))`. 0 · log 0 counts as 0.
///
/// PyTorch's `kl_div` goes the other way, from the ys to the predictions.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = kl_loss(softmax)(&tensor![0, 0], &tensor![0.5, 0.5]);
/// assert_close!(obj(&[]), 0);
/// ```
///
/// # Panics
/// Where [`cross_entropy_loss`] would.
#[doc(alias = "kl-loss")]
#[track_caller]
pub fn kl_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    class_loss("kl_loss", target, |predictions, ys| {
        let counted = |t: &Tensor| select(predictions, t, 1);
        (predictions * (counted(predictions) / counted(ys)).log()).sum(-1)
    })
}

/// [`Tensor::softmax_cross_entropy`] of each row, for a target that gives scores and not probabilities.
/// The ys are class numbers, or rows of probabilities.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = softmax_cross_entropy_loss(linear)(&tensor![[1]], &tensor![1]);
/// assert_close!(obj(&[tensor![[1000], [0]], tensor![0, 0]]), tensor![1000]);
/// ```
///
/// # Panics
/// Where [`cross_entropy_loss`] would, or if a row has only one score.
#[track_caller]
pub fn softmax_cross_entropy_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    const OP: &str = "softmax_cross_entropy_loss";
    let of_rows = |scores: &Tensor, ys: &Tensor| {
        if scores.shape().last() == Some(&1) {
            let cause =
                format!("rows of one score, in shape {}, have a loss of 0 whatever it is", scores.shape());
            Error::new(OP, cause, GIVE_EACH_CLASS).raise();
        }
        unless_class_numbers(OP, ys, scores.softmax_cross_entropy(ys)).or_panic()
    };
    loss(OP, target, of_rows, |scores, labels| Some(scores.cross_entropy(labels)))
}
