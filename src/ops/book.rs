//! The vocabulary of *The Little Learner*, as free functions that can be handed to `ext1` and `ext2`.
//!
//! Each is written for its base ranks, and extends to higher ones by descent.

use super::elements::gathered;
use super::products::with_equal_rows;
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

macro_rules! functions {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name($($arg: $type),*) -> $result $body
    )*};
}

functions! {
    /// How deeply `t` is nested. See [`Tensor::rank`].
    fn rank(t: &Tensor) -> usize { t.rank() }
    /// The length of each axis of `t`. See [`Tensor::shape`].
    fn shape(t: &Tensor) -> Shape { t.shape() }
    /// Whether `t` has rank 0.
    fn is_scalar(t: &Tensor) -> bool { t.is_scalar() }
    /// Whether `t` has this rank.
    fn of_rank(rank: usize, t: &Tensor) -> bool { t.of_rank(rank) }
    /// How many elements `t` has. See [`Tensor::tlen`].
    fn tlen(t: &Tensor) -> usize { t.tlen() }
    /// One element of `t`. See [`Tensor::tref`].
    fn tref(t: &Tensor, index: impl Index) -> Tensor { t.tref(index) }
    /// Several elements of `t`. See [`Tensor::trefs`].
    fn trefs(t: &Tensor, indices: impl Indices) -> Tensor { t.trefs(indices) }
    /// `t`, cut off from every gradient. See [`Tensor::detach`].
    fn detach(t: &Tensor) -> Tensor { t.detach() }
    /// Zeros of the shape and element type of `t`.
    fn zeroes(t: &Tensor) -> Tensor { t.zeros_like() }

    /// `t + u`.
    fn add(t: &Tensor, u: &Tensor) -> Tensor { t + u }
    /// `t - u`.
    fn sub(t: &Tensor, u: &Tensor) -> Tensor { t - u }
    /// `t * u`, number by number.
    fn mul(t: &Tensor, u: &Tensor) -> Tensor { t * u }
    /// `t / u`, number by number.
    fn div(t: &Tensor, u: &Tensor) -> Tensor { t / u }
    /// Each number of `t` to the power of that of `u`.
    #[doc(alias = "expt")]
    fn pow(t: &Tensor, u: &Tensor) -> Tensor { t.pow(u) }
    /// The square of each number.
    fn sqr(t: &Tensor) -> Tensor { t.sqr() }
    /// The square root of each number.
    fn sqrt(t: &Tensor) -> Tensor { t.sqrt() }
    /// `e` to the power of each number.
    fn exp(t: &Tensor) -> Tensor { t.exp() }
    /// The natural logarithm of each number.
    fn log(t: &Tensor) -> Tensor { t.log() }
    /// The size of each number.
    fn abs(t: &Tensor) -> Tensor { t.abs() }
    /// Zero in place of each negative number.
    fn rectify(t: &Tensor) -> Tensor { t.rectify() }

    /// 1 where `t` equals `u`, else 0.
    #[doc(alias = "=-1")]
    fn equal(t: &Tensor, u: &Tensor) -> Tensor { t.equal(u) }
    /// 1 where `t` differs from `u`, else 0.
    fn not_equal(t: &Tensor, u: &Tensor) -> Tensor { t.not_equal(u) }
    /// 1 where `t` is less than `u`, else 0.
    fn less(t: &Tensor, u: &Tensor) -> Tensor { t.less(u) }
    /// 1 where `t` is at most `u`, else 0.
    fn less_equal(t: &Tensor, u: &Tensor) -> Tensor { t.less_equal(u) }
    /// 1 where `t` is greater than `u`, else 0.
    fn greater(t: &Tensor, u: &Tensor) -> Tensor { t.greater(u) }
    /// 1 where `t` is at least `u`, else 0.
    fn greater_equal(t: &Tensor, u: &Tensor) -> Tensor { t.greater_equal(u) }
}

