//! Images at another size. Each way works on the rows, and then on the columns.

use crate::api::{select, shape_from_rank};
use crate::error::{Error, OrPanic};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// `along(t, axis, from, to)` of each of the last two axes, whose length is to go from `from` to `to`.
#[track_caller]
fn resized(
    op: &'static str,
    t: &Tensor,
    size: [usize; 2],
    along: fn(&Tensor, usize, usize, usize) -> Tensor,
) -> Tensor {
    let shape = shape_from_rank(op, t, 2);
    let outer = shape.len() - 2;
    if shape[outer..].contains(&0) {
        let cause = format!("the images of shape {shape} are empty");
        Error::new(op, cause, "give a height and a width of 1 or more; they are the last two axes").raise();
    }
    (0..2).fold(t.clone(), |t, k| along(&t, outer + k, shape[outer + k], size[k]))
}

/// `place * from / to`, rounded down.
fn scaled(place: usize, from: usize, to: usize) -> usize {
    (place as u128 * from as u128 / to as u128) as usize
}

/// Numbers in the type of `t`, which broadcast against it from `axis` on.
fn beside(t: &Tensor, axis: usize, shape: &[usize], number: impl Fn(&[usize]) -> f64) -> Tensor {
    let ones = vec![1; t.rank() - axis - shape.len()];
    Tensor::from_fn(Shape::joined(shape, &ones), number).cast(t.dtype())
}

impl Tensor {
    /// Its last two axes at another `size`, where row `i` is the old row `floor(i * old / new)`. Columns go alike.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2]].resize_nearest([2, 4]), tensor![[1, 1, 2, 2], [1, 1, 2, 2]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, or its height or width is 0.
    #[doc(alias("interpolate", "Upsample"))]
    #[track_caller]
    pub fn resize_nearest(&self, size: [usize; 2]) -> Tensor {
        resized("resize_nearest", self, size, |t, axis, from, to| {
            t.take(axis, Tensor::from_fn([to], |at| scaled(at[0], from, to)))
        })
    }

    /// Its last two axes at another `size`, where each pixel lies between the four old ones around its centre.
    ///
    /// It is PyTorch's `interpolate` without `align_corners` or `antialias`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[0, 4]].resize_bilinear([1, 4]), tensor![[0, 1, 3, 4]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, or its height or width is 0.
    #[track_caller]
    pub fn resize_bilinear(&self, size: [usize; 2]) -> Tensor {
        resized("resize_bilinear", &self.to_float().or_panic(), size, |t, axis, from, to| {
            let centre = |at: &[usize]| {
                ((at[0] as f64 + 0.5) * from as f64 / to as f64 - 0.5).clamp(0.0, (from - 1) as f64)
            };
            let [before, after] = [f64::floor, f64::ceil]
                .map(|round| t.take(axis, Tensor::from_fn([to], |at| round(centre(at)) as usize)));
            let share = beside(t, axis, &[to], |at| centre(at).fract());
            before * (1.0 - &share) + after * share
        })
    }

    /// Its last two axes at another `size`, where each pixel is the mean of the old ones that it touches.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 3, 7], [1, 3, 7]].adaptive_avg_pool2d([1, 2]), tensor![[2, 5]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, or its height or width is 0.
    #[doc(alias = "AdaptiveAvgPool2d")]
    #[track_caller]
    pub fn adaptive_avg_pool2d(&self, size: [usize; 2]) -> Tensor {
        resized("adaptive_avg_pool2d", &self.to_float().or_panic(), size, |t, axis, from, to| {
            if to > 0 && from.is_multiple_of(to) {
                let shape = t.shape();
                let windows =
                    Shape::joined(&Shape::joined(&shape[..axis], &[to, from / to]), &shape[axis + 1..]);
                return t.reshape(windows).mean(axis + 1);
            }
            let window = |place: usize| scaled(place, from, to)..from - scaled(to - place - 1, from, to);
            let shape = [to, (0..to).map(|place| window(place).len()).max().unwrap_or(0)];
            let taken =
                t.take(axis, Tensor::from_fn(shape, |at| (window(at[0]).start + at[1]).min(from - 1)));
            let is_inside = beside(&taken, axis, &shape, |at| f64::from(at[1] < window(at[0]).len()));
            select(&is_inside, taken, 0).sum(axis + 1) / is_inside.sum(1)
        })
    }
}
