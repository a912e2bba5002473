//! Gradient descent, from three small functions: inflate, deflate and update.

use std::sync::Arc;

use smallvec::SmallVec;

use super::revision::Outcome;
use crate::error::{Combinator, Error, OrPanic, Result};
use crate::gradient::{parameters, results_and_gradient};
use crate::tensor::Tensor;

/// A parameter with its accompaniments, such as its velocity.
type Inflated = SmallVec<Tensor, 4>;

/// Applies `f` to `theta`, then to the result, `revs` times in all.
///
/// ```
/// assert_eq!(little_tensor::revise(|n| 2 * n, 10, 1), 1024);
/// ```
pub fn revise<T>(mut f: impl FnMut(T) -> T, revs: usize, theta: T) -> T {
    (0..revs).fold(theta, |theta, _| f(theta))
}

/// A running average: `decay * average + (1 - decay) * g`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(smooth(0.9, &tensor![10], &tensor![20]), tensor![11]);
/// ```
///
/// # Panics
/// If the shapes do not broadcast.
#[doc(alias("ema", "lerp"))]
#[track_caller]
pub fn smooth(decay: f64, average: &Tensor, g: &Tensor) -> Tensor {
    decay * average + (1.0 - decay) * g
}

/// A way to revise theta. Run it with [`fit`](Descent::fit), or watch it with [`revisions`](Descent::revisions).
#[doc(alias = "Optimizer")]
#[derive(Clone)]
pub struct Descent<'a> {
    rule: Arc<dyn Rule + Send + Sync + 'a>,
    /// What its accompaniments mean. Checkpoints hold this name, so it must never change.
    pub(super) kind: &'static str,
    pub(super) width: usize,
    pub(super) is_compiled: bool,
    pub(super) origin: Combinator,
}

/// The three functions, with the number of accompaniments erased.
trait Rule {
    fn inflate(&self, parameter: &Tensor) -> Inflated;
    fn deflate(&self, inflated: &[Tensor]) -> Tensor;
    fn update(&self, inflated: &[Tensor], g: &Tensor, revision: &Tensor) -> Inflated;
}

struct Functions<I, D, U, const N: usize>(I, D, U);

impl<I, D, U, const N: usize> Rule for Functions<I, D, U, N>
where
    I: Fn(&Tensor) -> [Tensor; N],
    D: Fn(&[Tensor; N]) -> Tensor,
    U: Fn(&[Tensor; N], &Tensor, &Tensor) -> [Tensor; N],
{
    fn inflate(&self, parameter: &Tensor) -> Inflated {
        self.0(parameter).into_iter().collect()
    }

    fn deflate(&self, inflated: &[Tensor]) -> Tensor {
        self.1(inflated.try_into().expect("the width was checked"))
    }

    fn update(&self, inflated: &[Tensor], g: &Tensor, revision: &Tensor) -> Inflated {
        self.2(inflated.try_into().expect("the width was checked"), g, revision).into_iter().collect()
    }
}

/// A gradient descent of your own.
///
/// `inflate` gives a parameter its accompaniments, `deflate` takes them off again, and `update` revises them all,
/// given the parameter's gradient. A parameter that no gradient reaches is not updated.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let naked = gradient_descent(|p| [p.clone()], |[p]| p.clone(), |[p], g| [p - 0.25 * g]);
/// assert_close!(naked.fit(|theta| sqr(&(&theta[0] - 3)), &[0.into()], 100)[0], 3.0);
/// ```
#[doc(alias = "gradient-descent")]
#[track_caller]
pub fn gradient_descent<'a, const N: usize>(
    inflate: impl Fn(&Tensor) -> [Tensor; N] + Send + Sync + 'a,
    deflate: impl Fn(&[Tensor; N]) -> Tensor + Send + Sync + 'a,
    update: impl Fn(&[Tensor; N], &Tensor) -> [Tensor; N] + Send + Sync + 'a,
) -> Descent<'a> {
    scheduled_gradient_descent(inflate, deflate, move |inflated, g, _| update(inflated, g))
}

