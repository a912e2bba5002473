//! Each operation in little-tensor. peers/torch_operations.py is the same table for PyTorch.

use std::rc::Rc;

use little_tensor::prelude::*;
use little_tensor::{Objective, Slice};

use crate::spec::{NORM_EPSILON, Spec};

pub type Operation = Rc<dyn Fn(&[Tensor]) -> Tensor>;

/// Each spelling of an operation, after what it adds to a variant's label.
pub fn spellings(spec: &Spec) -> Vec<(&'static str, Operation)> {
    let take = |axis: usize| -> Operation {
        let len = spec.shapes[0][axis];
        let scattered = Tensor::from_vec([len], (0..len).map(|i| (i * 7 % len) as i64).collect());
        Rc::new(move |x| x[0].take(axis, &scattered))
    };
    match spec.operation.as_str() {
        "any_gelu" => vec![("", Rc::new(named("gelu"))), ("-tanh", Rc::new(named("gelu_tanh")))],
        "trefs" => vec![("", take(0))],
        "take_axis1" => vec![("", take(1))],
        name => vec![("", crate::science::operation(spec).unwrap_or_else(|| Rc::new(named(name))))],
    }
}

fn normalize(row: &Tensor) -> Tensor {
    let centred = row - row.mean(..);
    &centred / (centred.sqr().mean(..) + NORM_EPSILON).sqrt()
}

fn all_pairs(f: impl Fn(&Tensor, &Tensor) -> Tensor, x: &[Tensor]) -> Tensor {
    ext2(ext2(f, 1, 1), 1, 2)(&x[0], &x[1])
}

/// The target that makes a loss judge its xs as they are.
fn unchanged(t: &Tensor, _theta: &[Tensor]) -> Tensor {
    t.clone()
}

fn judged(expectant: impl Fn(&Tensor, &Tensor) -> Objective<'static>, x: &[Tensor]) -> Tensor {
    expectant(&x[0], &x[1])(&[])
}

