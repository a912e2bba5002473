//! Learning rates that change as training goes on.

use std::f64::consts::PI;

use crate::error::{Error, OrPanic};
use crate::op::{DType, Kind};
use crate::tensor::Tensor;

/// A learning rate: a number, or a function of how many revisions came before.
///
/// That count is a scalar tensor, so that a compiled step can take it as an input.
#[doc(alias = "lr_scheduler")]
pub trait Schedule: Send + Sync {
    /// The rate after so many revisions.
    fn at(&self, revision: &Tensor) -> Tensor;
}

impl Schedule for f64 {
    fn at(&self, _: &Tensor) -> Tensor {
        Tensor::from(*self)
    }
}

impl<F: Fn(&Tensor) -> Tensor + Send + Sync> Schedule for F {
    fn at(&self, revision: &Tensor) -> Tensor {
        self(revision)
    }
}

#[track_caller]
fn period(op: &'static str, revs: usize) -> f64 {
    if revs == 0 {
        Error::new(op, "it cannot take 0 revisions", "give 1 or more").raise();
    }
    revs as f64
}

/// Falls from `alpha` to 0 along half a cosine in `revs` revisions, and stays there.
///
/// # Panics
/// If `revs` is 0.
#[doc(alias = "CosineAnnealingLR")]
#[track_caller]
pub fn cosine_schedule(alpha: f64, revs: usize) -> impl Fn(&Tensor) -> Tensor + Copy {
    let revs = period("cosine_schedule", revs);
    move |revision| 0.5 * alpha * (1.0 + (revision.minimum(revs) * (PI / revs)).cos())
}

/// Starts at `alpha`, and is multiplied by `factor` at each revision.
#[doc(alias = "ExponentialLR")]
pub fn exponential_schedule(alpha: f64, factor: f64) -> impl Fn(&Tensor) -> Tensor + Copy {
    move |revision| alpha * Tensor::from(factor).pow(revision)
}

/// Starts at `alpha`, and is multiplied by `factor` after every `revs` revisions.
///
/// # Panics
/// If `revs` is 0.
#[doc(alias = "StepLR")]
#[track_caller]
pub fn step_schedule(alpha: f64, factor: f64, revs: usize) -> impl Fn(&Tensor) -> Tensor + Copy {
    let revs = period("step_schedule", revs);
    move |revision| {
        // The cast rounds to the nearest, so this is the quotient rounded down.
        let steps = ((revision + 0.5) / revs - 0.5).cast(DType::I64);
        exponential_schedule(alpha, factor)(&steps.to_kind(Kind::PlainFloat).or_panic())
    }
}

/// Rises evenly to the first rate of `then` in `revs` revisions, and then follows it from its start.
///
/// # Panics
/// If `revs` is 0.
#[track_caller]
pub fn warmup_schedule<S: Schedule>(revs: usize, then: S) -> impl Fn(&Tensor) -> Tensor + use<S> {
    let revs = period("warmup_schedule", revs);
    move |revision| ((revision + 1) / revs).minimum(1) * then.at(&(revision - revs).rectify())
}
