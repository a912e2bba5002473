//! Training to the end, and noticing when it has diverged.

use std::fmt;

use itertools::Itertools;

use super::descent::Descent;
use super::revision::{Outcome, Revision};
use super::revisions::{Lessons, Position, Revisions};
use crate::api::Key;
use crate::error::{Error, OrPanic};
use crate::ir::{DType, Source};
use crate::tensor::{Recorded, Tensor};

/// Theta is looked over only this often. On a fault, the run goes back and finds the revision.
const CHECKED_EVERY: usize = 256;

/// A run in which the loss or theta stopped being finite.
#[derive(Clone)]
pub struct Divergence {
    revision: usize,
    theta: Vec<Tensor>,
    pub(super) report: Error,
}

impl Divergence {
    /// The revision at which it happened, counted from 1.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let error = naked_gradient_descent(0.1).try_fit(|theta| log(&theta[0]), &[0.into()], 10).unwrap_err();
    /// assert_eq!(error.revision(), 1);
    /// ```
    pub fn revision(&self) -> usize {
        self.revision
    }

    /// Theta before that revision: the last finite one, unless the run started from one that was not.
    /// If the objective does not repeat itself, it is the last that was seen to be finite, up to 256 revisions before.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let error = naked_gradient_descent(10.0).try_fit(|theta| sqr(&theta[0]), &[1.into()], 1000).unwrap_err();
    /// assert!(error.theta()[0].item().is_finite());
    /// ```
    pub fn theta(&self) -> &[Tensor] {
        &self.theta
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}

impl fmt::Debug for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}

impl std::error::Error for Divergence {}

/// The last place at which theta was seen to be finite, or the start.
pub(super) enum Sound {
    /// The run can go over the same ground again from here.
    Kept(Position),
    /// It can from the start too, once a heavy state has been made again from this theta.
    Start(Vec<Tensor>),
    /// It cannot go back, since a batch is gone once it has been used, and a heavy state is not kept twice.
    Passed { number: usize, theta: Vec<Tensor> },
}

impl Sound {
    /// The revision after which theta is next looked over.
    fn next_check(&self) -> usize {
        match self {
            Sound::Kept(at) => at.number.saturating_add(CHECKED_EVERY),
            Sound::Start(_) => CHECKED_EVERY,
            Sound::Passed { number, .. } => number.saturating_add(1),
        }
    }
}

