//! Operations whose derivative a user supplies.

use std::any::Any;
use std::panic::Location;
use std::sync::Arc;

use itertools::Itertools;

use crate::error::{Error, OrPanic, Result};
use crate::op::{Func, Op, Prim, Shared};
use crate::ops::{apply, bind};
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

type Gradient = dyn Fn(usize, &[Tensor], &Tensor) -> Tensor + Send + Sync;

/// A user's rule, as [`Op::Custom`] holds it: from an argument's index, all arguments and `z`, to its gradient.
pub(crate) struct CustomRule {
    gradient: Box<Gradient>,
    pub built_at: &'static Location<'static>,
}

impl CustomRule {
    pub fn op(
        built_at: &'static Location<'static>,
        gradient: impl Fn(usize, &[Tensor], &Tensor) -> Tensor + Send + Sync + 'static,
    ) -> Op {
        Op::Custom(Shared(Arc::new(CustomRule { gradient: Box::new(gradient), built_at })))
    }

    pub fn of(shared: &Shared<dyn Any + Send + Sync>) -> &CustomRule {
        shared.0.downcast_ref().expect("only `op` builds this operation")
    }

    pub fn gradient(&self, k: usize, args: &[Tensor], z: &Tensor) -> Result<Tensor> {
        let (gradient, shape) = ((self.gradient)(k, args, z), args[k].shape());
        if !gradient.has_shape(&shape) {
            let cause = format!("the rule gave shape {} for an argument of shape {shape}", gradient.shape());
            let help = "give a gradient its argument's shape; `sum` over any axis that was broadcast";
            return Err(Error::new("custom_gradient", cause, help).built_at(self.built_at));
        }
        Ok(gradient.to_kind(args[k].kind())?.into_owned())
    }
}

fn with_rule(op: &Op, value: Tensor, args: &[&Tensor]) -> Tensor {
    bind(op.clone(), &[&value].into_iter().chain(args.iter().copied()).collect_vec()).or_panic()
}

/// The tensor function `f`, with `gradient(x, z)` in place of its own gradient.
///
/// `z` is the gradient of the result. `f` gets its argument detached, so outside `compile` it may take numbers out.
/// A second derivative is that of `gradient`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// // A step on the way forwards, which lets the gradient straight through.
/// let fires = custom_gradient(|x| x.greater(1), |_, z| z.clone());
/// let (value, slopes) = value_and_gradient_of(|theta| 3 * fires(&theta[0]), &[tensor![0.4, 1.6]]);
/// assert_eq!((value, &slopes[0]), (tensor![0, 3], &tensor![3, 3]));
/// ```
///
/// # Panics
/// Taking a gradient panics if the rule gives another shape than the argument's.
#[doc(alias("custom_vjp", "Function"))]
#[track_caller]
pub fn custom_gradient(
    f: impl Fn(&Tensor) -> Tensor,
    gradient: impl Fn(&Tensor, &Tensor) -> Tensor + Send + Sync + 'static,
) -> impl Fn(&Tensor) -> Tensor {
    let op = CustomRule::op(Location::caller(), move |_, args, z| gradient(&args[0], z));
    move |t| with_rule(&op, f(&t.detach()), &[t])
}

/// Like [`custom_gradient`], for two arguments. `gradient(a, b, z)` gives the gradient of each.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let times = custom_gradient2(mul, |a, b, z| (z * b, z * a));
/// let slopes = gradient_of(|theta| times(&theta[0], &theta[1]), &[tensor![2], tensor![5]]);
/// assert_eq!(slopes, [tensor![5], tensor![2]]);
/// ```
///
/// # Panics
/// Taking a gradient panics if the rule gives another shape than an argument's.
#[track_caller]
pub fn custom_gradient2(
    f: impl Fn(&Tensor, &Tensor) -> Tensor,
    gradient: impl Fn(&Tensor, &Tensor, &Tensor) -> (Tensor, Tensor) + Send + Sync + 'static,
) -> impl Fn(&Tensor, &Tensor) -> Tensor {
    let op = CustomRule::op(Location::caller(), move |k, args, z| {
        let (by_a, by_b) = gradient(&args[0], &args[1], z);
        if k == 0 { by_a } else { by_b }
    });
    move |t, u| with_rule(&op, f(&t.detach(), &u.detach()), &[t, u])
}