fn named(name: &str) -> fn(&[Tensor]) -> Tensor {
    match name {
        // One number at a time.
        "neg" => |x| -&x[0],
        "abs" => |x| x[0].abs(),
        "sqr" => |x| x[0].sqr(),
        "sqrt" => |x| x[0].sqrt(),
        "exp" => |x| x[0].exp(),
        "log" => |x| x[0].log(),
        "sin" => |x| x[0].sin(),
        "cos" => |x| x[0].cos(),
        "tanh" => |x| x[0].tanh(),
        "sigmoid" => |x| x[0].sigmoid(),
        "softplus" => |x| x[0].softplus(),
        "silu" => |x| x[0].silu(),
        "rectify" => |x| x[0].rectify(),
        "gelu" => |x| x[0].gelu(),
        "gelu_tanh" => |x| x[0].gelu_tanh(),
        "clamp" => |x| x[0].clamp(-1, 1),
        "scale" => |x| &x[0] * 0.5,
        "cube" => |x| x[0].pow(3),
        "pow_number" => |x| x[0].pow(1.7),
        "cast" => |x| x[0].cast(if x[0].dtype() == DType::F32 { DType::F64 } else { DType::F32 }),
        "add" => |x| &x[0] + &x[1],
        "sub" => |x| &x[0] - &x[1],
        "mul" => |x| &x[0] * &x[1],
        "div" => |x| &x[0] / &x[1],
        "pow" => |x| x[0].pow(&x[1]),
        "maximum" => |x| x[0].maximum(&x[1]),
        "minimum" => |x| x[0].minimum(&x[1]),
        "equal" => |x| x[0].equal(&x[1]),
        "not_equal" => |x| x[0].not_equal(&x[1]),
        "less" => |x| x[0].less(&x[1]),
        "less_equal" => |x| x[0].less_equal(&x[1]),
        "greater" => |x| x[0].greater(&x[1]),
        "greater_equal" => |x| x[0].greater_equal(&x[1]),
        "select" => |x| select(x[0].greater(0), &x[0], &x[1]),
        "chain" => |x| (&x[0] * &x[0] + &x[1] * &x[1]).sqrt() * 0.5 + &x[0],
        // Reductions.
        "sum_all" => |x| x[0].sum(..),
        "sum_axis0" => |x| x[0].sum(0),
        "sum_axis1" => |x| x[0].sum(1),
        "mean_all" => |x| x[0].mean(..),
        "mean_axis0" => |x| x[0].mean(0),
        "mean_axis1" => |x| x[0].mean(1),
        "max_all" => |x| x[0].max(..),
        "max_axis0" => |x| x[0].max(0),
        "max_axis1" => |x| x[0].max(1),
        "min_axis1" => |x| x[0].min(1),
        "argmax_axis0" => |x| x[0].argmax(0),
        "argmax_axis1" => |x| x[0].argmax(1),
        "argmin_axis1" => |x| x[0].argmin(1),
        "cumsum_axis0" => |x| x[0].cumsum(0),
        "cumsum_axis1" => |x| x[0].cumsum(1),
        "var_axis1" => |x| x[0].var(1, 1),
        "std_axis1" => |x| x[0].std(1, 1),
        "logsumexp_axis0" => |x| x[0].logsumexp(0),
        "logsumexp_axis1" => |x| x[0].logsumexp(1),
        // Moving numbers. A view costs nothing, so each is timed with the copy that reads it.
        "transpose_copy" => |x| x[0].t().contiguous(),
        "permute_copy" => |x| x[0].permute([0, 2, 3, 1]).contiguous(),
        "reshape_copy" => |x| x[0].reshape([-1]).contiguous(),
        "broadcast_copy" => |x| x[0].broadcast_to([2, x[0].tlen(), x[0].shape()[1]]).contiguous(),
        "slice_copy" => |x| x[0].slice([Slice::from(1..), step(.., 2)]).contiguous(),
        "split_copy" => |x| x[0].split([1, x[0].shape()[1] - 1], 1)[1].contiguous(),
        "tref_copy" => |x| x[0].tref(1).contiguous(),
        "pad" => |x| x[0].pad([[1, 2], [2, 1]], 0),
        "updated" => |x| x[0].updated(1, &x[1]),
        "concat_axis0" => |x| Tensor::concat(x, 0),
        "concat_axis1" => |x| Tensor::concat(x, 1),
        "stack_axis0" => |x| Tensor::stack(x, 0),
        "stack_axis2" => |x| Tensor::stack(x, 2),
        // Products.
        "matmul" => |x| x[0].matmul(&x[1]),
        "dot" => |x| dot(&x[0], &x[1]),
        "star_2_1" => |x| star_2_1(&x[0], &x[1]),
        "dot_2_1" => |x| dot_2_1(&x[1], &x[0]),
        "correlate" => |x| correlate(&x[1], &x[0]),
        // Networks.
        "linear" => |x| linear(&x[0], &x[1..]),
        "relu" => |x| relu(&x[0], &x[1..]),
        "recu" => |x| recu(&x[0], &x[1..]),
        "signal_avg" => |x| signal_avg(&x[0], &[]),
        "softmax" => |x| x[0].softmax(),
        "log_softmax" => |x| x[0].log_softmax(),
        "softmax_cross_entropy" => |x| x[0].softmax_cross_entropy(&x[1]),
        "l2_loss" => |x| judged(l2_loss(unchanged), x),
        "cross_entropy_loss" => |x| judged(cross_entropy_loss(unchanged), x),
        "kl_loss" => |x| judged(kl_loss(unchanged), x),
        "layer_norm" => |x| x[0].layer_norm(&x[1], &x[2], NORM_EPSILON),
        "group_norm" => |x| x[0].group_norm(2, &x[1], &x[2], NORM_EPSILON),
        "batch_norm" => |x| x[0].batch_norm(&x[1], &x[2], &x[2].detach(), &x[1].detach(), NORM_EPSILON),
        "conv2d" | "conv2d_channels_last" => |x| x[0].conv2d(&x[1], [1, 1], [1, 1]),
        "conv2d_stride2" => |x| x[0].conv2d(&x[1], [2, 2], [0, 0]),
        "max_pool2d" => |x| x[0].max_pool2d([2, 2], [2, 2]),
        "avg_pool2d" => |x| x[0].avg_pool2d([2, 2], [2, 2]),
        // Written for one cell, and lifted.
        "lifted_normalize" => |x| ext1(normalize, 1)(&x[0]),
        "lifted_sqdist" => |x| all_pairs(|a, b| sum(&sqr(&(a - b))), x),
        "lifted_dot" => |x| all_pairs(|a, b| sum(&(a * b)), x),
        "ext1_scalars" => |x| ext1(|a| a * 2.0 + 1.0, 0)(&x[0]),
        "ext2_scalars" => |x| ext2(|a, b| a * b + 1.0, 0, 0)(&x[0], &x[1]),
        "ext1_rows" => |x| ext1(|row| row - row.mean(..), 1)(&x[0]),
        _ => crate::loops::named(name).unwrap_or_else(|| panic!("no operation is called `{name}`")),
    }
}