impl Revisions<'_> {
    /// Makes `revs` more revisions, or as many as it has batches for, and gives the last.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let last = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]).run(3);
    /// assert_eq!(last.theta(), [1]);
    /// ```
    ///
    /// # Panics
    /// If the loss or theta stops being finite.
    #[track_caller]
    pub fn run(self, revs: usize) -> Revision {
        self.try_run(revs).map_err(|divergence| divergence.report).or_panic()
    }

    /// [`run`](Revisions::run), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let revisions = naked_gradient_descent(10.0).revisions(|theta| sqr(&theta[0]), &[1.into()]);
    /// assert!(revisions.try_run(1000).is_err());
    /// ```
    ///
    /// # Errors
    /// If the loss or theta stops being finite.
    pub fn try_run(mut self, revs: usize) -> Result<Revision, Divergence> {
        if let Some(divergence) = self.unsound_start(self.at.number, &self.theta()) {
            return Err(divergence);
        }
        let (mut sound, end) = (self.sound(true), self.at.number.saturating_add(revs));
        self.advance_soundly(&mut sound, end, end, |_| {})?;
        Ok(self.revision())
    }

    /// Revises up to revision `goal`, of a run that stops at `end`, and shows `seen` each loss.
    /// It gives false if the batches ran out first.
    pub(super) fn advance_soundly(
        &mut self,
        sound: &mut Sound,
        goal: usize,
        end: usize,
        mut seen: impl FnMut(f64),
    ) -> Result<bool, Divergence> {
        while self.at.number < goal {
            let due = sound.next_check().min(end);
            let is_acceptable = |loss: f64| {
                seen(loss);
                loss.is_finite()
            };
            if !self.advance(due.min(goal) - self.at.number, is_acceptable) {
                return Ok(false);
            }
            let is_due = self.at.number == due;
            if !self.at.loss.is_finite() || (is_due && self.unsound_parameter(&self.theta()).is_some()) {
                return Err(self.divergence_since(sound));
            }
            if is_due {
                *sound = self.sound(false);
            }
        }
        Ok(true)
    }

    /// This place, to fall back on.
    pub(super) fn sound(&self, is_start: bool) -> Sound {
        match (&self.lessons, self.is_heavy(), is_start) {
            (Lessons::Same(_), true, true) if self.at.number == 0 => Sound::Start(self.theta()),
            // A heavy state that was resumed, the caller holds anyway.
            (Lessons::Same(_), true, true) | (Lessons::Same(_), false, _) => Sound::Kept(self.at.clone()),
            _ => Sound::Passed { number: self.at.number, theta: self.theta() },
        }
    }

    fn theta(&self) -> Vec<Tensor> {
        self.course.deflate(&self.at.state)
    }

    /// The name of the first parameter that has learned a NaN or an infinity.
    fn unsound_parameter(&self, theta: &[Tensor]) -> Option<String> {
        let is_unsound = |&index: &usize| !theta[index].visible("fit").or_panic().is_all_finite();
        self.course.places().find(is_unsound).map(|index| self.course.name_of(index))
    }

    fn unsound_start(&self, number: usize, theta: &[Tensor]) -> Option<Divergence> {
        let cause =
            format!("parameter {} of the starting theta is not finite", self.unsound_parameter(theta)?);
        let report = Error::new("fit", cause, "start from finite numbers, such as those of `init_theta`");
        Some(Divergence { revision: number + 1, theta: theta.to_vec(), report })
    }

    fn divergence_at(
        &self,
        revision: usize,
        loss: f64,
        parameter: Option<String>,
        theta: Vec<Tensor>,
    ) -> Divergence {
        let data = loss.is_nan().then(|| self.recorded_objective(&theta)).flatten();
        let report = report(revision, loss, parameter, data.as_ref().and_then(gaps_in_data));
        Divergence { revision, theta, report }
    }

    /// Goes back to `sound` after a fault, if it can, and over the same ground one revision at a time.
    fn divergence_since(&mut self, sound: &Sound) -> Divergence {
        let (noticed, loss, parameter) =
            (self.at.number, self.at.loss, self.unsound_parameter(&self.theta()));
        let (number, mut theta) = match sound {
            Sound::Kept(at) => {
                self.at = at.clone();
                (at.number, self.theta())
            }
            Sound::Start(theta) => {
                self.at = Position::start(&self.course, theta).or_panic();
                (0, theta.clone())
            }
            Sound::Passed { number, theta } => (*number, theta.clone()),
        };
        let last_sound = theta.clone();
        if let Some(divergence) = self.unsound_start(number, &theta) {
            return divergence;
        }
        if let Lessons::Stream(_) = self.lessons {
            let cause = format!("{} at revision {noticed}", fault_of(loss, parameter));
            let report = Error::new("fit", cause, "look for NaN in that batch, or try a smaller alpha");
            return Divergence { revision: noticed, theta, report };
        }
        if let Sound::Passed { .. } = sound {
            return self.divergence_at(noticed, loss, parameter, theta);
        }
        while self.at.number < noticed {
            self.advance(1, |_| true);
            let (Position { number, loss, .. }, parameter) =
                (&self.at, self.unsound_parameter(&self.theta()));
            if !loss.is_finite() || parameter.is_some() {
                return self.divergence_at(*number, *loss, parameter, theta);
            }
            theta = self.theta();
        }
        let fault = fault_of(loss, parameter);
        let cause =
            format!("{fault} at revision {noticed}, but not when the run went over the same ground again");
        let help = "the objective reads something that changes, such as its next batch: look for NaN there";
        Divergence { revision: noticed, theta: last_sound, report: Error::new("fit", cause, help) }
    }
}

fn fault_of(loss: f64, parameter: Option<String>) -> String {
    match parameter {
        Some(name) if loss.is_finite() => format!("parameter {name} is no longer finite"),
        _ => format!("the loss is {loss}"),
    }
}

/// The count of NaNs, and the shape, of each tensor with any that an objective reads beside theta.
/// `None` where that would not tell the whole story.
fn gaps_in_data(objective: &Recorded) -> Option<Vec<String>> {
    let mut gaps = Vec::new();
    for data in &objective.captures {
        let data = data.visible("fit").ok()?;
        let count = data.not_equal(data).cast(DType::I64).sum(..).item();
        gaps.extend((count > 0.0).then(|| format!("{count} in a tensor of shape {}", data.shape())));
    }
    // A lone NaN may be a number of the data, or a constant of the objective.
    let mut nodes = objective.graph.nodes.iter();
    let has_lone_nan = nodes.any(|node| matches!(node.source, Source::Number(x) if x.to_f64().is_nan()));
    (!gaps.is_empty() || !has_lone_nan).then_some(gaps)
}

