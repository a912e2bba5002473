//! Windows that slide over images. Pairs are `[height, width]`.

use super::fused;
use crate::api::{ProductAxis, contract};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Fold};
use crate::shape::{AxisMap, AxisSet, MappedAxis, checked_size, frame};
use crate::tensor::Tensor;

/// How many places a window has along the last two axes of `shape`, and how far apart they are.
fn places(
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
    /// Slides each filter of `kernel`, `[filters, channels, height, width]`, over images of shape
    /// `[.., channels, height, width]`, with `pad` zeros on both sides. The result is `[.., filters, height, width]`.
    ///
    /// As in PyTorch, the filters are not flipped. To add a bias, give it the shape `[filters, 1, 1]`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let image = tensor![[[1, 2, 3], [4, 5, 6]]];
    /// assert_eq!(image.conv2d(&Tensor::ones([1, 1, 2, 2]), [1, 1], [0, 0]), tensor![[[12, 16]]]);
    /// ```
    ///
    /// # Panics
    /// If a rank is wrong, the channels differ, a stride is 0, or the kernel is larger than the padded image.
    #[doc(alias("convolution", "Conv2d"))]
    #[track_caller]
    pub fn conv2d(&self, kernel: &Tensor, stride: [usize; 2], pad: [usize; 2]) -> Tensor {
        self.try_conv2d(kernel, stride, pad).map_err(|error| error.named("conv2d")).or_panic()
    }

    fn try_conv2d(&self, kernel: &Tensor, stride: [usize; 2], pad: [usize; 2]) -> Result<Tensor> {
        let (shape, bank) = (self.shape(), kernel.shape());
        let (filters, channels, window) = match (&shape[..], &bank[..]) {
            ([.., given, _, _], &[filters, channels, height, width]) if *given == channels => {
                (filters, channels, [height, width])
            }
            _ => {
                let cause = format!("cannot combine images of shape {shape} with a kernel of shape {bank}");
                let help = "images are [.., channels, height, width], and a kernel [filters, channels, height, width]";
                return Err(Error::new("conv2d", cause, help));
            }
        };
        let [[height, width], stride] = places("conv2d", &shape, window, stride, pad)?;
        let outer = shape.len() - 3;
        let pads: Vec<_> = (0..outer).map(|_| 0).chain([pad[0], pad[1], 0]).map(|pad| [pad; 2]).collect();
        // The result is computed with its channels last in memory, where they fill a vector.
        let padded = self.with_axis_moved(outer, outer + 2)?.padded(&pads, &0.into())?;
        let loops = [
            ProductAxis { len: height, walks: [Some(0), None, Some(0)], stride: stride[0] },
            ProductAxis { len: width, walks: [Some(1), None, Some(1)], stride: stride[1] },
            ProductAxis::new(filters, [None, Some(0), Some(2)]),
            ProductAxis::new(window[0], [Some(0), Some(2), None]),
            ProductAxis::new(window[1], [Some(1), Some(3), None]),
            ProductAxis::new(channels, [Some(2), Some(1), None]),
        ];
        contract("conv2d", [&padded, kernel], [3, 4], &loops)?.with_axis_moved(outer + 2, outer)
    }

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
