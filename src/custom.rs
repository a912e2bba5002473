//! Tensor functions whose gradient a user supplies.

use std::panic::Location;
use std::sync::Arc;

use itertools::Itertools;

use crate::compile::{record, replay_on};
use crate::error::{OrPanic, Result, quietly};
use crate::gradient::CustomRule;
use crate::tensor::{Recorded, Tensor};

/// The tensor function `f`, with `gradient(x, z)` in place of its own gradient.
///
/// `z` is the gradient of the result. `f` gets its argument detached, so outside `compile` it may take numbers out.
/// A second derivative is that of `gradient`. Both may capture a parameter, whose gradient is then that of `f`.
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
/// Taking a gradient panics if the rule gives another shape than the argument's. If the gradient by a captured
/// parameter is differentiated by the argument, `f` cannot get that detached, and panics if it takes numbers out.
#[doc(alias("custom_vjp", "Function"))]
#[track_caller]
pub fn custom_gradient(
    f: impl Fn(&Tensor) -> Tensor,
    gradient: impl Fn(&Tensor, &Tensor) -> Tensor + Send + Sync + 'static,
) -> impl Fn(&Tensor) -> Tensor {
    let holds_values = size_of_val(&gradient) > 0;
    let rule = CustomRule::new(Location::caller(), 1, move |_, args, z| gradient(&args[0], z));
    move |t| with_rule(&|xs| f(&xs[0]), &rule, holds_values, std::slice::from_ref(t)).or_panic()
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
    let holds_values = size_of_val(&gradient) > 0;
    let rule = CustomRule::new(Location::caller(), 2, move |k, args, z| {
        let (by_a, by_b) = gradient(&args[0], &args[1], z);
        if k == 0 { by_a } else { by_b }
    });
    move |t, u| with_rule(&|xs| f(&xs[0], &xs[1]), &rule, holds_values, &[t.clone(), u.clone()]).or_panic()
}

/// `f` of `xs`, under `rule`. A rule that `holds_values` may have captured tensors.
fn with_rule(
    f: &dyn Fn(&[Tensor]) -> Tensor,
    rule: &CustomRule,
    holds_values: bool,
    xs: &[Tensor],
) -> Result<Tensor> {
    let detached = xs.iter().map(Tensor::detach).collect_vec();
    let value = (!xs.iter().any(Tensor::is_symbolic)).then(|| f(&detached));
    if let Some(value) = value.as_ref().filter(|value| !value.is_symbolic()) {
        return rule.clone().bind(value, Some(f), xs);
    }
    // A recorded step outlives the symbols that `f` and the rule have captured, so those become its arguments.
    let (mut rule, mut args) = (rule.clone(), xs.to_vec());
    let value = match value {
        Some(value) if xs.iter().all(|x| x.as_trace().is_none()) => value,
        _ => {
            let body = record(xs.iter().map(Tensor::ty).collect(), |xs| Ok(vec![f(xs)]))?;
            let value = replay_on(&body.graph, &[&detached[..], &body.captures].concat())?.remove(0);
            if body.captures.iter().any(|capture| capture.as_trace().is_some()) {
                args.extend(body.captures);
                rule.forwards = Some(Arc::new(move |args| replay_on(&body.graph, args).or_panic().remove(0)));
            }
            value
        }
    };
    if holds_values && let Some(Recorded { graph, captures, .. }) = recorded(&rule, xs, &value) {
        let (count, first) = (xs.len(), args.len());
        args.extend(captures);
        rule.gradient = Arc::new(move |k, args, z| {
            let inputs = [&args[..count], std::slice::from_ref(z), &args[first..]].concat();
            replay_on(&graph, &inputs).or_panic().swap_remove(k)
        });
    }
    rule.bind(&value, None, &args)
}

/// The rule as a graph, if it has captured a symbol. One that cannot be recorded may never be needed.
fn recorded(rule: &CustomRule, xs: &[Tensor], value: &Tensor) -> Option<Recorded> {
    let types = xs.iter().chain([value]).map(Tensor::ty).collect();
    let all = |args: &[Tensor]| {
        (0..xs.len()).map(|k| rule.gradient(k, &args[..xs.len()], &args[xs.len()])).collect()
    };
    quietly(|| record(types, all))?.ok().filter(|recorded| recorded.captures.iter().any(Tensor::is_symbolic))
}
