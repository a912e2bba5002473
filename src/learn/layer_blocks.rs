//! A block for each of the usual layers.

use super::blocks::{Block, block, training_block};
use super::init::Parameter;
use super::targets::{linear, recu, relu};
use crate::api::{check_rate, shape_from_rank};
use crate::error::OrPanic;
use crate::nn::Convolution;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// PyTorch's defaults.
const NORM_EPSILON: f64 = 1e-5;
const NORM_MOMENTUM: f64 = 0.1;
const WEIGHT_AND_BIAS: [&str; 2] = ["weight", "bias"];

/// A [`relu`] layer from `inputs` numbers to `outputs`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = dense_block(4, 8);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([5, 4]), &theta).shape(), [5, 8]);
/// ```
#[doc(alias = "dense-block")]
#[track_caller]
pub fn dense_block(inputs: usize, outputs: usize) -> Block {
    block(relu, &[&[outputs, inputs], &[outputs]]).described("dense", WEIGHT_AND_BIAS)
}

/// A [`linear`] layer from `inputs` numbers to `outputs`. Most networks end with one.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = linear_block(4, 3);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([5, 4]), &theta).shape(), [5, 3]);
/// ```
#[track_caller]
pub fn linear_block(inputs: usize, outputs: usize) -> Block {
    block(linear, &[&[outputs, inputs], &[outputs]]).described("linear", WEIGHT_AND_BIAS)
}

/// A [`recu`] layer from signals of `depth` to signals of depth `filters`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = recu_block(1, 4, 3);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([16, 1]), &theta).shape(), [16, 4]);
/// ```
#[track_caller]
pub fn recu_block(depth: usize, filters: usize, width: usize) -> Block {
    block(recu, &[&[filters, width, depth], &[filters]]).described("recu", WEIGHT_AND_BIAS)
}

/// A function with no parameters, such as [`rectify`](crate::rectify) or [`Tensor::gelu`].
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(activation_block(rectify).target()(&tensor![-1, 2], &[]), tensor![0, 2]);
/// ```
#[track_caller]
pub fn activation_block(f: impl Fn(&Tensor) -> Tensor + Send + Sync + 'static) -> Block {
    block(move |t, _| f(t), &[]).described("activation", [])
}

/// [`conv2d`](Tensor::conv2d) from `channels` to `filters`, with a bias for each filter.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = conv2d_block(3, 16, [3, 3], [2, 2], [1, 1]);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([5, 3, 8, 8]), &theta).shape(), [5, 16, 4, 4]);
/// ```
#[track_caller]
pub fn conv2d_block(
    channels: usize,
    filters: usize,
    window: [usize; 2],
    stride: [usize; 2],
    pad: [usize; 2],
) -> Block {
    conv2d_with_block(channels, filters, window, Convolution { stride, pad, ..Convolution::default() })
}

/// [`conv2d_with`](Tensor::conv2d_with) from `channels` to `filters`, with a bias for each filter.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let depthwise = conv2d_with_block(16, 16, [3, 3], Convolution { groups: 16, ..Convolution::default() });
/// assert_eq!(*depthwise.shapes()[0].shape(), [16, 1, 3, 3]);
/// ```
///
/// # Panics
/// Unless the groups divide the channels and the filters.
#[track_caller]
pub fn conv2d_with_block(channels: usize, filters: usize, window: [usize; 2], how: Convolution<2>) -> Block {
    let [seen, _] = how.each_group("conv2d_with_block", [channels, filters]).or_panic();
    let layer =
        move |t: &Tensor, theta: &[Tensor]| t.conv2d_with(&theta[0], how) + theta[1].reshape([filters, 1, 1]);
    block(layer, &[&[filters, seen, window[0], window[1]], &[filters]]).described("conv2d", WEIGHT_AND_BIAS)
}

/// [`max_pool2d`](Tensor::max_pool2d).
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(max_pool2d_block([2, 2], [2, 2]).target()(&tensor![[1, 2], [3, 4]], &[]), tensor![[4]]);
/// ```
#[track_caller]
pub fn max_pool2d_block(window: [usize; 2], stride: [usize; 2]) -> Block {
    activation_block(move |t| t.max_pool2d(window, stride)).described("max_pool2d", [])
}

