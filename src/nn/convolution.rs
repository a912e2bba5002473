//! Convolutions. Each is one product, whose result has its channels last in memory, where they fill a vector.

use super::depthwise::depthwise;
use super::window::places;
use crate::api::{ProductAxis, Slice, bind_in_one_type, contract};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Op, Product};
use crate::shape::{AxisMap, MappedAxis, Shape, checked_size};
use crate::tensor::Tensor;

/// How a kernel slides along `N` axes. By default: one place at a time, unpadded and undilated, over all channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution<const N: usize> {
    /// How far it moves at each step.
    pub stride: [usize; N],
    /// How many zeros lie on both sides of the input.
    pub pad: [usize; N],
    /// How far apart its taps are.
    pub dilation: [usize; N],
    /// The channels and the filters are cut into so many runs, and each run of filters sees only its own channels.
    pub groups: usize,
}

impl<const N: usize> Default for Convolution<N> {
    fn default() -> Self {
        Convolution { stride: [1; N], pad: [0; N], dilation: [1; N], groups: 1 }
    }
}

impl Convolution<2> {
    /// How many of these channels and filters one group has.
    pub(crate) fn each_group(&self, op: &'static str, [channels, filters]: [usize; 2]) -> Result<[usize; 2]> {
        let groups = self.groups;
        if groups == 0 || !channels.is_multiple_of(groups) || !filters.is_multiple_of(groups) {
            let cause =
                format!("{channels} channels and {filters} filters do not split into {groups} groups");
            return Err(Error::new(op, cause, "give a count of groups that divides both"));
        }
        Ok([channels / groups, filters / groups])
    }

    /// How far a window of so many taps reaches.
    fn spans(&self, op: &'static str, taps: [usize; 2]) -> Result<[usize; 2]> {
        if self.dilation.contains(&0) {
            let cause = format!("a dilation of {:?} puts all taps in one place", self.dilation);
            return Err(Error::new(op, cause, "give 1 for taps that are neighbours"));
        }
        let span = |k: usize| {
            taps[k].checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(self.dilation[k]).saturating_add(1))
        };
        Ok([0, 1].map(span))
    }
}

