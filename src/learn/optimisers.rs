//! The usual gradient descents. Each `alpha` is a learning rate: a number, or a [`Schedule`].

use smallvec::SmallVec;

use super::descent::{Descent, scheduled_gradient_descent, smooth};
use super::schedule::Schedule;
use crate::api::apply;
use crate::compile::Programs;
use crate::error::{Error, OrPanic};
use crate::ir::{Func, Kind};
use crate::tensor::Tensor;

/// Keeps a division by a running average of 0 finite.
const EPSILON: f64 = 1e-8;

/// A descent whose accompaniments start at 0. `update` is given the gradient, alpha and the revision.
#[track_caller]
fn from_rest<'a, const N: usize>(
    kind: &'static str,
    alpha: impl Schedule + 'a,
    update: impl Fn(&[Tensor; N], [&Tensor; 3]) -> [Tensor; N] + Send + Sync + 'a,
) -> Descent<'a> {
    let programs = Programs::trusted();
    scheduled_gradient_descent(
        |p| std::array::from_fn(|k| if k == 0 { p.clone() } else { p.zeros_like() }),
        |inflated| inflated[0].clone(),
        move |inflated, g, revision| {
            let alpha = alpha.at(revision);
            let alpha = if alpha.is_scalar() {
                alpha.to_kind(Kind::PlainFloat).or_panic().into_owned()
            } else {
                alpha
            };
            if g.is_scalar() {
                return update(inflated, [g, &alpha, revision]);
            }
            // These updates look at no value, so each is one pass over its parameter even in an eager descent.
            let args: SmallVec<_, 6> = inflated.iter().chain([g, &alpha, revision]).collect();
            let on_list = |args: &[Tensor]| {
                update(args.first_chunk().expect("they come first"), [&args[N], &args[N + 1], &args[N + 2]])
                    .to_vec()
                    .into()
            };
            programs
                .all(&(), &args, 1, &on_list)
                .or_panic()
                .leaves
                .try_into()
                .expect("there are as many results")
        },
    )
    .of_kind(kind)
}

/// Refuses a share of the past with which a running average would grow without end, or never move.
#[track_caller]
fn check_decay(op: &'static str, name: &str, decay: f64) {
    if !(0.0..1.0).contains(&decay) {
        let help = "give at least 0 and less than 1, such as 0.9; alpha comes first";
        Error::new(op, format!("{name} is {decay}, so its running average would not decay"), help).raise();
    }
}

/// An average that decays towards 0 would end among the denormal numbers, which are slow.
fn flushed(average: Tensor) -> Tensor {
    apply(Func::Flush, [&average]).or_panic()
}

/// Plain gradient descent: `p - alpha * g`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let descent = naked_gradient_descent(0.1);
/// assert_close!(descent.fit(|theta| sqr(&(&theta[0] - 3)), &[0.into()], 1000)[0], 3, 1e-3);
/// ```
#[doc(alias("naked-gradient-descent", "SGD"))]
#[track_caller]
pub fn naked_gradient_descent<'a>(alpha: impl Schedule + 'a) -> Descent<'a> {
    from_rest("naked_gradient_descent", alpha, |[p], [g, alpha, _]| [p - alpha * g])
}

/// Descent with momentum: `v = mu * v - alpha * g`, and then `p + v`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let descent = velocity_gradient_descent(0.01, 0.9);
/// assert_close!(descent.fit(|theta| sqr(&(&theta[0] - 3)), &[0.into()], 1000)[0], 3, 1e-3);
/// ```
///
/// # Panics
/// Unless `mu` is at least 0 and less than 1.
#[doc(alias("velocity-gradient-descent", "momentum"))]
#[track_caller]
pub fn velocity_gradient_descent<'a>(alpha: impl Schedule + 'a, mu: f64) -> Descent<'a> {
    check_decay("velocity_gradient_descent", "mu", mu);
    from_rest("velocity_gradient_descent", alpha, move |[p, v], [g, alpha, _]| {
        let v = flushed(mu * v - alpha * g);
        [p + &v, v]
    })
}

