//! Training as an iterator.

use std::sync::Arc;

use smallvec::SmallVec;

use super::descent::Descent;
use super::revision::{Outcome, Revision};
use super::stretch::{LONGEST, stretch};
use crate::api::Key;
use crate::compile::{Listed, Programs, record};
use crate::error::{Error, OrPanic, quietly};
use crate::gradient::parameters;
use crate::ir::{Kind, Scalar};
use crate::tensor::{Recorded, Tensor};

type KeyedObjective<'a> = dyn Fn(&[Tensor], &Key) -> Outcome + 'a;

/// Where a run has got to. It is cheap to copy, so a run can go back to it.
#[derive(Clone)]
pub(super) struct Position {
    pub number: usize,
    pub loss: f64,
    pub state: Arc<Vec<Tensor>>,
    history: Option<im::Vector<f64>>,
}

/// An endless iterator that makes one [`Revision`] at each step. See [`Descent::revisions`].
pub struct Revisions<'a> {
    pub(super) descent: Descent<'a>,
    obj: Box<KeyedObjective<'a>>,
    key: Key,
    /// By whether the state is traced.
    programs: Programs<bool>,
    pub(super) at: Position,
}

impl<'a> Descent<'a> {
    /// The endless revisions of `theta`, each of which follows the gradient of `obj`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let mut revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// let good = revisions.find(|revision| revision.loss() < 2.0).unwrap();
    /// assert_eq!((good.number(), good.theta()[0].item()), (4, 0.5));
    /// ```
    ///
    /// # Panics
    /// If a parameter is `I64`.
    #[track_caller]
    pub fn revisions(&self, obj: impl Fn(&[Tensor]) -> Tensor + 'a, theta: &[Tensor]) -> Revisions<'a> {
        self.revisions_keyed(move |theta, _| obj(theta), theta, &Key::new(0))
    }

    /// [`revisions`](Descent::revisions), for an objective that is random. After `n` revisions it gets `key.at(n)`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let obj = sampling_obj(l2_loss(line), &tensor![0, 1, 2], &tensor![1, 3, 5], 2);
    /// let mut revisions = naked_gradient_descent(0.05).revisions_keyed(obj, &[0.into(), 0.into()], &Key::new(1));
    /// assert_close!(revisions.nth(999).unwrap().theta()[0], 2);
    /// ```
    ///
    /// # Panics
    /// If a parameter is `I64`.
    #[track_caller]
    pub fn revisions_keyed<O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &Key) -> O + 'a,
        theta: &[Tensor],
        key: &Key,
    ) -> Revisions<'a> {
        let state = Arc::new(self.inflate(&parameters("gradient_descent", theta).or_panic()));
        self.starting_at(Position { number: 0, loss: f64::NAN, state, history: None }, obj, key)
    }

    /// The revisions that follow `from`. With the same descent and objective, they have the same bits as an unbroken run.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let obj = l2_loss(line)(&tensor![0, 1, 2], &tensor![1, 3, 5]);
    /// let (adam, start) = (adam_gradient_descent(0.01, 0.9, 0.999), [0.into(), 0.into()]);
    /// let halfway = adam.revisions(&obj, &start).run(50);
    /// assert_eq!(adam.resume(&obj, &halfway).run(50).theta(), adam.fit(&obj, &start, 100));
    /// ```
    ///
    /// # Panics
    /// If `from` was made by another kind of descent. Its rates may differ.
    #[track_caller]
    pub fn resume(&self, obj: impl Fn(&[Tensor]) -> Tensor + 'a, from: &Revision) -> Revisions<'a> {
        self.resume_keyed(move |theta, _| obj(theta), from, &Key::new(0))
    }

    /// [`resume`](Descent::resume), for an objective that is random. `key` is the one that the run began with.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let obj = sampling_obj(l2_loss(line), &tensor![0, 1, 2], &tensor![1, 3, 5], 2);
    /// let (naked, start, key) = (naked_gradient_descent(0.01), [0.into(), 0.into()], Key::new(1));
    /// let halfway = naked.revisions_keyed(&obj, &start, &key).run(50);
    /// let last = naked.resume_keyed(&obj, &halfway, &key).run(50);
    /// assert_eq!(last.theta(), naked.fit_keyed(&obj, &start, 100, &key));
    /// ```
    ///
    /// # Panics
    /// Where `resume` would.
    #[track_caller]
    pub fn resume_keyed<O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &Key) -> O + 'a,
        from: &Revision,
        key: &Key,
    ) -> Revisions<'a> {
        let Revision { number, loss, theta, state, history, kind } = from.clone();
        let help = "resume with the descent that made it, or start afresh from its `theta()`";
        let (has, needs) = (state.len(), theta.len() * self.width);
        if has != needs {
            let cause =
                format!("the state holds {has} tensors, but this descent keeps {needs} for such a theta");
            Error::new("resume", cause, help).raise();
        }
        if let Some(kind) = kind.filter(|kind| kind != self.kind) {
            let cause =
                format!("the state was made by {kind:?}, and means something else to {:?}", self.kind);
            Error::new("resume", cause, help).raise();
        }
        self.starting_at(Position { number, loss, state, history }, obj, key)
    }

    fn starting_at<O: Into<Outcome>>(
        &self,
        at: Position,
        obj: impl Fn(&[Tensor], &Key) -> O + 'a,
        key: &Key,
    ) -> Revisions<'a> {
        let obj = Box::new(move |theta: &[Tensor], key: &Key| obj(theta, key).into());
        Revisions { descent: self.clone(), obj, key: key.clone(), programs: Programs::checked(), at }
    }
}

