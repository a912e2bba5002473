//! A descent one revision at a time, for a loop that finds its own gradients.

use super::course::Course;
use super::descent::Descent;
use super::revision::{Outcome, Revision};
use super::revisions::Position;
use crate::error::{Error, OrPanic, Result};
use crate::tensor::Tensor;

impl Descent<'_> {
    /// The state before any revision of `theta`. [`step`](Descent::step) goes on from it.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(naked_gradient_descent(0.1).start(&[tensor![1, 2]]).number(), 0);
    /// ```
    ///
    /// # Panics
    /// If a parameter that is not frozen is `I64` or a half float.
    #[doc(alias = "init")]
    #[track_caller]
    pub fn start(&self, theta: &[Tensor]) -> Revision {
        let (course, at) = self.starting(theta).or_panic();
        at.revision(&course)
    }

    /// The revision after `from`, given a gradient for each member of its theta. Those of frozen ones are not read.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// // One revision from the gradients of two batches.
    /// let (descent, loss) = (adamw_gradient_descent(0.1, 0.9, 0.999, 0.0), l2_loss(line));
    /// let at = descent.start(&[0.into(), 0.into()]);
    /// let [a, b] = [tensor![1, 2], tensor![3]].map(|xs| gradient_of(loss(&xs, &(2 * &xs)), at.theta()));
    /// let sums: Vec<Tensor> = a.iter().zip(b).map(|(a, b)| a + b).collect();
    /// assert_close!(descent.step(&at, &sums).theta()[0], 0.1, 1e-6);
    /// ```
    ///
    /// # Panics
    /// If the gradients do not have theta's shapes, or `from` was made by another kind of descent.
    #[doc(alias("apply_gradients", "apply_updates"))]
    #[track_caller]
    pub fn step(&self, from: &Revision, gradients: &[Tensor]) -> Revision {
        self.step_with(from, gradients, Tensor::from(f64::NAN))
    }

    /// [`step`](Descent::step), with what the objective gave: the loss to note, and any running statistics.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let descent = naked_gradient_descent(0.25);
    /// let at = descent.start(&[8.into()]);
    /// let (loss, slopes) = value_and_gradient_of(|theta| sqr(&theta[0]), at.theta());
    /// assert_eq!(descent.step_with(&at, &slopes, loss).loss(), 64.0);
    /// ```
    ///
    /// # Panics
    /// Where `step` would.
    #[track_caller]
    pub fn step_with(&self, from: &Revision, gradients: &[Tensor], outcome: impl Into<Outcome>) -> Revision {
        let (course, at) = self.resuming(from).map_err(|error| error.named("step")).or_panic();
        let next = stepped(&course, at, &from.theta, gradients, outcome.into());
        next.map_err(|error| error.named("step")).or_panic().revision(&course)
    }
}

fn stepped(
    course: &Course<'_>,
    mut at: Position,
    theta: &[Tensor],
    gradients: &[Tensor],
    outcome: Outcome,
) -> Result<Position> {
    let refusal = |cause: String| Error::new("step", cause, "give what `gradient_of` gives for this theta");
    if gradients.len() != theta.len() {
        return Err(refusal(format!(
            "there are {} gradients for {} parameters",
            gradients.len(),
            theta.len()
        )));
    }
    let fitted = |index: usize| match (&gradients[index], &theta[index]) {
        (g, p) if g.has_shape(&p.shape()) => Ok(Some(g.to_kind(p.kind().float())?.into_owned())),
        (g, p) => Err(refusal(format!(
            "parameter {} has shape {}, but its gradient has shape {}",
            course.name_of(index),
            p.shape(),
            g.shape()
        ))),
    };
    let gradients = course.places().map(fitted).collect::<Result<_>>()?;
    at.state = course.updated(&at.state, gradients, &outcome.statistics, &(at.number as f64).into())?.into();
    at.note(outcome.loss.detach().sum(..).item());
    Ok(at)
}
