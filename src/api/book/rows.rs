//! The book's functions of rows and matrices.

use super::shape_from_rank;
use crate::api::products::with_equal_rows;
use crate::error::OrPanic;
use crate::shape::{Shape, frame};
use crate::tensor::Tensor;

/// Adds up each innermost row, so the result is one rank lower.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let rainfall = tensor![[1, 2], [10, 20]];
/// assert_eq!(sum(&rainfall), tensor![3, 30]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(sum_cols(&tensor![[1, 2], [10, 20]]), tensor![11, 22]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(max(&tensor![[1, 5, 2], [7, 0, 3]]), tensor![5, 7]);
/// ```
///
/// # Panics
/// If `t` is a scalar, or its rows are empty.
#[track_caller]
pub fn max(t: &Tensor) -> Tensor {
    t.max(-1)
}

/// The position of the first largest number of each innermost row, as `I64`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(argmax(&tensor![[1, 5, 5], [7, 0, 3]]), tensor![1, 0]);
/// ```
///
/// # Panics
/// If `t` is a scalar, or its rows are empty.
#[track_caller]
pub fn argmax(t: &Tensor) -> Tensor {
    t.argmax(-1)
}

/// Lays the rows of each innermost matrix end to end.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(flatten(&tensor![[1, 2], [3, 4]]), tensor![1, 2, 3, 4]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(concat(&tensor![[1, 2], [3, 4]], &tensor![9]), tensor![[1, 2, 9], [3, 4, 9]]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(dot(&tensor![10, 1], &tensor![[1, 2], [3, 4]]), tensor![12, 34]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(star_2_1(&tensor![[1, 2], [3, 4]], &tensor![10, 1]), tensor![[10, 2], [30, 4]]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(dot_2_1(&tensor![[1, 2], [3, 4], [5, 6]], &tensor![10, 1]), tensor![12, 34, 56]);
/// ```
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
/// ```
/// use little_tensor::prelude::*;
///
/// let rise = tensor![[[-1], [0], [1]]];
/// assert_eq!(correlate(&rise, &tensor![[1], [2], [4]]), tensor![[2], [3], [-2]]);
/// ```
///
/// # Panics
/// If a rank is too low, the width is even, or the depths differ.
#[doc(alias = "conv1d")]
#[track_caller]
pub fn correlate(bank: &Tensor, signal: &Tensor) -> Tensor {
    bank.try_correlate(signal).or_panic()
}
