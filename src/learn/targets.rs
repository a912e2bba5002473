//! Targets and layers: functions of an input and theta. Each takes the first parameters that it needs.

use crate::error::{Combinator, Error, OrPanic, Result};
use crate::ops::book::{correlate, dot, dot_2_1};
use crate::ops::shape_from_rank;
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
/// # Panics
/// Like every target, if theta is too short or its shapes do not fit the input.
#[track_caller]
pub fn line(x: &Tensor, theta: &[Tensor]) -> Tensor {
    let [w, b] = first("line", theta).or_panic();
    w * x + b
}

/// `a * x² + b * x + c`, where theta is `[a, b, c]`.
#[track_caller]
pub fn quad(x: &Tensor, theta: &[Tensor]) -> Tensor {
    let [a, b, c] = first("quad", theta).or_panic();
    a * x.sqr() + b * x + c
}

/// `dot(w, t) + b`, where theta is `[w, b]`.
#[track_caller]
pub fn plane(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [w, b] = first("plane", theta).or_panic();
    dot(w, t) + b
}

/// `dot_2_1(w, t) + b`, where theta is `[w, b]`, of shapes `[outputs, inputs]` and `[outputs]`.
#[doc(alias("Linear", "affine"))]
#[track_caller]
pub fn linear(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [w, b] = first("linear", theta).or_panic();
    dot_2_1(w, t) + b
}

/// A layer of neurons: [`linear`], rectified.
#[track_caller]
pub fn relu(t: &Tensor, theta: &[Tensor]) -> Tensor {
    linear(t, first::<2>("relu", theta).or_panic()).rectify()
}

/// `correlate(bank, t) + b`, where theta is `[bank, b]`, of shapes `[filters, width, depth]` and `[filters]`.
#[track_caller]
pub fn corr(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [bank, b] = first("corr", theta).or_panic();
    correlate(bank, t) + b
}

/// A layer of filters: [`corr`], rectified.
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
#[doc(alias = "k-relu")]
#[track_caller]
pub fn k_relu(k: usize) -> impl Fn(&Tensor, &[Tensor]) -> Tensor + Copy {
    chained("k_relu", relu, k)
}

/// The target of `k` [`recu`] layers, each taking the next two parameters.
#[doc(alias = "k-recu")]
#[track_caller]
pub fn k_recu(k: usize) -> impl Fn(&Tensor, &[Tensor]) -> Tensor + Copy {
    chained("k_recu", recu, k)
}

/// [`Tensor::softmax`] as a layer, with no parameters.
#[track_caller]
pub fn softmax(t: &Tensor, _theta: &[Tensor]) -> Tensor {
    t.softmax()
}

/// The mean segment of a signal of shape `[segments, depth]`, as a layer with no parameters.
#[doc(alias = "signal-avg")]
#[track_caller]
pub fn signal_avg(t: &Tensor, _theta: &[Tensor]) -> Tensor {
    shape_from_rank("signal_avg", t, 2);
    t.mean(-2)
}