/// [`avg_pool2d`](Tensor::avg_pool2d).
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(avg_pool2d_block([2, 2], [2, 2]).target()(&tensor![[1, 2], [3, 4]], &[]), tensor![[2.5]]);
/// ```
#[track_caller]
pub fn avg_pool2d_block(window: [usize; 2], stride: [usize; 2]) -> Block {
    activation_block(move |t| t.avg_pool2d(window, stride)).described("avg_pool2d", [])
}

/// Lays the last `axes` axes end to end: 3 turns images of `[channels, height, width]` into rows.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(flatten_block(3).target()(&Tensor::ones([5, 2, 3, 4]), &[]).shape(), [5, 24]);
/// ```
#[track_caller]
pub fn flatten_block(axes: usize) -> Block {
    activation_block(move |t| {
        let shape = shape_from_rank("flatten_block", t, axes);
        let (outer, inner) = shape.split_at(shape.len() - axes);
        t.reshape(Shape::joined(outer, &[inner.iter().product()]))
    })
    .described("flatten", [])
}

/// Ones, then zeros.
fn gain_and_shift(len: usize) -> [Parameter; 2] {
    [1.0, 0.0].map(|start| Parameter::constant([len], start))
}

/// [`layer_norm`](Tensor::layer_norm) of rows of `len`, with an `eps` of 1e-5.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = layer_norm_block(2);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_close!(layer.target()(&tensor![10, 30], &theta), tensor![-1, 1], 1e-6);
/// ```
#[track_caller]
pub fn layer_norm_block(len: usize) -> Block {
    Block::new(|t, theta| t.layer_norm(&theta[0], &theta[1], NORM_EPSILON), gain_and_shift(len))
        .described("layer_norm", WEIGHT_AND_BIAS)
}

/// [`rms_norm`](Tensor::rms_norm) of rows of `len`, with an `eps` of 1e-5.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = rms_norm_block(2);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_close!(layer.target()(&tensor![-30, 30], &theta), tensor![-1, 1], 1e-6);
/// ```
#[track_caller]
pub fn rms_norm_block(len: usize) -> Block {
    Block::new(|t, theta| t.rms_norm(&theta[0], NORM_EPSILON), [Parameter::constant([len], 1.0)])
        .described("rms_norm", ["weight"])
}

/// [`group_norm`](Tensor::group_norm), with an `eps` of 1e-5.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = group_norm_block(2, 4);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_close!(layer.target()(&tensor![[10, 30, 90, 50]], &theta), tensor![[-1, 1, 1, -1]], 1e-6);
/// ```
#[track_caller]
pub fn group_norm_block(groups: usize, channels: usize) -> Block {
    Block::new(
        move |t, theta| t.group_norm(groups, &theta[0], &theta[1], NORM_EPSILON),
        gain_and_shift(channels),
    )
    .described("group_norm", WEIGHT_AND_BIAS)
}

/// [`batch_norm`](Tensor::batch_norm), with an `eps` of 1e-5 and a momentum of 0.1. Train it with [`Block::training`].
///
/// Its parameters are gamma, beta, and the running mean and variance, which follow no gradient.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = init_theta(batch_norm_block(1).shapes(), &Key::new(1));
/// assert_eq!(theta, [tensor![1], tensor![0], tensor![0], tensor![1]]);
/// ```
#[track_caller]
pub fn batch_norm_block(channels: usize) -> Block {
    let [ones, zeros] = gain_and_shift(channels);
    training_block(
        |t, theta| t.batch_norm(&theta[0], &theta[1], &theta[2].detach(), &theta[3].detach(), NORM_EPSILON),
        |t, theta, _| {
            let [result, mean, var] = t.batch_norm_training(
                &theta[0],
                &theta[1],
                &theta[2],
                &theta[3],
                NORM_MOMENTUM,
                NORM_EPSILON,
            );
            (result, vec![(2, mean), (3, var)])
        },
        [ones.clone(), zeros.clone(), zeros, ones],
    )
    .described("batch_norm", ["weight", "bias", "running_mean", "running_var"])
}

/// [`dropout`](crate::Key::dropout) under [`Block::training`], and nothing at inference.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(dropout_block(0.5).target()(&tensor![1, 2], &[]), tensor![1, 2]);
/// ```
///
/// # Panics
/// Unless `rate` is from 0 to 1.
#[track_caller]
pub fn dropout_block(rate: f64) -> Block {
    check_rate("dropout_block", rate);
    training_block(|t, _| t.clone(), move |t, _, key| (key.dropout(t, rate), Vec::new()), [])
        .described("dropout", [])
}
