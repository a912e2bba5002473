//! Targets and layers: functions of an input and theta. Each takes the first parameters that it needs.

use crate::api::book::{correlate, dot, dot_2_1};
use crate::api::shape_from_rank;
use crate::error::{Combinator, Error, OrPanic, Result};
use crate::tensor::Tensor;

fn too_few(op: &'static str, needed: usize, theta: &[Tensor]) -> Error {
    let cause = format!("needs {needed} parameters, but theta has {}", theta.len());
    Error::new(op, cause, "give theta a tensor for each; `init_theta` makes them from a block's shapes")
}

fn first<'a, const N: usize>(op: &'static str, theta: &'a [Tensor]) -> Result<&'a [Tensor; N]> {
    theta.first_chunk().ok_or_else(|| too_few(op, N, theta))
}

/// `w * x + b`, where theta is `[w, b]`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(line(&tensor![0, 1, 2], &[2.into(), 1.into()]), tensor![1, 3, 5]);
/// ```
///
/// # Panics
/// Like every target, if theta is too short or its shapes do not fit the input.
#[track_caller]
pub fn line(x: &Tensor, theta: &[Tensor]) -> Tensor {
    let [w, b] = first("line", theta).or_panic();
    w * x + b
}

/// `a * x² + b * x + c`, where theta is `[a, b, c]`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(quad(&tensor![10], &[1.into(), 2.into(), 3.into()]), tensor![123]);
/// ```
#[track_caller]
pub fn quad(x: &Tensor, theta: &[Tensor]) -> Tensor {
    let [a, b, c] = first("quad", theta).or_panic();
    a * x.sqr() + b * x + c
}

/// `dot(w, t) + b`, where theta is `[w, b]`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(plane(&tensor![[1, 2], [3, 4]], &[tensor![10, 1], 100.into()]), tensor![112, 134]);
/// ```
#[track_caller]
pub fn plane(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [w, b] = first("plane", theta).or_panic();
    dot(w, t) + b
}

/// `dot_2_1(w, t) + b`, where theta is `[w, b]`, of shapes `[outputs, inputs]` and `[outputs]`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(linear(&tensor![1, 2], &[tensor![[10, 1], [0, -1]], tensor![100, 0]]), tensor![112, -2]);
/// ```
#[doc(alias("Linear", "affine"))]
#[track_caller]
pub fn linear(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [w, b] = first("linear", theta).or_panic();
    dot_2_1(w, t) + b
}

/// A layer of neurons: [`linear`], rectified.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(relu(&tensor![1, 2], &[tensor![[10, 1], [0, -1]], tensor![100, 0]]), tensor![112, 0]);
/// ```
#[track_caller]
pub fn relu(t: &Tensor, theta: &[Tensor]) -> Tensor {
    linear(t, first::<2>("relu", theta).or_panic()).rectify()
}

/// `correlate(bank, t) + b`, where theta is `[bank, b]`, of shapes `[filters, width, depth]` and `[filters]`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = [tensor![[[-1], [0], [1]]], tensor![1]];
/// assert_eq!(corr(&tensor![[1], [2], [4]], &theta), tensor![[3], [4], [-1]]);
/// ```
#[track_caller]
pub fn corr(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [bank, b] = first("corr", theta).or_panic();
    correlate(bank, t) + b
}

/// A layer of filters: [`corr`], rectified.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = [tensor![[[-1], [0], [1]]], tensor![1]];
/// assert_eq!(recu(&tensor![[1], [2], [4]], &theta), tensor![[3], [4], [0]]);
/// ```
#[track_caller]
pub fn recu(t: &Tensor, theta: &[Tensor]) -> Tensor {
    corr(t, first::<2>("recu", theta).or_panic()).rectify()
}

#[track_caller]
fn chained(
    op: &'static str,
    layer: fn(&Tensor, &[Tensor]) -> Tensor,
    k: usize,
) -> impl Fn(&Tensor, &[Tensor]) -> Tensor + Copy {
    let chain = Combinator::here(op);
    move |t, theta| {
        chain.call(&[t.shape()], || {
            if theta.len() / 2 < k {
                too_few(op, k.saturating_mul(2), theta).raise();
            }
            theta.chunks(2).take(k).fold(t.clone(), |t, theta| layer(&t, theta))
        })
    }
}

/// The target of `k` [`relu`] layers, each taking the next two parameters.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = [tensor![[2]], tensor![1], tensor![[10]], tensor![0]];
/// assert_eq!(k_relu(2)(&tensor![3], &theta), tensor![70]);
/// ```
#[doc(alias = "k-relu")]
#[track_caller]
pub fn k_relu(k: usize) -> impl Fn(&Tensor, &[Tensor]) -> Tensor + Copy {
    chained("k_relu", relu, k)
}

/// The target of `k` [`recu`] layers, each taking the next two parameters.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let theta = [tensor![[[2]]], tensor![1], tensor![[[10]]], tensor![0]];
/// assert_eq!(k_recu(2)(&tensor![[3], [-3]], &theta), tensor![[70], [0]]);
/// ```
#[doc(alias = "k-recu")]
#[track_caller]
pub fn k_recu(k: usize) -> impl Fn(&Tensor, &[Tensor]) -> Tensor + Copy {
    chained("k_recu", recu, k)
}

/// [`Tensor::softmax`] as a layer, with no parameters.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(softmax(&tensor![3, 3], &[]), tensor![0.5, 0.5]);
/// ```
#[track_caller]
pub fn softmax(t: &Tensor, _theta: &[Tensor]) -> Tensor {
    t.softmax()
}

/// The mean segment of a signal of shape `[segments, depth]`, as a layer with no parameters.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(signal_avg(&tensor![[1, 10], [3, 30]], &[]), tensor![2, 20]);
/// ```
#[doc(alias = "signal-avg")]
#[track_caller]
pub fn signal_avg(t: &Tensor, _theta: &[Tensor]) -> Tensor {
    shape_from_rank("signal_avg", t, 2);
    t.mean(-2)
}
