//! Losses. Each takes a target, then a data set, and then theta.

use std::sync::Arc;

use crate::error::{Combinator, OrPanic};
use crate::nn::same_shapes;
use crate::ops::{select, shape_from_rank};
use crate::tensor::Tensor;

/// A loss that has its target and its data, and waits for theta.
pub type Objective<'a> = Box<dyn Fn(&[Tensor]) -> Tensor + Send + Sync + 'a>;

#[track_caller]
fn loss<'a>(
    op: &'static str,
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
    of_rows: fn(&Tensor, &Tensor) -> Tensor,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    let (target, loss) = (Arc::new(target), Combinator::here(op));
    move |xs, ys| {
        let (target, xs, ys) = (target.clone(), xs.clone(), ys.clone());
        Box::new(move |theta| {
            loss.call(&[xs.shape(), ys.shape()], || {
                let predictions = target(&xs, theta);
                same_shapes(op, &predictions, &ys).or_panic();
                shape_from_rank(op, &ys, 1);
                of_rows(&predictions, &ys)
            })
        })
    }
}

/// The sum of squared errors, `sum(sqr(ys - predictions))`, of each innermost row.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = l2_loss(line)(&tensor![1, 2], &tensor![3, 5]);
/// assert_eq!(obj(&[2.into(), 0.into()]).item(), 2.0);
/// ```
///
/// # Panics
/// Like every loss's, its objective panics if the predictions and the ys are scalars, or differ in shape.
#[doc(alias("l2-loss", "mse_loss"))]
#[track_caller]
pub fn l2_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    loss("l2_loss", target, |predictions, ys| (predictions - ys).sqr().sum(-1))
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
#[doc(alias = "cross-entropy-loss")]
#[track_caller]
pub fn cross_entropy_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    loss("cross_entropy_loss", target, |predictions, ys| {
        let logs = select(ys.equal(0) * predictions.equal(0), 1, predictions).log();
        (ys * logs).sum(-1) / -(ys.shape()[ys.rank() - 1] as f64)
    })
}

/// The Kullback-Leibler divergence, `sum(predictions * log(predictions / ys))`. 0 · log 0 counts as 0.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = kl_loss(softmax)(&tensor![0, 0], &tensor![0.5, 0.5]);
/// assert_close!(obj(&[]), 0);
/// ```
#[doc(alias("kl-loss", "kl_div"))]
#[track_caller]
pub fn kl_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    loss("kl_loss", target, |predictions, ys| {
        let counted = |t: &Tensor| select(predictions, t, 1);
        (predictions * (counted(predictions) / counted(ys)).log()).sum(-1)
    })
}

/// [`Tensor::softmax_cross_entropy`] of each row, for a target that gives scores and not probabilities.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = softmax_cross_entropy_loss(linear)(&tensor![[1]], &Tensor::one_hot([1], 2));
/// assert_close!(obj(&[tensor![[1000], [0]], tensor![0, 0]]), tensor![1000]);
/// ```
#[track_caller]
pub fn softmax_cross_entropy_loss<'a>(
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    loss("softmax_cross_entropy_loss", target, Tensor::softmax_cross_entropy)
}