/// Descent that slows where gradients are large: `r = smooth(beta, r, g²)`, and then `p - alpha * g / (√r + 1e-8)`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let descent = rms_gradient_descent(cosine_schedule(0.05, 1000), 0.9);
/// assert_close!(descent.fit(|theta| sqr(&(&theta[0] - 3)), &[0.into()], 1000)[0], 3, 1e-3);
/// ```
///
/// # Panics
/// Unless `beta` is at least 0 and less than 1.
#[doc(alias("rms-gradient-descent", "RMSprop"))]
#[track_caller]
pub fn rms_gradient_descent<'a>(alpha: impl Schedule + 'a, beta: f64) -> Descent<'a> {
    check_decay("rms_gradient_descent", "beta", beta);
    from_rest("rms_gradient_descent", alpha, move |[p, r], [g, alpha, _]| {
        let r = flushed(smooth(beta, r, &g.sqr()));
        [p - alpha * g / (r.sqrt() + EPSILON), r]
    })
}

fn moments(mu: f64, beta: f64, v: &Tensor, r: &Tensor, g: &Tensor) -> (Tensor, Tensor) {
    (flushed(smooth(mu, v, g)), flushed(smooth(beta, r, &g.sqr())))
}

/// The book's Adam: [RMS](rms_gradient_descent), with `v = smooth(mu, v, g)` in place of `g`.
///
/// Nothing corrects for the averages starting at 0, so with a `mu` of 0.9 and a `beta` of 0.999, early steps reach
/// 6.6 times `alpha`. [`adamw_gradient_descent`] corrects them.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let descent = adam_gradient_descent(0.01, 0.9, 0.999);
/// assert_close!(descent.fit(|theta| sqr(&(&theta[0] - 3)), &[0.into()], 1000)[0], 3, 1e-3);
/// ```
///
/// # Panics
/// Unless `mu` and `beta` are at least 0 and less than 1.
#[doc(alias("adam-gradient-descent", "Adam"))]
#[track_caller]
pub fn adam_gradient_descent<'a>(alpha: impl Schedule + 'a, mu: f64, beta: f64) -> Descent<'a> {
    check_decay("adam_gradient_descent", "mu", mu);
    check_decay("adam_gradient_descent", "beta", beta);
    from_rest("adam_gradient_descent", alpha, move |[p, v, r], [g, alpha, _]| {
        let (v, r) = moments(mu, beta, v, r, g);
        [p - alpha * &v / (r.sqrt() + EPSILON), v, r]
    })
}

/// AdamW as PyTorch defines it: Adam with bias correction, after shrinking each parameter by `alpha * decay` of itself.
///
/// With a `decay` of 0 it is PyTorch's Adam.
///
/// ```
/// use little_tensor::prelude::*;
///
/// // With a gradient of 0, only the decay is left.
/// let descent = adamw_gradient_descent(0.1, 0.9, 0.999, 0.5);
/// assert_close!(descent.fit(|theta| 0 * &theta[0], &[tensor![100]], 1)[0], tensor![95]);
/// ```
///
/// # Panics
/// Unless `mu` and `beta` are at least 0 and less than 1.
#[doc(alias = "AdamW")]
#[track_caller]
pub fn adamw_gradient_descent<'a>(alpha: impl Schedule + 'a, mu: f64, beta: f64, decay: f64) -> Descent<'a> {
    check_decay("adamw_gradient_descent", "mu", mu);
    check_decay("adamw_gradient_descent", "beta", beta);
    from_rest("adamw_gradient_descent", alpha, move |[p, v, r], [g, alpha, revision]| {
        let (v, r) = moments(mu, beta, v, r, g);
        let filled = |rate: f64| 1.0 - Tensor::from(rate).pow(revision + 1);
        let step = alpha / filled(mu) * &v / (r.sqrt() * (1.0 / filled(beta).sqrt()) + EPSILON);
        [p * (1.0 - alpha * decay) - step, v, r]
    })
}
