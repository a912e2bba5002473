//! Training as an iterator.

use std::sync::Arc;

use smallvec::SmallVec;

use super::course::Course;
use super::descent::Descent;
use super::revision::{Outcome, Revision};
use super::stretch::{next_stretch, stretch};
use crate::api::Key;
use crate::compile::{Listed, Programs, record};
use crate::error::{Error, OrPanic, Result, quietly};
use crate::ir::{Kind, Scalar};
use crate::tensor::{Recorded, Tensor};
use crate::tree::Outline;

/// From so many numbers on, a second copy of a state would matter.
const HEAVY: usize = 1 << 22;

/// An objective of theta, the leaves of a batch, and a key.
type OnLeaves<'a> = dyn Fn(&[Tensor], &[Tensor], &Key) -> Outcome + 'a;

/// What a revision learns from.
pub(super) struct Lesson<'a> {
    pub obj: Box<OnLeaves<'a>>,
    pub leaves: Vec<Tensor>,
    pub outline: Outline,
}

pub(super) enum Lessons<'a> {
    /// The same for every revision, so a run can go back and make one again.
    Same(Lesson<'a>),
    Stream(Box<dyn Iterator<Item = Lesson<'a>> + 'a>),
}

impl<'a> Lessons<'a> {
    fn keyed<O: Into<Outcome>>(obj: impl Fn(&[Tensor], &Key) -> O + 'a) -> Lessons<'a> {
        let obj = Box::new(move |theta: &[Tensor], _: &[Tensor], key: &Key| obj(theta, key).into());
        Lessons::Same(Lesson { obj, leaves: Vec::new(), outline: Outline::new() })
    }
}

/// Where a run has got to. It is cheap to copy, so a run can go back to it.
#[derive(Clone)]
pub(super) struct Position {
    pub number: usize,
    pub loss: f64,
    pub state: Arc<Vec<Tensor>>,
    history: Option<im::Vector<f64>>,
}

impl Position {
    pub fn start(course: &Course<'_>, theta: &[Tensor]) -> Result<Position> {
        Ok(Position { number: 0, loss: f64::NAN, state: Arc::new(course.inflate(theta)?), history: None })
    }

    /// Counts one more revision.
    pub fn note(&mut self, loss: f64) {
        (self.number, self.loss) = (self.number + 1, loss);
        self.history.iter_mut().for_each(|history| history.push_back(loss));
    }

    pub fn revision(self, course: &Course<'_>) -> Revision {
        let Position { number, loss, state, history } = self;
        let (kind, names) = (Some(course.kind.clone()), course.names.clone());
        Revision { number, loss, theta: course.deflate(&state), state, history, kind, names }
    }
}

/// An iterator that makes one [`Revision`] at each step. It is endless, unless it has batches that end.
/// See [`Descent::revisions`].
pub struct Revisions<'a> {
    pub(super) course: Course<'a>,
    pub(super) lessons: Lessons<'a>,
    key: Key,
    /// By the most revisions in a stretch, and the structure of the batch.
    programs: Programs<(usize, Outline)>,
    pub(super) at: Position,
    /// It is not kept before the first revision, which may give the state other shapes or move it to a GPU.
    is_heavy: Option<bool>,
    /// The revision that is under way may overwrite the state.
    is_spent: bool,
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
    /// If a parameter that is not frozen is `I64` or a half float.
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
    /// If a parameter that is not frozen is `I64` or a half float.
    #[track_caller]
    pub fn revisions_keyed<O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &Key) -> O + 'a,
        theta: &[Tensor],
        key: &Key,
    ) -> Revisions<'a> {
        Revisions::new(self.starting(theta).or_panic(), Lessons::keyed(obj), key)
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
    /// If `from` was made by another kind of descent. Its rates may differ, but not what it freezes.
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
        Revisions::new(self.resuming(from).or_panic(), Lessons::keyed(obj), key)
    }

    pub(super) fn starting(&self, theta: &[Tensor]) -> Result<(Course<'a>, Position)> {
        let course = Course::new(self, theta)?;
        Position::start(&course, theta).map(|at| (course, at))
    }

    pub(super) fn resuming(&self, from: &Revision) -> Result<(Course<'a>, Position)> {
        let Revision { number, loss, theta, state, history, kind, names } = from.clone();
        let mut course = Course::new(self, &theta)?;
        let (has, needs) = (state.len(), course.state_len());
        let mut both = names.iter().zip(&course.names).flat_map(|(saved, own)| saved.iter().zip(own.iter()));
        let cause = if has != needs {
            format!("the state holds {has} tensors, but this descent keeps {needs} for such a theta")
        } else if let Some(kind) = kind.filter(|kind| *kind != course.kind) {
            format!("the state was made by {kind:?}, and means something else to {:?}", course.kind)
        } else if let Some((saved, own)) = both.find(|(saved, own)| saved != own) {
            format!("the state has parameter {saved:?} where this descent has {own:?}")
        } else {
            course.names = course.names.take().or(names);
            return Ok((course, Position { number, loss, state, history }));
        };
        Err(Error::new(
            "resume",
            cause,
            "resume with the descent that made it, or start afresh from its `theta()`",
        ))
    }
}