/// The numbers of `t` in another shape. See [`Tensor::reshape`].
#[track_caller]
pub fn reshape<I: Index>(shape: impl AsRef<[I]>, t: &Tensor) -> Tensor {
    t.reshape(shape)
}

/// The tensor of `f` of each element of `t`.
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

/// Adds up each innermost row, so the result is one rank lower.
///
/// # Panics
/// If `t` is a scalar, which has no row to add up.
#[inline]
#[track_caller]
pub fn sum(t: &Tensor) -> Tensor {
    t.sum(-1)
}

/// Adds up the columns of each innermost matrix.
///
/// # Panics
/// If the rank of `t` is below 2.
#[doc(alias = "sum-cols")]
#[track_caller]
pub fn sum_cols(t: &Tensor) -> Tensor {
    shape_from_rank("sum_cols", t, 2);
    t.sum(-2)
}

/// The largest number of each innermost row.
///
/// # Panics
/// If `t` is a scalar, or its rows are empty.
#[track_caller]
pub fn max(t: &Tensor) -> Tensor {
    t.max(-1)
}

/// The position of the first largest number of each innermost row, as `I64`.
///
/// # Panics
/// If `t` is a scalar, or its rows are empty.
#[track_caller]
pub fn argmax(t: &Tensor) -> Tensor {
    t.argmax(-1)
}

/// Lays the rows of each innermost matrix end to end.
///
/// # Panics
/// If the rank of `t` is below 2.
#[track_caller]
pub fn flatten(t: &Tensor) -> Tensor {
    let shape = shape_from_rank("flatten", t, 2);
    let (outer, matrix) = shape.split_at(shape.len() - 2);
    t.with_shape(Shape::joined(outer, &[matrix[0] * matrix[1]])).or_panic()
}

/// Each innermost row of `t`, followed by that of `u`.
///
/// # Panics
/// If either is a scalar, or their leading axes do not broadcast.
#[track_caller]
pub fn concat(t: &Tensor, u: &Tensor) -> Tensor {
    let outer = frame("concat", &[(&t.shape(), 1), (&u.shape(), 1)]).or_panic();
    let [t, u] =
        [t, u].map(|part| part.stretched("concat", &Shape::joined(&outer, &part.shape()[part.rank() - 1..])));
    Tensor::concat(&[t.or_panic(), u.or_panic()], -1)
}

/// The sum of the products of two rows.
///
/// # Panics
/// If either is a scalar, the rows differ in length, or the leading axes do not broadcast.
#[doc(alias("dot-product", "inner", "vecdot"))]
#[track_caller]
pub fn dot(w: &Tensor, t: &Tensor) -> Tensor {
    w.try_dot(t).or_panic()
}

/// Each row of the matrix `w`, times the row `t`.
///
/// # Panics
/// If a rank is too low, the rows differ in length, or the leading axes do not broadcast.
#[doc(alias = "*-2-1")]
#[track_caller]
pub fn star_2_1(w: &Tensor, t: &Tensor) -> Tensor {
    let [left, right] = with_equal_rows("star_2_1", [w, t], [2, 1]).or_panic();
    frame("star_2_1", &[(&left, 2), (&right, 1)]).or_panic();
    w * t.unsqueeze(-2)
}

/// The [`dot`] of each row of the matrix `w` with the row `t`.
///
/// # Panics
/// If a rank is too low, the rows differ in length, or the leading axes do not broadcast.
#[doc(alias("dot-product-2-1", "matvec"))]
#[track_caller]
pub fn dot_2_1(w: &Tensor, t: &Tensor) -> Tensor {
    w.try_dot_2_1(t).or_panic()
}

/// Slides each filter of `bank`, `[filters, width, depth]`, along `signal`, `[segments, depth]`, with zeros beyond
/// its ends. The result is `[segments, filters]`.
///
/// # Panics
/// If a rank is too low, the width is even, or the depths differ.
#[doc(alias = "conv1d")]
#[track_caller]
pub fn correlate(bank: &Tensor, signal: &Tensor) -> Tensor {
    bank.try_correlate(signal).or_panic()
}
