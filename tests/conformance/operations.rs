//! Each operation of the cases, as a user of the library would write it.

use little_tensor::Slice;
use little_tensor::prelude::*;
use serde_json::Value;

use crate::case::{Case, float, integer, length, list, text};

pub fn pair(value: &Value) -> [usize; 2] {
    list(value, length).try_into().expect("a pair has two lengths")
}

/// A reduction along `axes`, which are `null` for all, with or without `keep`.
macro_rules! reduce {
    ($t:ident.$method:ident($attrs:ident $(, $more:expr)?)) => {{
        let axes = (!$attrs["axes"].is_null()).then(|| list(&$attrs["axes"], integer));
        match (axes, $attrs["keepdims"] == true) {
            (None, false) => $t.$method(.. $(, $more)?),
            (None, true) => $t.$method(keep(..) $(, $more)?),
            (Some(axes), false) => $t.$method(axes $(, $more)?),
            (Some(axes), true) => $t.$method(keep(axes) $(, $more)?),
        }
    }};
}

/// The target whose prediction is its first parameter.
fn given(_: &Tensor, theta: &[Tensor]) -> Tensor {
    theta[0].clone()
}

/// The case's operation on `inputs`. `is_compiled` is for `descend`, which compiles its own step.
pub fn apply(case: &Case, inputs: &[Tensor], is_compiled: bool) -> Tensor {
    if let Some(result) = crate::layers::apply(case, inputs) {
        return result;
    }
    let attrs = &case.attrs;
    let axis = || integer(&attrs["axis"]);
    let eps = || float(&attrs["eps"]);
    let number = |value: &Value| match case.dtype {
        DType::I64 => Tensor::from(integer(value)),
        _ => Tensor::from(float(value)),
    };
    match (case.op.as_str(), inputs) {
        ("add", [a, b]) => add(a, b),
        ("sub", [a, b]) => sub(a, b),
        ("mul", [a, b]) => mul(a, b),
        ("div", [a, b]) => div(a, b),
        ("pow", [a, b]) => pow(a, b),
        ("maximum", [a, b]) => a.maximum(b),
        ("minimum", [a, b]) => a.minimum(b),
        ("eq", [a, b]) => equal(a, b),
        ("ne", [a, b]) => not_equal(a, b),
        ("lt", [a, b]) => less(a, b),
        ("le", [a, b]) => less_equal(a, b),
        ("gt", [a, b]) => greater(a, b),
        ("ge", [a, b]) => greater_equal(a, b),
        ("select", [condition, a, b]) => select(condition, a, b),
        ("neg", [x]) => -x,
        ("abs", [x]) => abs(x),
        ("sqr", [x]) => sqr(x),
        ("sqrt", [x]) => sqrt(x),
        ("exp", [x]) => exp(x),
        ("log", [x]) => log(x),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tanh", [x]) => x.tanh(),
        ("sigmoid", [x]) => x.sigmoid(),
        ("silu", [x]) => x.silu(),
        ("rectify", [x]) => rectify(x),
        ("gelu", [x]) => x.gelu(),
        ("gelu_tanh", [x]) => x.gelu_tanh(),
        ("clamp", [x]) => match (&attrs["min"], &attrs["max"]) {
            (min, Value::Null) => x.maximum(number(min)),
            (Value::Null, max) => x.minimum(number(max)),
            (min, max) => x.clamp(number(min), number(max)),
        },

        ("sum", [x]) => reduce!(x.sum(attrs)),
        ("mean", [x]) => reduce!(x.mean(attrs)),
        ("max", [x]) => reduce!(x.max(attrs)),
        ("min", [x]) => reduce!(x.min(attrs)),
        ("logsumexp", [x]) => reduce!(x.logsumexp(attrs)),
        ("var", [x]) => reduce!(x.var(attrs, length(&attrs["ddof"]))),
        ("std", [x]) => reduce!(x.std(attrs, length(&attrs["ddof"]))),
        ("argmax", [x]) => x.argmax(axis()),
        ("argmin", [x]) => x.argmin(axis()),
        ("cumsum", [x]) => x.cumsum(axis()),

        ("reshape", [x]) => x.reshape(list(&attrs["shape"], integer)),
        ("transpose", [x]) => x.transpose(integer(&attrs["axes"][0]), integer(&attrs["axes"][1])),
        ("permute", [x]) => x.permute(list(&attrs["axes"], integer)),
        ("squeeze", [x]) => x.squeeze(axis()),
        ("unsqueeze", [x]) => x.unsqueeze(axis()),
        ("broadcast_to", [x]) => x.broadcast_to(list(&attrs["shape"], length)),
        ("slice", [x]) => x.slice(list(&attrs["slices"], |slice| {
            let bound = |name: &str| (!slice[name].is_null()).then(|| integer(&slice[name]));
            Slice::Range { start: bound("start"), stop: bound("stop"), step: integer(&slice["step"]) }
        })),
        ("take", [x]) => x.take(axis(), list(&attrs["indices"], integer)),
        ("concat", parts) => Tensor::concat(parts, axis()),
        ("stack", parts) => Tensor::stack(parts, axis()),
        ("pad", [x]) => x.pad(list(&attrs["pads"], pair), number(&attrs["value"])),
        ("matmul", [a, b]) => a.matmul(b),

        ("softmax", [x]) => x.softmax(),
        ("log_softmax", [x]) => x.log_softmax(),
        ("softmax_cross_entropy", [scores, targets]) => scores.softmax_cross_entropy(targets),
        ("conv2d", [x, kernel]) => x.conv2d(kernel, pair(&attrs["stride"]), pair(&attrs["pad"])),
        ("conv2d", [x, kernel, bias]) => {
            let filtered = x.conv2d(kernel, pair(&attrs["stride"]), pair(&attrs["pad"]));
            filtered + bias.reshape([kernel.tlen(), 1, 1])
        }
        ("avg_pool2d", [x]) => x.avg_pool2d(pair(&attrs["kernel"]), pair(&attrs["stride"])),
        ("max_pool2d", [x]) => x.max_pool2d(pair(&attrs["kernel"]), pair(&attrs["stride"])),
        ("layer_norm", [x, gamma, beta]) => x.layer_norm(gamma, beta, eps()),
        ("group_norm", [x, gamma, beta]) => x.group_norm(length(&attrs["groups"]), gamma, beta, eps()),
        ("batch_norm", [x, gamma, beta, mean, var]) => x.batch_norm(gamma, beta, mean, var, eps()),

        ("sum_1", [t]) => sum(t),
        ("sum_cols", [t]) => sum_cols(t),
        ("signal_avg", [t]) => signal_avg(t, &[]),
        ("flatten", [t]) => flatten(t),
        ("dot", [a, b]) => dot(a, b),
        ("star_2_1", [a, b]) => star_2_1(a, b),
        ("dot_2_1", [a, b]) => dot_2_1(a, b),
        ("correlate", [bank, signal]) => correlate(bank, signal),
        ("line", [t, theta @ ..]) => line(t, theta),
        ("quad", [t, theta @ ..]) => quad(t, theta),
        ("plane", [t, theta @ ..]) => plane(t, theta),
        ("linear", [t, theta @ ..]) => linear(t, theta),
        ("relu", [t, theta @ ..]) => relu(t, theta),
        ("corr", [t, theta @ ..]) => corr(t, theta),
        ("recu", [t, theta @ ..]) => recu(t, theta),
        ("l2_loss", [_, ys]) => l2_loss(given)(ys, ys)(inputs),
        ("cross_entropy_loss", [_, ys]) => cross_entropy_loss(given)(ys, ys)(inputs),
        ("kl_loss", [_, ys]) => kl_loss(given)(ys, ys)(inputs),
        ("descend", [xs, ys, theta @ ..]) => descend(attrs, xs, ys, theta, is_compiled),

        (op, _) => crate::science::apply(case, inputs)
            .unwrap_or_else(|| panic!("unknown operation {op} of {} inputs", inputs.len())),
    }
}

fn descend(attrs: &Value, xs: &Tensor, ys: &Tensor, theta: &[Tensor], is_compiled: bool) -> Tensor {
    let target: fn(&Tensor, &[Tensor]) -> Tensor = match text(&attrs["target"]) {
        "line" => line,
        "quad" => quad,
        "plane" => plane,
        "relu_net" => |t, theta| k_relu(theta.len() / 2)(t, theta),
        other => panic!("unknown target {other}"),
    };
    let hyper = |name: &str| float(&attrs[name]);
    let descent = match text(&attrs["optimizer"]) {
        "naked" => naked_gradient_descent(hyper("alpha")),
        "velocity" => velocity_gradient_descent(hyper("alpha"), hyper("mu")),
        "rms" => rms_gradient_descent(hyper("alpha"), hyper("beta")),
        "adam" => adam_gradient_descent(hyper("alpha"), hyper("mu"), hyper("beta")),
        other => panic!("unknown optimizer {other}"),
    };
    let descent = if is_compiled { descent.compiled() } else { descent };
    let fitted = descent.fit(l2_loss(target)(xs, ys), theta, length(&attrs["revs"]));
    Tensor::concat(&fitted.iter().map(|member| member.reshape([-1])).collect::<Vec<_>>(), 0)
}
