//! The vocabulary of *The Little Learner*, as free functions that can be handed to `ext1` and `ext2`.
//!
//! Each is written for its base ranks, and extends to higher ones by descent.

macro_rules! functions {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name($($arg: $type),*) -> $result $body
    )*};
}

mod numbers;
mod rows;

pub use numbers::*;
pub use rows::*;

use super::elements::gathered;
use super::{Indices, nest};
use crate::error::{Error, OrPanic};
use crate::shape::{Index, Shape, frame};
use crate::tensor::Tensor;

/// The shape of `t`, which must have at least the base rank.
#[track_caller]
pub(crate) fn shape_from_rank(op: &'static str, t: &Tensor, base: usize) -> Shape {
    let shape = t.shape();
    if shape.len() < base {
        frame(op, &[(&shape, base)]).or_panic();
    }
    shape
}

functions! {
    /// How deeply `t` is nested. See [`Tensor::rank`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(rank(&tensor![[1, 2, 3]]), 2);
    /// ```
    fn rank(t: &Tensor) -> usize { t.rank() }
    /// The length of each axis of `t`. See [`Tensor::shape`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(shape(&tensor![[1, 2, 3]]), [1, 3]);
    /// ```
    fn shape(t: &Tensor) -> Shape { t.shape() }
    /// Whether `t` has rank 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(is_scalar(&sum(&tensor![1, 2])));
    /// ```
    fn is_scalar(t: &Tensor) -> bool { t.is_scalar() }
    /// Whether `t` has this rank.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(of_rank(1, &tensor![1, 2]));
    /// ```
    fn of_rank(rank: usize, t: &Tensor) -> bool { t.of_rank(rank) }
    /// How many elements `t` has. See [`Tensor::tlen`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tlen(&tensor![[1, 2, 3], [4, 5, 6]]), 2);
    /// ```
    fn tlen(t: &Tensor) -> usize { t.tlen() }
    /// One element of `t`. See [`Tensor::tref`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tref(&tensor![[1, 2], [3, 4]], 1), tensor![3, 4]);
    /// ```
    fn tref(t: &Tensor, index: impl Index) -> Tensor { t.tref(index) }
    /// Several elements of `t`. See [`Tensor::trefs`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(trefs(&tensor![10, 20, 30], [2, 0]), tensor![30, 10]);
    /// ```
    fn trefs(t: &Tensor, indices: impl Indices) -> Tensor { t.trefs(indices) }
    /// `t`, cut off from every gradient. See [`Tensor::detach`].
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(gradient_of(|theta| &theta[0] * detach(&theta[0]), &[tensor![3]]), [tensor![3]]);
    /// ```
    fn detach(t: &Tensor) -> Tensor { t.detach() }
    /// Zeros of the shape and element type of `t`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(zeroes(&tensor![[1, 2]]), tensor![[0, 0]]);
    /// ```
    fn zeroes(t: &Tensor) -> Tensor { t.zeros_like() }
}

/// The numbers of `t` in another shape. See [`Tensor::reshape`].
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(reshape([2, 2], &tensor![1, 2, 3, 4]), tensor![[1, 2], [3, 4]]);
/// ```
#[track_caller]
pub fn reshape<I>(shape: impl super::Lengths<I>, t: &Tensor) -> Tensor {
    t.reshape(shape)
}

/// The tensor of `f` of each element of `t`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(tmap(|row| row.tref(0), &tensor![[1, 2], [3, 4]]), tensor![1, 3]);
/// ```
///
/// # Panics
/// If `t` is a scalar, or the results differ in shape.
#[track_caller]
pub fn tmap(mut f: impl FnMut(&Tensor) -> Tensor, t: &Tensor) -> Tensor {
    shape_from_rank("tmap", t, 1);
    nest("tmap", &gathered("tmap", t.iter().map(|element| f(&element))).or_panic()).or_panic()
}

/// The tensor of `f` of each pair of elements of `t` and `u`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(tmap2(mul, &tensor![[1, 2], [3, 4]], &tensor![10, 100]), tensor![[10, 20], [300, 400]]);
/// ```
///
/// # Panics
/// If either is a scalar, their lengths differ, or the results differ in shape.
#[track_caller]
pub fn tmap2(mut f: impl FnMut(&Tensor, &Tensor) -> Tensor, t: &Tensor, u: &Tensor) -> Tensor {
    let (left, right) = (shape_from_rank("tmap2", t, 1), shape_from_rank("tmap2", u, 1));
    if left[0] != right[0] {
        let cause = format!("cannot pair the elements of shapes {left} and {right}");
        Error::new("tmap2", cause, "give both the same length, or let `ext2` stretch one").raise();
    }
    nest("tmap2", &gathered("tmap2", t.iter().zip(u).map(|(a, b)| f(&a, &b))).or_panic()).or_panic()
}
