//! Windows that slide over images, and pooling over them. Pairs are `[height, width]`.

use super::fused;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Fold};
use crate::shape::{AxisMap, AxisSet, MappedAxis, checked_size, frame};
use crate::tensor::Tensor;

/// How many places a window has along the last two axes of `shape`, and how far apart they are.
pub(super) fn places(
    op: &'static str,
    shape: &[usize],
    window: [usize; 2],
    stride: [usize; 2],
    pad: [usize; 2],
) -> Result<[[usize; 2]; 2]> {
    let image = [0, 1].map(|k| shape[shape.len() - 2 + k].saturating_add(pad[k].saturating_mul(2)));
    if stride.contains(&0) || window.contains(&0) {
        let cause =
            format!("cannot slide a window of {window:?} by a stride of {stride:?} over shape {shape:?}");
        return Err(Error::new(op, cause, "give both a height and a width of 1 or more"));
    }
    if window[0] > image[0] || window[1] > image[1] {
        let cause = format!(
            "a window of {window:?} does not fit in shape {shape:?}, whose padded image is {image:?}"
        );
        return Err(Error::new(
            op,
            cause,
            "use a smaller window, or pad the image; the last two axes are its height and width",
        ));
    }
    // A stride that is never taken may be large enough to overflow an offset.
    Ok([[0, 1].map(|k| (image[k] - window[k]) / stride[k] + 1), [0, 1].map(|k| stride[k].min(image[k]))])
}

impl Tensor {
    /// The mean of each `window` of the last two axes, `stride` apart. Partial windows are dropped.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3, 4], [5, 6, 7, 8]].avg_pool2d([2, 2], [2, 2]), tensor![[3.5, 5.5]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, a stride is 0, or the window is larger than the image.
    #[doc(alias = "AvgPool2d")]
    #[track_caller]
    pub fn avg_pool2d(&self, window: [usize; 2], stride: [usize; 2]) -> Tensor {
        let (map, axes) = windows("avg_pool2d", &self.shape(), window, stride).or_panic();
        let sums = self.to_float().and_then(|x| x.viewed(map)?.fold(Fold::Sum, axes, false)).or_panic();
        sums / (window[0] * window[1]) as f64
    }

    /// The largest number of each `window` of the last two axes, `stride` apart. Partial windows are dropped,
    /// and ties share the gradient evenly.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3, 4], [5, 6, 7, 8]].max_pool2d([2, 2], [2, 2]), tensor![[6, 8]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, a stride is 0, or the window is larger than the image.
    #[doc(alias = "MaxPool2d")]
    #[track_caller]
    pub fn max_pool2d(&self, window: [usize; 2], stride: [usize; 2]) -> Tensor {
        let (map, axes) = windows("max_pool2d", &self.shape(), window, stride).or_panic();
        let largest =
            |x: &Tensor| x.viewed(map.clone()).and_then(|all| all.fold(Fold::Max, axes, false)).or_panic();
        if self.dtype() == DType::I64 {
            return largest(self);
        }
        fused!([window[0], window[1], stride[0], stride[1]].map(|n| n as u64), [self], |[x]| largest(&x))
    }

    /// [`max_pool2d`](Tensor::max_pool2d), where a window may reach `pad` places past each edge.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[-1, -2, -3]].max_pool2d_padded([1, 2], [1, 2], [0, 1]), tensor![[-1, -2]]);
    /// ```
    ///
    /// # Panics
    /// Where `max_pool2d` would on the padded image, or if `pad` is more than half the window.
    #[track_caller]
    pub fn max_pool2d_padded(&self, window: [usize; 2], stride: [usize; 2], pad: [usize; 2]) -> Tensor {
        let pads = pads_for("max_pool2d_padded", &self.shape(), window, stride, pad).or_panic();
        let lowest =
            if self.dtype() == DType::I64 { Tensor::from(i64::MIN) } else { f64::NEG_INFINITY.into() };
        self.pad(pads, lowest).max_pool2d(window, stride)
    }

    /// [`avg_pool2d`](Tensor::avg_pool2d), where a window may reach `pad` places past each edge.
    /// With `count_pad`, those places count as zeros. Otherwise the mean is that of the others.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[2, 4, 8]].avg_pool2d_padded([1, 2], [1, 2], [0, 1], true), tensor![[1, 6]]);
    /// assert_eq!(tensor![[2, 4, 8]].avg_pool2d_padded([1, 2], [1, 2], [0, 1], false), tensor![[2, 6]]);
    /// ```
    ///
    /// # Panics
    /// Where `avg_pool2d` would on the padded image, or if `pad` is more than half the window.
    #[track_caller]
    pub fn avg_pool2d_padded(
        &self,
        window: [usize; 2],
        stride: [usize; 2],
        pad: [usize; 2],
        count_pad: bool,
    ) -> Tensor {
        let shape = self.shape();
        let pads = pads_for("avg_pool2d_padded", &shape, window, stride, pad).or_panic();
        let (means, outer) = (self.pad(&pads, 0).avg_pool2d(window, stride), shape.len() - 2);
        if count_pad {
            return means;
        }
        let inside = Tensor::ones(&shape[outer..]).pad(&pads[outer..], 0).avg_pool2d(window, stride);
        &means / inside.cast(means.dtype())
    }
}

/// The padding of each axis, if every window then holds some of the image.
fn pads_for(
    op: &'static str,
    shape: &[usize],
    window: [usize; 2],
    stride: [usize; 2],
    pad: [usize; 2],
) -> Result<Vec<[usize; 2]>> {
    let outer = frame(op, &[(shape, 2)])?.len();
    places(op, shape, window, stride, pad)?;
    if (0..2).any(|k| pad[k] > window[k] / 2 || shape[outer + k] == 0) {
        let cause =
            format!("with a pad of {pad:?}, a window of {window:?} could lie mostly outside shape {shape:?}");
        return Err(Error::new(
            op,
            cause,
            "pad by half the window at most, around an image that is not empty",
        ));
    }
    Ok((0..outer).map(|_| 0).chain(pad).map(|pad| [pad; 2]).collect())
}

/// A view with the numbers of each window along two new last axes, and those axes.
fn windows(
    op: &'static str,
    shape: &[usize],
    window: [usize; 2],
    stride: [usize; 2],
) -> Result<(AxisMap, AxisSet)> {
    let outer = frame(op, &[(shape, 2)])?.len();
    let [counts, stride] = places(op, shape, window, stride, [0, 0])?;
    let mut map = AxisMap::permutation(shape, 0..outer);
    map.axes.extend([0, 1].map(|k| MappedAxis::along(outer + k, counts[k], stride[k] as isize)));
    map.axes.extend([0, 1].map(|k| MappedAxis::along(outer + k, window[k], 1)));
    checked_size(op, &map.shape())?;
    Ok((map, (outer + 2..outer + 4).collect()))
}
