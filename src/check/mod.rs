//! Laws for your own operations: random tensors that shrink, and a check of gradients. Needs the feature `check`.
//!
//! ```
//! use little_tensor::check::{AtLeast, check_gradient, check_law};
//! use little_tensor::prelude::*;
//!
//! fn energy(t: &Tensor) -> Tensor {
//!     ext1(|row| dot(row, row), 1)(t)
//! }
//! check_law(|AtLeast::<1>(t)| energy(&t) == sum(&sqr(&t)));
//! check_law(|AtLeast::<1>(t)| check_gradient(|theta| energy(&theta[0]), &[t]));
//! ```
//!
//! | Argument of a law | What it holds |
//! |---|---|
//! | [`Tensor`](crate::Tensor) | Any shape up to rank 4, now and then with an empty axis. |
//! | [`AtLeast<R>`] | Rank `R` or more, with no empty axis. |
//! | [`SameShape`], [`Broadcastable`], [`Multipliable`] | Pairs that fit together. |
//! | [`Distinct<R>`] | Like `AtLeast`, with no ties and no zeros, where gradients have kinks. |
//! | [`Awkward<A>`] | Any of these but `Distinct`, with awkward numbers too. |
//!
//! All are `F64`, in a random [`Representation`].
//!
//! # Numbers
//!
//! - **Exact** numbers are the default: whole numbers, fractions down to 1/64, sizes up to 128, zeros of both signs
//!   and ties. Sums of products of up to three of them do not round, so `==` is fair.
//! - **Awkward** numbers are NaN, the infinities, the largest and the smallest floats, the neighbours of 1, and
//!   numbers that round or overflow, such as 0.1 and 1e160.

mod generators;
mod gradient;
mod numbers;
mod representation;
mod shrink;

use std::fmt::Debug;

pub use generators::{AtLeast, Awkward, Broadcastable, Distinct, Multipliable, SameShape};
pub use gradient::{check_gradient, try_check_gradient};
pub use quickcheck;
use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};
pub use representation::Representation;

/// Tries `law` on 100 random arguments, the same ones on every run. It may give a `bool`, or assert.
///
/// For several arguments, take a tuple. For another seed or size, use [`quickcheck`] itself; `QUICKCHECK_TESTS`
/// sets the count.
///
/// ```
/// use little_tensor::check::{Broadcastable, check_law};
///
/// check_law(|Broadcastable(t, u)| &t + &u == &u + &t);
/// ```
///
/// # Panics
/// If the law fails, with the smallest argument found on which it does.
#[doc(alias("quickcheck", "property", "for_all"))]
pub fn check_law<A: Arbitrary + Debug, R: Testable>(law: fn(A) -> R) {
    QuickCheck::new().rng(Gen::from_size_and_seed(5, 0)).quickcheck(law);
}
