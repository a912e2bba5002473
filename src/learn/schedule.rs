//! Learning rates that change as training goes on.

use std::f64::consts::PI;

use crate::error::{Error, OrPanic};
use crate::ir::{DType, Kind};
use crate::tensor::Tensor;

/// A learning rate: a number, or a function of how many revisions came before.
///
/// That count is a scalar tensor, so that a compiled step can take it as an input.
#[doc(alias = "lr_scheduler")]
pub trait Schedule: Send + Sync {
    /// The rate after so many revisions.
    ///
    /// ```
    /// use little_tensor::Schedule;
    /// use little_tensor::prelude::*;
    ///
    /// let slowing = |revision: &Tensor| 1 / (revision + 1);
    /// assert_eq!(slowing.at(&3.into()), 0.25);
    /// assert_eq!(0.01.at(&3.into()), 0.01);
    /// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(cosine_schedule(0.1, 100)(&tensor![0, 50, 100, 200]), tensor![0.1, 0.05, 0, 0]);
/// ```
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
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(exponential_schedule(8.0, 0.5)(&tensor![0, 1, 2]), tensor![8, 4, 2]);
/// ```
#[doc(alias = "ExponentialLR")]
pub fn exponential_schedule(alpha: f64, factor: f64) -> impl Fn(&Tensor) -> Tensor + Copy {
    move |revision| alpha * Tensor::from(factor).pow(revision)
}

/// Starts at `alpha`, and is multiplied by `factor` after every `revs` revisions.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(step_schedule(8.0, 0.5, 10)(&tensor![0, 9, 10, 25]), tensor![8, 8, 4, 2]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(warmup_schedule(4, 0.1)(&tensor![0, 1, 3, 100]), tensor![0.025, 0.05, 0.1, 0.1]);
/// ```
///
/// # Panics
/// If `revs` is 0.
#[track_caller]
pub fn warmup_schedule<S: Schedule>(revs: usize, then: S) -> impl Fn(&Tensor) -> Tensor + use<S> {
    let revs = period("warmup_schedule", revs);
    move |revision| ((revision + 1) / revs).minimum(1) * then.at(&(revision - revs).rectify())
}