/// [`gradient_descent`], whose `update` is also told how many revisions came before, as a scalar.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let slowing = scheduled_gradient_descent(|p| [p.clone()], |[p]| p.clone(), |[p], g, n| [p - g / (n + 1)]);
/// assert_close!(slowing.fit(|theta| theta[0].clone(), &[0.into()], 3)[0], -(1.0 + 1.0 / 2.0 + 1.0 / 3.0));
/// ```
#[track_caller]
pub fn scheduled_gradient_descent<'a, const N: usize>(
    inflate: impl Fn(&Tensor) -> [Tensor; N] + Send + Sync + 'a,
    deflate: impl Fn(&[Tensor; N]) -> Tensor + Send + Sync + 'a,
    update: impl Fn(&[Tensor; N], &Tensor, &Tensor) -> [Tensor; N] + Send + Sync + 'a,
) -> Descent<'a> {
    const { assert!(N > 0, "an inflated parameter holds at least the parameter") };
    let rule = Arc::new(Functions(inflate, deflate, update));
    Descent {
        rule,
        kind: "gradient_descent",
        width: N,
        is_compiled: false,
        origin: Combinator::here("descent"),
    }
}

impl<'a> Descent<'a> {
    /// The same descent, with sampling, loss, gradient and update [compiled](crate::compile()) into one plan.
    ///
    /// The objective and the update are then recorded, so they must be pure, and may not look at values.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let obj = l2_loss(line)(&tensor![0, 1, 2], &tensor![1, 3, 5]);
    /// let adam = adam_gradient_descent(0.01, 0.9, 0.999);
    /// let start = [0.into(), 0.into()];
    /// assert_close!(adam.compiled().fit(&obj, &start, 100)[0], adam.fit(&obj, &start, 100)[0]);
    /// ```
    pub fn compiled(&self) -> Descent<'a> {
        Descent { is_compiled: true, ..self.clone() }
    }

    pub(super) fn of_kind(self, kind: &'static str) -> Descent<'a> {
        Descent { kind, ..self }
    }

    /// All parameters with their accompaniments, in one list.
    pub(super) fn inflate(&self, theta: &[Tensor]) -> Vec<Tensor> {
        theta.iter().flat_map(|parameter| self.rule.inflate(parameter)).collect()
    }

    pub(super) fn deflate(&self, state: &[Tensor]) -> Vec<Tensor> {
        state.chunks(self.width).map(|inflated| self.rule.deflate(inflated)).collect()
    }

    /// One revision: the next state, followed by the loss of this one.
    ///
    /// A parameter that no gradient reaches stays as it is, with its accompaniments.
    pub(super) fn step(
        &self,
        obj: impl FnOnce(&[Tensor]) -> Outcome,
        state: &[Tensor],
        revision: &Tensor,
    ) -> Vec<Tensor> {
        let (theta, mut places) =
            (parameters("gradient_descent", &self.deflate(state)).or_panic(), Vec::new());
        let judge = |theta: &[Tensor]| {
            let Outcome { loss, statistics } = obj(theta);
            if let Some((place, _)) = statistics.iter().find(|(place, _)| *place >= theta.len()) {
                let cause = format!(
                    "the objective gave a statistic for parameter {place}, but theta has {}",
                    theta.len()
                );
                Error::new("gradient_descent", cause, "give each statistic its index in theta").raise();
            }
            places.extend(statistics.iter().map(|(place, _)| *place));
            [loss].into_iter().chain(statistics.into_iter().map(|(_, value)| value)).collect()
        };
        let (results, gradients) = results_and_gradient(judge, &theta).or_panic();
        let mut next = Vec::with_capacity(state.len() + 1);
        for (index, (inflated, g)) in state.chunks(self.width).zip(&gradients).enumerate() {
            let revised = match (places.iter().position(|&place| place == index), g) {
                (Some(k), _) => self.rule.inflate(&results[k + 1]),
                (None, Some(g)) => self.rule.update(inflated, g, revision),
                (None, None) => inflated.into(),
            };
            next.extend(
                revised
                    .into_iter()
                    .zip(inflated)
                    .map(|(new, old)| self.kept_like(new, old, index).or_panic()),
            );
        }
        next.push(results[0].sum(..));
        next
    }

    /// Training keeps theta's shapes and types.
    fn kept_like(&self, new: Tensor, old: &Tensor, index: usize) -> Result<Tensor> {
        // An accompaniment may start as a plain 0, and take its shape and type from the first gradient.
        if old.is_plain_number() && (self.width > 1 || new.is_scalar()) {
            return Ok(if new.is_scalar() { new.to_kind(old.kind().float())?.into_owned() } else { new });
        }
        if !new.has_shape(&old.shape()) {
            let cause =
                format!("a revision turned shape {} of parameter {index} into {}", old.shape(), new.shape());
            let help = "make `update` give each tensor the shape that it had";
            return Err(Error::new("gradient_descent", cause, help));
        }
        Ok(if new.kind() == old.kind() { new } else { new.to_kind(old.kind())?.into_owned() })
    }
}