fn misfit(op: &'static str, input: &Tensor, kernel: &Tensor, help: &str) -> Error {
    let inputs = if op == "conv1d" { "signals" } else { "images" };
    let cause = format!(
        "cannot combine {inputs} of shape {} with a kernel of shape {}",
        input.shape(),
        kernel.shape()
    );
    Error::new(op, cause, help)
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
        self.conv2d_with(kernel, Convolution { stride, pad, ..Convolution::default() })
    }

    /// [`conv2d`](Tensor::conv2d), with dilation and groups. The kernel is `[filters, channels / groups, height, width]`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (image, kernel) = (tensor![[[1, 2, 3]], [[4, 5, 6]]], tensor![[[[1, 1]]], [[[10, 1]]]]);
    /// let how = Convolution { dilation: [1, 2], groups: 2, ..Convolution::default() };
    /// assert_eq!(image.conv2d_with(&kernel, how), tensor![[[4]], [[46]]]);
    /// ```
    ///
    /// # Panics
    /// Where `conv2d` would, if a dilation is 0, or unless the groups divide the channels and the filters.
    #[doc(alias("depthwise", "dilation", "groups"))]
    #[track_caller]
    pub fn conv2d_with(&self, kernel: &Tensor, how: Convolution<2>) -> Tensor {
        self.convolved(kernel, how).map_err(|error| error.named("conv2d")).or_panic()
    }

    /// [`conv2d_with`](Tensor::conv2d_with) along one axis: `[.., channels, length]` by `[filters, channels / groups, taps]`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 4]].conv1d(&tensor![[[-1, 1]]], Convolution::default()), tensor![[1, 2]]);
    /// ```
    ///
    /// # Panics
    /// Where `conv2d_with` would.
    #[doc(alias = "Conv1d")]
    #[track_caller]
    pub fn conv1d(&self, kernel: &Tensor, how: Convolution<1>) -> Tensor {
        let Convolution { stride: [stride], pad: [pad], dilation: [dilation], groups } = how;
        if !matches!((&self.shape()[..], &kernel.shape()[..]), (&[.., channels, _], &[_, seen, _]) if seen.checked_mul(groups) == Some(channels))
        {
            let help = "signals are [.., channels, length], and a kernel [filters, channels / groups, taps]";
            misfit("conv1d", self, kernel, help).raise();
        }
        let how = Convolution { stride: [1, stride], pad: [0, pad], dilation: [1, dilation], groups };
        let rows = self.unsqueeze(-2).convolved(&kernel.unsqueeze(-2), how);
        rows.map_err(|error| error.within("conv1d", "a signal is an image of one row")).or_panic().squeeze(-2)
    }

    fn convolved(&self, kernel: &Tensor, how: Convolution<2>) -> Result<Tensor> {
        let (shape, groups) = (self.shape(), how.groups);
        let (channels, filters, taps) = match (&shape[..], &kernel.shape()[..]) {
            (&[.., channels, _, _], &[filters, seen, height, width])
                if seen.checked_mul(groups) == Some(channels) =>
            {
                (channels, filters, [height, width])
            }
            _ => {
                let help = "images are [.., channels, height, width], and a kernel [filters, channels / groups, height, width]";
                return Err(misfit("conv2d", self, kernel, help));
            }
        };
        let [seen, made] = how.each_group("conv2d", [channels, filters])?;
        let [[height, width], stride] =
            places("conv2d", &shape, how.spans("conv2d", taps)?, how.stride, how.pad)?;
        let is_depthwise = groups > 1 && [seen, made] == [1, 1] && self.dtype() != DType::I64;
        if let Some(result) = is_depthwise.then(|| depthwise(self, kernel, how, [height, width])).flatten() {
            return Ok(result);
        }
        let outer = shape.len() - 3;
        let pads: Vec<_> = (0..outer).map(|_| 0).chain(how.pad).chain([0]).map(|pad| [pad; 2]).collect();
        let padded = self.with_axis_moved(outer, outer + 2)?.padded(&pads, &0.into())?;
        let images = padded.with_shape(Shape::joined(&padded.shape()[..outer + 2], &[groups, seen]))?;
        let mut bank = kernel.with_shape(Shape::of(&[groups, made, seen, taps[0], taps[1]]))?;
        if self.is_symbolic() && kernel.as_trace().is_none() {
            // A recording captures this kernel, so it can be laid out as the product reads it, once for all calls.
            // Winograd's way reads a channel's nine taps together, which would evict each other if they lay far apart.
            bank = match (taps, stride, seen) {
                ([3, 3], [1, 1], 128..) => {
                    bank.permute([0, 2, 3, 4, 1]).contiguous().permute([0, 4, 1, 2, 3])
                }
                _ => bank.permute([0, 3, 4, 2, 1]).contiguous().permute([0, 4, 3, 1, 2]),
            };
        }
        let loops = [
            ProductAxis { len: height, walks: [Some(0), None, Some(0)], stride: stride[0] },
            ProductAxis { len: width, walks: [Some(1), None, Some(1)], stride: stride[1] },
            ProductAxis::new(groups, [Some(2), Some(0), Some(2)]),
            ProductAxis::new(made, [None, Some(1), Some(3)]),
            ProductAxis { len: taps[0], walks: [Some(0), Some(3), None], stride: how.dilation[0] },
            ProductAxis { len: taps[1], walks: [Some(1), Some(4), None], stride: how.dilation[1] },
            ProductAxis::new(seen, [Some(3), Some(2), None]),
        ];
        contract("conv2d", [&images, &bank], [4, 5], &loops)?
            .with_shape(Shape::joined(&shape[..outer], &[height, width, filters]))?
            .with_axis_moved(outer + 2, outer)
    }

    /// The opposite of [`conv2d_with`](Tensor::conv2d_with): each pixel adds its multiple of the kernel to a larger image.
    ///
    /// The kernel is `[channels, filters / groups, height, width]`. `pad` is cut from both sides of the result, and
    /// `output_pad` is added to its end.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let doubling = Convolution { stride: [1, 2], ..Convolution::default() };
    /// let image = tensor![[[1, 10]]].conv_transpose2d(&tensor![[[[1, 2, 3]]]], doubling, [0, 0]);
    /// assert_eq!(image, tensor![[[1, 2, 13, 20, 30]]]);
    /// ```
    ///
    /// # Panics
    /// If the shapes or the groups do not fit, a stride or a dilation is 0, nothing is left of the result, or
    /// `output_pad` is below neither the stride nor the dilation.
    #[doc(alias("ConvTranspose2d", "deconvolution"))]
    #[track_caller]
    pub fn conv_transpose2d(&self, kernel: &Tensor, how: Convolution<2>, output_pad: [usize; 2]) -> Tensor {
        self.spread_by(kernel, how, output_pad).map_err(|error| error.named("conv_transpose2d")).or_panic()
    }

    fn spread_by(&self, kernel: &Tensor, how: Convolution<2>, output_pad: [usize; 2]) -> Result<Tensor> {
        const OP: &str = "conv_transpose2d";
        let (shape, Convolution { stride, pad, dilation, groups }) = (self.shape(), how);
        let (channels, image, made, taps) = match (&shape[..], &kernel.shape()[..]) {
            (&[.., channels, height, width], &[same, made, rows, columns]) if same == channels => {
                (channels, [height, width], made, [rows, columns])
            }
            _ => {
                let help = "images are [.., channels, height, width], and a kernel [channels, filters / groups, height, width]";
                return Err(misfit(OP, self, kernel, help));
            }
        };
        let ([seen, _], spans) =
            (how.each_group(OP, [channels, made.saturating_mul(groups)])?, how.spans(OP, taps)?);
        if (0..2).any(|k| stride[k] == 0 || output_pad[k] >= stride[k].max(dilation[k])) {
            let cause =
                format!("cannot spread by a stride of {stride:?}, with an output pad of {output_pad:?}");
            return Err(Error::new(
                OP,
                cause,
                "give a stride of 1 or more, and an output pad below it or the dilation",
            ));
        }
        let reach = |k: usize| image[k].saturating_sub(1).saturating_mul(stride[k]).saturating_add(spans[k]);
        let whole = [0, 1].map(|k| reach(k).saturating_add(output_pad[k]));
        if (0..2).any(|k| image[k] == 0 || taps[k] == 0 || whole[k] <= pad[k].saturating_mul(2)) {
            let cause = format!("a kernel of {taps:?} and a pad of {pad:?} leave nothing of shape {shape}");
            return Err(Error::new(OP, cause, "use a smaller pad, on an image that is not empty"));
        }
        let outer = &shape[..shape.len() - 3];
        let spread = Shape::joined(outer, &[whole[0], whole[1], groups, made]);
        checked_size(OP, &spread)?;
        // Each loop's length, and its axis and step in a cell of the images, of the kernel and of the result.
        let loops = [
            (image[0], [Some((1, 1)), None, Some((0, stride[0]))]),
            (image[1], [Some((2, 1)), None, Some((1, stride[1]))]),
            (taps[0], [None, Some((2, 1)), Some((0, dilation[0]))]),
            (taps[1], [None, Some((3, 1)), Some((1, dilation[1]))]),
            (groups, [Some((0, seen)), Some((0, seen)), Some((2, 1))]),
            (made, [None, Some((1, 1)), Some((3, 1))]),
            (seen, [Some((0, 1)), Some((0, 1)), None]),
        ];
        let map = |k: usize, rank: usize| {
            let first = if k == 1 { 0 } else { outer.len() };
            let frame = outer.iter().enumerate().map(|(axis, &len)| (len, (k != 1).then_some((axis, 1))));
            let cell =
                loops.iter().map(|(len, walks)| (*len, walks[k].map(|(axis, step)| (first + axis, step))));
            let mapped = |(len, walk): (usize, Option<(usize, usize)>)| {
                walk.map_or(MappedAxis::repeat(len), |(axis, step)| {
                    MappedAxis::along(axis, len, step as isize)
                })
            };
            AxisMap::new(rank, frame.chain(cell).map(mapped))
        };
        let maps = [map(0, shape.len()), map(1, 4), map(2, spread.len())];
        let kept = (0..outer.len())
            .map(|_| Slice::from(..))
            .chain((0..2).map(|k| (pad[k]..whole[k] - pad[k]).into()));
        // Otherwise each part of the product would gather the filters anew.
        let kernel = kernel.permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]);
        bind_in_one_type(OP, Op::Product(Product { shape: spread, maps }.into()), [self, &kernel])?
            .with_shape(Shape::joined(outer, &[whole[0], whole[1], groups * made]))?
            .try_slice(kept.collect::<Vec<_>>())?
            .with_axis_moved(outer.len() + 2, outer.len())
    }
}
