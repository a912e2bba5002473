//! Gradient descent, from three small functions: inflate, deflate and update.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;

use super::course::{Course, while_learning};
use super::revision::Outcome;
use crate::error::{Combinator, OrPanic};
use crate::gradient::results_and_gradient;
use crate::tensor::{Tensor, once};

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
    pub(super) rule: Rule<'a>,
    /// Parameters, by index, that follow another descent. The last that names one decides.
    pub(super) exceptions: Vec<(BTreeSet<usize>, Descent<'a>)>,
    pub(super) frozen: BTreeSet<usize>,
    pub(super) longest_gradient: Option<f64>,
    pub(super) names: Option<Arc<[String]>>,
    pub(super) is_compiled: bool,
    pub(super) origin: Combinator,
}

/// How one parameter is revised.
#[derive(Clone)]
pub(super) struct Rule<'a> {
    pub functions: Arc<dyn AnyWidth + Send + Sync + 'a>,
    /// What its accompaniments mean. Checkpoints hold this name, so it must never change.
    pub kind: &'static str,
    pub width: usize,
}

/// The three functions, with the number of accompaniments erased.
pub(super) trait AnyWidth {
    fn inflate(&self, parameter: &Tensor) -> Inflated;
    fn deflate(&self, inflated: &[Tensor]) -> Tensor;
    fn update(&self, inflated: &[Tensor], g: &Tensor, revision: &Tensor) -> Inflated;
}

struct Functions<I, D, U, const N: usize>(I, D, U);

impl<I, D, U, const N: usize> AnyWidth for Functions<I, D, U, N>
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
    let functions = Arc::new(Functions(inflate, deflate, update));
    Descent {
        rule: Rule { functions, kind: "gradient_descent", width: N },
        exceptions: Vec::new(),
        frozen: BTreeSet::new(),
        longest_gradient: None,
        names: None,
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
        Descent { rule: Rule { kind, ..self.rule }, ..self }
    }
}

impl Course<'_> {
    /// One revision: the next state, followed by the loss of this one.
    pub fn step(
        &self,
        obj: impl FnOnce(&[Tensor]) -> Outcome,
        state: &[Tensor],
        revision: &Tensor,
    ) -> Vec<Tensor> {
        let mut places = Vec::new();
        let judge = |learning: &[Tensor]| {
            let Outcome { loss, statistics } = while_learning(learning, || obj(&self.with_frozen(learning)));
            places.extend(statistics.iter().map(|(place, _)| *place));
            [loss].into_iter().chain(statistics.into_iter().map(|(_, value)| value)).collect()
        };
        let (results, gradients) =
            results_and_gradient(&mut once(judge), &self.learning(state).or_panic()).or_panic();
        let statistics: Vec<_> = places.into_iter().zip(results[1..].iter().cloned()).collect();
        let mut next = self.updated(state, gradients, &statistics, revision).or_panic();
        next.push(results[0].sum(..));
        next
    }
}