fn report(revision: usize, loss: f64, parameter: Option<String>, gaps: Option<Vec<String>>) -> Error {
    let fault = format!("{} at revision {revision}", fault_of(loss, parameter));
    let (finding, help) = match (revision, loss.is_finite(), gaps.as_deref()) {
        (_, _, Some(gaps @ [_, ..])) => (
            format!(", and the data holds NaN: {}", gaps.iter().take(3).format(", ")),
            match revision {
                1 => "drop or fill what is missing, as a table's `drop_missing` and `filled` do",
                _ => "drop or fill what is missing or, if the objective passes over it, try a smaller alpha",
            },
        ),
        (1, false, Some([])) => (
            ", but the data holds no NaN".into(),
            "nothing was revised yet, so look for an infinity, or a log, root or division of 0 in the objective",
        ),
        (1, false, None) => (
            String::new(),
            "nothing was revised yet, so look for NaN in the data, or a log, root or division of 0 in the objective",
        ),
        (1, true, _) => (
            String::new(),
            "look for a point where the objective has no finite slope, such as the root of 0, and check the rate",
        ),
        _ => (String::new(), "the steps are probably too long: try a smaller alpha, or scale the data down"),
    };
    Error::new("fit", fault + &finding, help)
}

impl Descent<'_> {
    /// Revises `theta` `revs` times, to make `obj` small.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let obj = l2_loss(line)(&tensor![0, 1, 2], &tensor![1, 3, 5]);
    /// let theta = naked_gradient_descent(0.05).fit(&obj, &[0.into(), 0.into()], 1000);
    /// assert_close!(tensor![theta[0], theta[1]], tensor![2, 1]);
    /// ```
    ///
    /// # Panics
    /// If a parameter that is not frozen is `I64` or a half float, or the loss or theta stops being finite.
    #[doc(alias("train", "minimize"))]
    #[track_caller]
    pub fn fit(&self, obj: impl Fn(&[Tensor]) -> Tensor, theta: &[Tensor], revs: usize) -> Vec<Tensor> {
        self.try_fit(obj, theta, revs).map_err(|divergence| divergence.report).or_panic()
    }

    /// [`fit`](Descent::fit), for an objective that is random. After `n` revisions it gets `key.at(n)`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let noisy = |theta: &[Tensor], key: &Key| sqr(&(&theta[0] - 3 + key.normal([])));
    /// let theta = naked_gradient_descent(0.001).fit_keyed(noisy, &[0.into()], 5000, &Key::new(1));
    /// assert_close!(theta[0], 3, 0.05);
    /// ```
    ///
    /// # Panics
    /// Where `fit` would.
    #[track_caller]
    pub fn fit_keyed<O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &Key) -> O,
        theta: &[Tensor],
        revs: usize,
        key: &Key,
    ) -> Vec<Tensor> {
        self.try_fit_keyed(obj, theta, revs, key).map_err(|divergence| divergence.report).or_panic()
    }

    /// [`fit`](Descent::fit), with an error in place of a panic where training diverges.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let error = naked_gradient_descent(10.0).try_fit(|theta| sqr(&theta[0]), &[1.into()], 1000).unwrap_err();
    /// assert!(error.to_string().contains("try a smaller alpha"));
    /// ```
    ///
    /// # Errors
    /// If the loss or theta stops being finite. The error holds the last finite theta.
    #[track_caller]
    pub fn try_fit(
        &self,
        obj: impl Fn(&[Tensor]) -> Tensor,
        theta: &[Tensor],
        revs: usize,
    ) -> Result<Vec<Tensor>, Divergence> {
        self.try_fit_keyed(move |theta, _| obj(theta), theta, revs, &Key::new(0))
    }

    /// [`fit_keyed`](Descent::fit_keyed), with an error in place of a panic where training diverges.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let obj = sampling_obj(l2_loss(line), &tensor![0, 1, 2], &tensor![1, 3, 5], 2);
    /// let tried = naked_gradient_descent(10.0).try_fit_keyed(obj, &[0.into(), 0.into()], 1000, &Key::new(1));
    /// assert!(tried.is_err());
    /// ```
    ///
    /// # Errors
    /// Where [`try_fit`](Descent::try_fit) has one.
    #[track_caller]
    pub fn try_fit_keyed<O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &Key) -> O,
        theta: &[Tensor],
        revs: usize,
        key: &Key,
    ) -> Result<Vec<Tensor>, Divergence> {
        let descent: &Descent<'_> = self;
        Ok(descent.revisions_keyed(obj, theta, key).try_run(revs)?.theta)
    }
}