impl<'a> Revisions<'a> {
    pub(super) fn new(
        (course, at): (Course<'a>, Position),
        lessons: Lessons<'a>,
        key: &Key,
    ) -> Revisions<'a> {
        let (key, programs) = (key.clone(), Programs::checked());
        Revisions { course, lessons, key, programs, at, is_heavy: None, is_spent: false }
    }

    /// Whether the state is revised in place from call to call, to spare a second copy.
    pub(super) fn is_heavy(&self) -> bool {
        self.is_heavy.unwrap_or_else(|| {
            let buffers = self.at.state.iter().filter(|tensor| matches!(tensor, Tensor::Flat(_)));
            self.course.is_compiled && buffers.map(Tensor::size).sum::<usize>() >= HEAVY
        })
    }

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
    /// It gives false if the batches ran out first.
    pub(super) fn advance(&mut self, revs: usize, mut acceptable: impl FnMut(f64) -> bool) -> bool {
        let (end, mut goes_on) = (self.at.number.saturating_add(revs), true);
        while goes_on && self.at.number < end {
            let batch = if let Lessons::Stream(stream) = &mut self.lessons { stream.next() } else { None };
            let (lesson, [count, longest]) = match (&self.lessons, &batch) {
                (Lessons::Same(lesson), _) => (lesson, next_stretch(&self.at.state, end - self.at.number)),
                (_, Some(lesson)) => (lesson, [1, 1]),
                (_, None) => return false,
            };
            let mut next = if self.course.is_compiled {
                assert!(
                    !self.is_spent,
                    "these revisions cannot go on after a panic: `resume` from one that you kept"
                );
                self.is_spent = self.is_heavy() && Arc::get_mut(&mut self.at.state).is_some();
                let next = self.compiled(lesson, count, longest);
                self.is_spent = false;
                next
            } else {
                self.eager(lesson)
            };
            let losses = next.pop().expect("the losses come last");
            match Arc::get_mut(&mut self.at.state) {
                Some(state) => *state = next,
                None => self.at.state = Arc::new(next),
            }
            self.is_heavy = Some(self.is_heavy());
            let note = |losses: &[f64]| {
                for &loss in losses.iter().take(count) {
                    self.at.note(loss);
                    goes_on = acceptable(loss);
                    if !loss.is_finite() {
                        break;
                    }
                }
            };
            losses
                .visible("gradient_descent")
                .and_then(|losses| losses.with_values("gradient_descent", note))
                .or_panic();
        }
        true
    }

    /// The next state, and then the loss of this one. The revision's number comes as an integer and as a float.
    fn revise(
        &self,
        lesson: &Lesson<'_>,
        batch: &[Tensor],
        state: &[Tensor],
        clocks: [&Tensor; 2],
    ) -> Vec<Tensor> {
        let (course, key) = (&self.course, self.key.at(clocks[0]));
        course
            .origin
            .call(&[[]; 0], || course.step(|theta| (lesson.obj)(theta, batch, &key), state, clocks[1]))
    }

    fn eager(&self, lesson: &Lesson<'_>) -> Vec<Tensor> {
        let number = self.at.number;
        self.revise(lesson, &lesson.leaves, &self.at.state, [&integer(number), &Tensor::from(number as f64)])
    }

    /// The state after up to `count` revisions, and then their losses.
    fn compiled(&self, lesson: &Lesson<'_>, count: usize, longest: usize) -> Vec<Tensor> {
        let (state, clocks) = (&self.at.state, [self.at.number, count].map(integer));
        let is_traced = state.iter().any(|tensor| tensor.settled().as_trace().is_some());
        let longest = if is_traced { 1 } else { longest };
        let on_list = |args: &[Tensor]| {
            let (batch, rest) = args.split_at(lesson.leaves.len());
            let [state @ .., first, count] = rest else { unreachable!("they were put there") };
            let revise = |state: &[Tensor], number: &Tensor, revision: &Tensor| {
                self.revise(lesson, batch, state, [number, revision])
            };
            Listed::from(stretch(&revise, state, [first, count], longest).or_panic())
        };
        let args: SmallVec<_, 8> = lesson.leaves.iter().chain(state.iter()).chain(&clocks).collect();
        let spent = if self.is_spent { lesson.leaves.len()..lesson.leaves.len() + state.len() } else { 0..0 };
        let results =
            self.programs.spending(spent, &(longest, lesson.outline.clone()), &args, count, &on_list);
        results.unwrap_or_else(|error| self.course.origin.call(&[[]; 0], || error.raise())).leaves
    }

    /// The objective, for any theta like this one and any revision, unless it looks at their values.
    pub(super) fn recorded_objective(&self, theta: &[Tensor]) -> Option<Recorded> {
        let Lessons::Same(lesson) = &self.lessons else { return None };
        let types = [integer(0)].iter().chain(theta).map(Tensor::ty).collect();
        let loss = |args: &[Tensor]| Ok(vec![(lesson.obj)(&args[1..], &[], &self.key.at(&args[0])).loss]);
        quietly(|| record(types, loss))?.ok()
    }

    pub(super) fn revision(&self) -> Revision {
        self.at.clone().revision(&self.course)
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
        self.advance(skipped.saturating_add(1), |_| true).then(|| self.revision())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.lessons {
            Lessons::Same(_) => (usize::MAX, None),
            Lessons::Stream(stream) => stream.size_hint(),
        }
    }
}
