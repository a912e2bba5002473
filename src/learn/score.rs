//! How good a trained model is, and the search for one that is good enough.

use itertools::Itertools;

use super::classes::{labels_for, marked_classes};
use super::fit::Divergence;
use crate::api::{Indices, apply, select, shape_from_rank};
use crate::error::{Error, OrPanic};
use crate::ir::{Among, DType, Func};
use crate::nn::same_shapes;
use crate::tensor::Tensor;

/// A value for each named hyperparameter.
pub type Hyperparameters = im::OrdMap<String, f64>;

/// A target with its theta fixed: a function from inputs to predictions.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let double = model(line, &[2.into(), 0.into()]);
/// assert_eq!(double(&tensor![1, 5]), tensor![2, 10]);
/// ```
pub fn model<T: Fn(&Tensor, &[Tensor]) -> Tensor>(
    target: T,
    theta: &[Tensor],
) -> impl Fn(&Tensor) -> Tensor + use<T> {
    let theta = theta.to_vec();
    move |t| target(t, &theta)
}

/// The share of cases whose class the model gets right. Either the predictions are rows of scores, and `ys` has a
/// class number for each row. Or the two have one shape, and hold:
///
/// - a row for each case, whose largest number marks the class. A row of predictions with a NaN counts as wrong.
/// - a class number for each case, as one column, or as a vector that is as long as `xs`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let scores = tensor![[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.3, 0.7]];
/// assert_eq!(accuracy(Tensor::clone, &scores, &Tensor::one_hot([0, 1, 1, 1], 2)), 0.75);
/// assert_eq!(accuracy(Tensor::clone, &scores, &tensor![0, 1, 1, 1]), 0.75);
/// assert_eq!(accuracy(argmax, &scores, &tensor![0, 1, 1, 1]), 0.75);
///
/// // A lone score becomes a class at a threshold that only you know.
/// assert_eq!(accuracy(|p| p.greater(0.5), &tensor![[0.9], [0.1]], &tensor![[1], [1]]), 0.5);
/// ```
///
/// # Panics
/// If the predictions and `ys` are scalars or empty, or their shapes do not fit. Also if a row of `ys` marks no one class,
/// or a class number is out of range or not whole.
#[track_caller]
pub fn accuracy(model: impl Fn(&Tensor) -> Tensor, xs: &Tensor, ys: &Tensor) -> f64 {
    let (predictions, ys) = (model(xs).detach(), ys.detach());
    let labels = labels_for(&predictions, &ys);
    if labels.is_none() {
        same_shapes("accuracy", &predictions, &ys).or_panic();
    }
    let shape = shape_from_rank("accuracy", &predictions, 1);
    if shape.size() == 0 {
        let cause = format!("ys of shape {} hold nothing to be right about", ys.shape());
        Error::new("accuracy", cause, "give at least one row and one class").raise();
    }
    let hits = match (labels, &shape[..]) {
        (Some(labels), &[.., classes]) => labels
            .to_tensor()
            .and_then(|labels| apply(Func::Position(Among::Classes(classes)), [&labels]))
            .map(|labels| is_largest_at(&predictions, &labels)),
        (_, [.., 1]) => same_classes(&predictions, &ys),
        (_, [len]) if xs.shape().first() == Some(len) => same_classes(&predictions, &ys),
        _ => marked_classes("accuracy", &ys).map(|labels| is_largest_at(&predictions, &labels)),
    };
    let hits = hits.map_err(|error| error.named("accuracy")).or_panic();
    hits.at_hand("accuracy").or_panic().cast(DType::F64).mean(..).item()
}

fn is_largest_at(scores: &Tensor, labels: &Tensor) -> Tensor {
    let largest = scores.max(-1);
    scores.argmax(-1).equal(labels) * largest.equal(&largest)
}

fn same_classes(predictions: &Tensor, ys: &Tensor) -> Result<Tensor, Error> {
    // As in a row of scores, a prediction of NaN is merely wrong.
    let known = select(predictions.equal(predictions), predictions, 0);
    for (name, classes) in [("predictions", &known), ("ys", ys)] {
        let is_stray = |class: &f64| *class < 0.0 || class.fract() != 0.0;
        if let Some(stray) = classes.with_values("accuracy", |all| all.iter().copied().find(is_stray))? {
            let cause = format!(
                "the {name}, of shape {}, have one number for each case, but {stray} is no class number",
                classes.shape()
            );
            let help = "turn probabilities into classes with `greater(0.5)`, and scores with `greater(0)`; \
                        make the scores of a single case a row with `unsqueeze(0)`";
            return Err(Error::new("accuracy", cause, help));
        }
    }
    Ok(predictions.equal(ys))
}

/// Trains with each combination of hyperparameters, the last varying fastest, until a theta is good enough.
///
/// It gives that combination and its theta, or `None`. A run that diverges is passed over.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = l2_loss(line)(&tensor![2, 1, 4, 3], &tensor![1.8, 1.2, 4.2, 3.3]);
/// let (found, _theta) = grid_search(
///     &[("alpha", &[1.0, 0.01]), ("revs", &[1.0, 500.0])],
///     |h| naked_gradient_descent(h["alpha"]).try_fit(&obj, &[0.into(), 0.into()], h["revs"] as usize),
///     |theta| obj(theta) < 0.2,
/// )
/// .unwrap();
/// assert_eq!((found["alpha"], found["revs"]), (0.01, 500.0));
/// ```
#[doc(alias("grid-search", "GridSearchCV"))]
pub fn grid_search(
    grid: &[(&str, &[f64])],
    train: impl Fn(&Hyperparameters) -> Result<Vec<Tensor>, Divergence>,
    is_good_enough: impl Fn(&[Tensor]) -> bool,
) -> Option<(Hyperparameters, Vec<Tensor>)> {
    let choices = grid.iter().map(|(name, values)| values.iter().map(|&value| (name.to_string(), value)));
    choices.multi_cartesian_product().map(Hyperparameters::from_iter).find_map(|hyperparameters| {
        let theta = train(&hyperparameters).ok().filter(|theta| is_good_enough(theta))?;
        Some((hyperparameters, theta))
    })
}
