//! Training on batches that come from outside, such as from files.

use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::mpsc::sync_channel;

use super::descent::Descent;
use super::fit::Divergence;
use super::revision::{Outcome, Revision};
use super::revisions::{Lesson, Lessons, Revisions};
use crate::api::Key;
use crate::error::OrPanic;
use crate::tensor::Tensor;
use crate::tree::{Tree, outline_of, refilled};

fn lessons<'a, B: Tree, O: Into<Outcome>>(
    obj: impl Fn(&[Tensor], &B, &Key) -> O + 'a,
    batches: impl Iterator<Item = B> + 'a,
) -> Lessons<'a> {
    let obj = Rc::new(obj);
    Lessons::Stream(Box::new(batches.fuse().map(move |batch| {
        let (obj, outline, leaves) = (obj.clone(), outline_of(&batch), batch.leaves());
        let on_leaves = move |theta: &[Tensor], leaves: &[Tensor], key: &Key| {
            obj(theta, &refilled(&batch, leaves.iter().cloned()), key).into()
        };
        Lesson { outline, leaves, obj: Box::new(on_leaves) }
    })))
}

impl Descent<'_> {
    /// Revises `theta` once for each of `batches`. The objective gets theta, the batch, and after `n` revisions `key.at(n)`.
    ///
    /// A batch is any [`Tree`], and each is asked for once. A compiled descent makes a plan for each shape of batch,
    /// so the last may be shorter.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let batches = (0..500).map(|n| Key::new(n).normal([4])).map(|xs| (2 * &xs + 1, xs));
    /// let obj = |theta: &[Tensor], (ys, xs): &(Tensor, Tensor), _: &Key| l2_loss(line)(xs, ys)(theta);
    /// let theta = naked_gradient_descent(0.05).compiled().fit_batches(obj, &[0.into(), 0.into()], batches, &Key::new(1));
    /// assert_close!(tensor![theta[0], theta[1]], tensor![2, 1]);
    /// ```
    ///
    /// # Panics
    /// Where [`fit`](Descent::fit) would.
    #[track_caller]
    pub fn fit_batches<B: Tree, O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &B, &Key) -> O,
        theta: &[Tensor],
        batches: impl IntoIterator<Item = B>,
        key: &Key,
    ) -> Vec<Tensor> {
        self.try_fit_batches(obj, theta, batches, key).map_err(|divergence| divergence.report).or_panic()
    }

    /// [`fit_batches`](Descent::fit_batches), with an error in place of a panic where training diverges.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (obj, batches) = (|theta: &[Tensor], x: &Tensor, _: &Key| &theta[0] / x, [tensor![1], tensor![0]]);
    /// let tried = naked_gradient_descent(0.1).try_fit_batches(obj, &[1.into()], batches, &Key::new(1));
    /// assert_eq!(tried.unwrap_err().revision(), 2);
    /// ```
    ///
    /// # Errors
    /// If the loss or theta stops being finite. The error holds the last finite theta.
    #[track_caller]
    pub fn try_fit_batches<B: Tree, O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &B, &Key) -> O,
        theta: &[Tensor],
        batches: impl IntoIterator<Item = B>,
        key: &Key,
    ) -> Result<Vec<Tensor>, Divergence> {
        let descent: &Descent<'_> = self;
        Ok(descent.revisions_batches(obj, theta, batches, key).try_run(usize::MAX)?.theta)
    }
}

impl<'a> Descent<'a> {
    /// The revisions that [`fit_batches`](Descent::fit_batches) makes. They end when the batches do.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (obj, batches) = (|theta: &[Tensor], x: &Tensor, _: &Key| &theta[0] * x, [tensor![1, 2], tensor![5]]);
    /// let revisions = naked_gradient_descent(1.0).revisions_batches(obj, &[0.into()], batches, &Key::new(1));
    /// assert!(revisions.map(|revision| revision.theta()[0].item()).eq([-3.0, -8.0]));
    /// ```
    ///
    /// # Panics
    /// Where [`revisions`](Descent::revisions) would.
    #[track_caller]
    pub fn revisions_batches<B: Tree, O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &B, &Key) -> O + 'a,
        theta: &[Tensor],
        batches: impl IntoIterator<Item = B, IntoIter: 'a>,
        key: &Key,
    ) -> Revisions<'a> {
        Revisions::new(self.starting(theta).or_panic(), lessons(obj, batches.into_iter()), key)
    }

    /// The revisions that follow `from`. `batches` are those that are still to come, and `key` is the one that the run
    /// began with. They then have the same bits as an unbroken run.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (obj, batch) = (|theta: &[Tensor], x: &Tensor, _: &Key| sqr(&(&theta[0] - x)), |n: usize| tensor![n]);
    /// let (adam, start, key) = (adam_gradient_descent(0.1, 0.9, 0.999), [0.into()], Key::new(1));
    /// let halfway = adam.revisions_batches(obj, &start, (0..10).map(batch), &key).run(5);
    /// let last = adam.resume_batches(obj, &halfway, (halfway.number()..10).map(batch), &key).last().unwrap();
    /// assert_eq!(last.theta(), adam.fit_batches(obj, &start, (0..10).map(batch), &key));
    /// ```
    ///
    /// # Panics
    /// Where [`resume`](Descent::resume) would.
    #[track_caller]
    pub fn resume_batches<B: Tree, O: Into<Outcome>>(
        &self,
        obj: impl Fn(&[Tensor], &B, &Key) -> O + 'a,
        from: &Revision,
        batches: impl IntoIterator<Item = B, IntoIter: 'a>,
        key: &Key,
    ) -> Revisions<'a> {
        Revisions::new(self.resuming(from).or_panic(), lessons(obj, batches.into_iter()), key)
    }
}

/// The same items, each prepared on another thread while the one before it is in use.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let batches = prefetch((0..3).map(|n| Key::new(n).normal([16, 2])));
/// assert_eq!(batches.count(), 3);
/// ```
///
/// # Panics
/// A panic in preparing an item comes out of the call that asks for that item.
#[doc(alias("num_workers", "DataLoader"))]
pub fn prefetch<T: Send + 'static>(
    items: impl IntoIterator<Item = T> + Send + 'static,
) -> impl Iterator<Item = T> {
    // The channel has no room, so the thread is one item ahead. It ends when nobody is left to take one.
    let (sender, receiver) = sync_channel(0);
    let mut worker =
        Some(std::thread::spawn(move || items.into_iter().all(|item| sender.send(item).is_ok())));
    std::iter::from_fn(move || {
        receiver.recv().ok().or_else(|| worker.take()?.join().err().map(|panic| resume_unwind(panic)))
    })
}
