//! Objectives that see a different batch of the data at each revision.

use super::revision::Outcome;
use crate::api::Key;
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Distribution, Op};
use crate::tensor::Tensor;

/// A loss that has its target, and expects data: `l2_loss(target)`, or [`Block::training`](crate::Block::training).
pub trait Expectant {
    /// The loss, alone or with new running statistics.
    type Outcome: Into<Outcome>;

    /// The loss of `theta` on these rows.
    ///
    /// ```
    /// use little_tensor::Expectant;
    /// use little_tensor::prelude::*;
    ///
    /// let loss = l2_loss(line).loss(&tensor![1, 2], &tensor![3, 5], &[2.into(), 0.into()], &Key::new(0));
    /// assert_eq!(loss, 2);
    /// ```
    fn loss(&self, xs: &Tensor, ys: &Tensor, theta: &[Tensor], key: &Key) -> Self::Outcome;
}

impl<F: Fn(&Tensor, &Tensor) -> O, O: Fn(&[Tensor]) -> Tensor> Expectant for F {
    type Outcome = Tensor;

    fn loss(&self, xs: &Tensor, ys: &Tensor, theta: &[Tensor], _: &Key) -> Tensor {
        self(xs, ys)(theta)
    }
}

/// `count` indices below `len`, drawn evenly and with replacement, as `I64`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let picks = samples(3, 100, &Key::new(1));
/// assert_eq!(picks.shape(), [100]);
/// assert!(picks.max(..) < 3);
/// ```
///
/// # Panics
/// If `len` is 0.
#[track_caller]
pub fn samples(len: usize, count: usize, key: &Key) -> Tensor {
    if len == 0 {
        Error::new("samples", "there is nothing to draw from", "give a length of 1 or more").raise();
    }
    key.integers(0..len, [count])
}

fn rows(op: &'static str, xs: &Tensor, ys: &Tensor, batch: usize) -> Result<usize> {
    let (left, right) = (xs.shape(), ys.shape());
    match (left.first(), right.first()) {
        _ if batch == 0 => {
            Err(Error::new(op, "a batch of 0 rows teaches nothing", "give a batch size of 1 or more"))
        }
        (Some(&rows), Some(&also)) if rows == also && rows > 0 => Ok(rows),
        _ => {
            let cause =
                format!("cannot pair the rows of xs, of shape {left}, with those of ys, of shape {right}");
            Err(Error::new(op, cause, "give both the same number of rows, and at least one"))
        }
    }
}

#[track_caller]
fn batched<E: Expectant>(
    op: &'static str,
    expectant: E,
    [xs, ys]: [Tensor; 2],
    batch: usize,
    order: fn(usize) -> Distribution,
) -> impl Fn(&[Tensor], &Key) -> E::Outcome {
    let order = order(rows(op, &xs, &ys, batch).or_panic());
    move |theta, key| {
        let picks = key.draw(op, order, DType::I64, &[batch]).or_panic();
        // What is drawn is in range, so it need not be checked as `trefs` would.
        let [xs, ys] = [&xs, &ys].map(|table| bind(Op::Take { axis: 0 }, &[table, &picks]).or_panic());
        expectant.loss(&xs, &ys, theta, &key.at(0))
    }
}

/// An objective of theta and a key: the loss on the `batch` rows that [`samples`] draws with that key.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let obj = sampling_obj(l2_loss(line), &tensor![0, 1, 2], &tensor![1, 3, 5], 2);
/// let theta = naked_gradient_descent(0.05).fit_keyed(obj, &[0.into(), 0.into()], 1000, &Key::new(1));
/// assert_close!(theta[0], 2);
/// ```
///
/// # Panics
/// If `batch` is 0, or `xs` and `ys` have no rows or differ in how many.
#[doc(alias("sampling-obj", "minibatch"))]
#[track_caller]
pub fn sampling_obj<E: Expectant>(
    expectant: E,
    xs: &Tensor,
    ys: &Tensor,
    batch: usize,
) -> impl Fn(&[Tensor], &Key) -> E::Outcome + use<E> {
    let order = |rows| Distribution::Integers { low: 0, high: rows as i64 };
    batched("sampling_obj", expectant, [xs.clone(), ys.clone()], batch, order)
}

/// Like [`sampling_obj`], but it goes through all rows in a shuffled order before it meets one again.
///
/// `key.at(n)`, which is what a descent gives revision `n`, picks the `n`th batch. Each epoch is shuffled afresh,
/// and a batch may straddle two, so no row is dropped and every batch is full.
///
/// ```
/// use little_tensor::prelude::*;
///
/// // With theta at 0 the loss is the sum of the squared ys, and two batches cover them all.
/// let obj = epoch_obj(l2_loss(line), &tensor![0, 0, 0, 0], &tensor![1, 2, 3, 4], 2);
/// let (theta, key) = ([0.into(), 0.into()], Key::new(1));
/// assert_eq!(obj(&theta, &key.at(0)) + obj(&theta, &key.at(1)), 1 + 4 + 9 + 16);
/// ```
///
/// # Panics
/// Where `sampling_obj` would.
#[doc(alias("DataLoader", "shuffle"))]
#[track_caller]
pub fn epoch_obj<E: Expectant>(
    expectant: E,
    xs: &Tensor,
    ys: &Tensor,
    batch: usize,
) -> impl Fn(&[Tensor], &Key) -> E::Outcome + use<E> {
    batched("epoch_obj", expectant, [xs.clone(), ys.clone()], batch, |rows| Distribution::Epochs { rows })
}