impl Revisions<'_> {
    /// Makes each revision carry the losses from here on. See [`Revision::history`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// let last = revisions.with_history().run(3);
    /// assert!(last.history().unwrap().iter().eq(&[64.0, 16.0, 4.0]));
    /// ```
    #[must_use]
    pub fn with_history(mut self) -> Self {
        self.at.history.get_or_insert_default();
        self
    }

    /// Makes `revs` revisions, or fewer if one has a loss that is not `acceptable`. Every finite loss must be.
    pub(super) fn advance(&mut self, revs: usize, mut acceptable: impl FnMut(f64) -> bool) {
        let end = self.at.number.saturating_add(revs);
        while self.at.number < end {
            let count = LONGEST.min(end - self.at.number);
            let mut next = if self.descent.is_compiled { self.compiled(count) } else { self.eager() };
            let losses = next.pop().expect("the losses come last");
            let at = &mut self.at;
            match Arc::get_mut(&mut at.state) {
                Some(state) => *state = next,
                None => at.state = Arc::new(next),
            }
            let mut goes_on = true;
            let note = |losses: &[f64]| {
                for &loss in losses.iter().take(count) {
                    (at.number, at.loss, goes_on) = (at.number + 1, loss, acceptable(loss));
                    at.history.iter_mut().for_each(|history| history.push_back(loss));
                    if !loss.is_finite() {
                        break;
                    }
                }
            };
            losses
                .visible("gradient_descent")
                .and_then(|losses| losses.with_values("gradient_descent", note))
                .or_panic();
            if !goes_on {
                return;
            }
        }
    }

    /// The next state, and then the loss of this one. The revision's number comes as an integer and as a float.
    fn revise(&self, state: &[Tensor], number: &Tensor, revision: &Tensor) -> Vec<Tensor> {
        let (descent, key) = (&self.descent, self.key.at(number));
        descent.origin.call(&[[]; 0], || descent.step(|theta| (self.obj)(theta, &key), state, revision))
    }

    fn eager(&self) -> Vec<Tensor> {
        self.revise(&self.at.state, &integer(self.at.number), &Tensor::from(self.at.number as f64))
    }

    /// The state after up to `count` revisions, and then their losses.
    fn compiled(&self, count: usize) -> Vec<Tensor> {
        let (state, clocks) = (&self.at.state, [self.at.number, count].map(integer));
        let is_traced = state.iter().any(|tensor| tensor.settled().as_trace().is_some());
        let on_list = |args: &[Tensor]| {
            let [state @ .., first, count] = args else { unreachable!("they were put there") };
            let revise =
                |state: &[Tensor], number: &Tensor, revision: &Tensor| self.revise(state, number, revision);
            Listed::from(stretch(&revise, state, [first, count], is_traced).or_panic())
        };
        let results = self.programs.all(
            &is_traced,
            &state.iter().chain(&clocks).collect::<SmallVec<_, 8>>(),
            count,
            &on_list,
        );
        results.unwrap_or_else(|error| self.descent.origin.call(&[[]; 0], || error.raise())).leaves
    }

    /// The objective, for any theta like this one and any revision, unless it looks at their values.
    pub(super) fn recorded_objective(&self, theta: &[Tensor]) -> Option<Recorded> {
        let types = [integer(0)].iter().chain(theta).map(Tensor::ty).collect();
        let loss = |args: &[Tensor]| Ok(vec![(self.obj)(&args[1..], &self.key.at(&args[0])).loss]);
        quietly(|| record(types, loss))?.ok()
    }

    pub(super) fn revision(&self) -> Revision {
        let Position { number, loss, state, history } = self.at.clone();
        Revision {
            number,
            loss,
            theta: self.descent.deflate(&state),
            state,
            history,
            kind: Some(self.descent.kind.into()),
        }
    }
}

fn integer(number: usize) -> Tensor {
    Tensor::Scalar(Scalar::integer(Kind::I64, number as i64))
}

impl Iterator for Revisions<'_> {
    type Item = Revision;

    fn next(&mut self) -> Option<Revision> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Revision> {
        self.advance(skipped.saturating_add(1), |_| true);
        Some(self.revision())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}
