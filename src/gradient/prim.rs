//! Functions of plain numbers, with a derivative that a user supplies.

use std::panic::Location;
use std::sync::Arc;

use crate::api::apply;
use crate::error::OrPanic;
use crate::ir::{Func, Prim, Shared};
use crate::tensor::Tensor;

#[track_caller]
fn prim(
    name: &'static str,
    value: impl Fn([f64; 3]) -> f64 + Send + Sync + 'static,
    gradients: Vec<Shared<Prim>>,
) -> Shared<Prim> {
    Shared(Arc::new(Prim { name, value: Box::new(value), gradients, built_at: Location::caller() }))
}

/// A differentiable operation on each number, from two functions of plain numbers.
///
/// `gradient(x, z)` is `z` times the slope of `value` at `x`. Both may be called from several threads, in any order.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let atan = prim1(|x| x.atan(), |x, z| z / (1.0 + x * x));
/// assert_eq!(gradient_of(|theta| atan(&theta[0]), &[tensor![0, 1]]), [tensor![1, 0.5]]);
/// ```
///
/// # Panics
/// The operation panics if its second derivative is asked for.
#[track_caller]
pub fn prim1(
    value: impl Fn(f64) -> f64 + Send + Sync + 'static,
    gradient: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> impl Fn(&Tensor) -> Tensor + Clone + Send + Sync {
    let gradients = vec![prim("prim1", move |[x, z, _]| gradient(x, z), Vec::new())];
    let prim = prim("prim1", move |[x, ..]| value(x), gradients);
    move |t| apply(Func::Prim(prim.clone()), [t]).map_err(|error| error.built_at(prim.0.built_at)).or_panic()
}

/// Like [`prim1`], for pairs of numbers from operands that broadcast.
///
/// `gradient(a, b, z)` gives `z` times the slope by `a`, and `z` times the slope by `b`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let hypot = prim2(f64::hypot, |a, b, z| (z * a / a.hypot(b), z * b / a.hypot(b)));
/// let slopes = gradient_of(|theta| hypot(&theta[0], &theta[1]), &[3.into(), 4.into()]);
/// assert_eq!(slopes, [0.6.into(), Tensor::from(0.8)]);
/// ```
///
/// # Panics
/// The operation panics if the shapes do not broadcast, or its second derivative is asked for.
#[track_caller]
pub fn prim2(
    value: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
    gradient: impl Fn(f64, f64, f64) -> (f64, f64) + Send + Sync + 'static,
) -> impl Fn(&Tensor, &Tensor) -> Tensor + Clone + Send + Sync {
    let by_a = Arc::new(gradient);
    let by_b = by_a.clone();
    let gradients = vec![
        prim("prim2", move |[a, b, z]| by_a(a, b, z).0, Vec::new()),
        prim("prim2", move |[a, b, z]| by_b(a, b, z).1, Vec::new()),
    ];
    let prim = prim("prim2", move |[a, b, _]| value(a, b), gradients);
    move |t, u| {
        apply(Func::Prim(prim.clone()), [t, u]).map_err(|error| error.built_at(prim.0.built_at)).or_panic()
    }
}
