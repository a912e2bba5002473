//! Losses. Each takes a target, then a data set, and then theta.

use std::sync::Arc;

use super::classes::are_class_numbers;
use crate::api::{select, shape_from_rank};
use crate::error::{Combinator, Error, OrPanic};
use crate::nn::same_shapes;
use crate::tensor::Tensor;

/// A loss that has its target and its data, and waits for theta.
pub type Objective<'a> = Box<dyn Fn(&[Tensor]) -> Tensor + Send + Sync + 'a>;

#[track_caller]
fn loss<'a>(
    op: &'static str,
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
    of_rows: impl Fn(&Tensor, &Tensor) -> Tensor + Copy + Send + Sync + 'a,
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

const GIVE_EACH_CLASS: &str =
    "give the model an output for each class, even for two, and make the ys with `one_hot`";

/// A loss whose ys hold a probability for each class. On class numbers it would reward a wrong model.
#[track_caller]
fn class_loss<'a>(
    op: &'static str,
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'a,
    of_rows: fn(&Tensor, &Tensor) -> Tensor,
) -> impl Fn(&Tensor, &Tensor) -> Objective<'a> + Clone {
    loss(op, target, move |predictions, ys| {
        let (losses, shape) = (of_rows(predictions, ys), ys.shape());
        if ys.size() == 0 || !matches!(*shape, [_] | [.., 1]) {
            return losses;
        }
        let is_mistaken = are_class_numbers(&ys.detach());
        match is_mistaken.visible(op) {
            Ok(is_mistaken) if *is_mistaken == 0 => losses,
            Ok(_) => {
                let cause = format!(
                    "the ys, of shape {shape}, hold class numbers, and not a probability for each class"
                );
                Error::new(op, cause, GIVE_EACH_CLASS).raise()
            }
            // A recording has no numbers to refuse yet, but a loss of NaN stops a descent.
            Err(_) => select(is_mistaken.cast(losses.dtype()), f64::NAN, 1) * losses,
        }
    })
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
///
/// # Panics
/// Its objective panics if the ys are a vector or a column of class numbers: whole numbers from 0, and not one-hot.
/// Where they are an input of a compiled function, the loss is NaN instead.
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
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = softmax_cross_entropy_loss(linear)(&tensor![[1]], &Tensor::one_hot([1], 2));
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
    class_loss(OP, target, |scores, ys| {
        if scores.shape().last() == Some(&1) {
            let cause =
                format!("rows of one score, in shape {}, have a loss of 0 whatever it is", scores.shape());
            Error::new(OP, cause, GIVE_EACH_CLASS).raise();
        }
        scores.softmax_cross_entropy(ys)
    })
}
