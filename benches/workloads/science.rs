//! Order, indexing, linear algebra and the wider mathematics. peers/torch_science.py is the same table for PyTorch.

use std::rc::Rc;

use little_tensor::prelude::*;

use crate::operations::Operation;
use crate::spec::{Spec, uniform};

const POSITIONS_SEED: usize = 7;

/// So that a long product neither overflows nor vanishes.
fn near_one(t: &Tensor) -> Tensor {
    t * 0.01 + 1
}

/// The negative log likelihood of `ys` under a Gaussian process, by the logs of its length, size and noise.
fn surprise(xs: &Tensor, ys: &Tensor, logs: &Tensor) -> Tensor {
    let [length, size, noise] = [0, 1, 2].map(|k| logs.tref(k).exp());
    let distances = (xs.unsqueeze(1) - xs).sqr().sum(-1);
    let lower =
        ((distances / (-2.0 * length.sqr())).exp() * size + Tensor::eye(xs.tlen()) * noise).cholesky();
    0.5 * lower.solve_lower(ys).sqr().sum(0) + lower.diagonal(0).log().sum(0)
}

/// Those whose results are compared by size, because the sign of a vector is a convention.
pub fn with_several_results(spec: &Spec) -> Option<impl Fn(&[Tensor]) -> Vec<Tensor> + Clone + use<>> {
    let f: fn(&[Tensor]) -> Vec<Tensor> = match spec.operation.as_str() {
        "eigh" => |x| <[_; 2]>::from(x[0].eigh()).into(),
        "svd" => |x| <[_; 3]>::from(x[0].svd()).into(),
        "gaussian_process" => |x| gradient_of(|logs| surprise(&x[0], &x[1], &logs[0]), &x[2..]),
        _ => return None,
    };
    Some(f)
}

pub fn operation(spec: &Spec) -> Option<Operation> {
    let shape = &spec.shapes[0];
    let positions = |len: usize| {
        Tensor::from_vec(shape, uniform(POSITIONS_SEED, shape, 0.0, len as f64).map(|x| x as i64).collect())
    };
    Some(match spec.operation.as_str() {
        "top_k" => {
            let k = spec.number("k");
            Rc::new(move |x| x[0].top_k(k, -1).0)
        }
        "einsum" => {
            let equation = spec.option("equation").to_owned();
            Rc::new(move |x| einsum(&equation, &x.iter().collect::<Vec<_>>()))
        }
        name @ ("take_along_axis0" | "take_along_axis1") => {
            let axis = usize::from(name.ends_with('1'));
            let positions = positions(shape[axis]);
            Rc::new(move |x| x[0].take_along(axis, &positions))
        }
        name @ ("scatter_add_axis0" | "scatter_add_axis1") => {
            let axis = usize::from(name.ends_with('1'));
            let positions = positions(shape[axis]);
            Rc::new(move |x| x[0].scatter_add(axis, &positions, &x[1]))
        }
        "bincount" => {
            let labels = positions(shape[1]).reshape([-1]);
            Rc::new(move |_| labels.bincount(0))
        }
        name => Rc::new(named(name)?),
    })
}

fn named(name: &str) -> Option<fn(&[Tensor]) -> Tensor> {
    Some(match name {
        "floor" => |x| x[0].floor(),
        "ceil" => |x| x[0].ceil(),
        "round" => |x| x[0].round(),
        "sign" => |x| x[0].sign(),
        "tan" => |x| x[0].tan(),
        "atan" => |x| x[0].atan(),
        "sinh" => |x| x[0].sinh(),
        "cosh" => |x| x[0].cosh(),
        "log1p" => |x| x[0].log1p(),
        "expm1" => |x| x[0].expm1(),
        "log2" => |x| x[0].log2(),
        "log10" => |x| x[0].log10(),
        "erf" => |x| x[0].erf(),
        "lgamma" => |x| x[0].lgamma(),
        "is_nan" => |x| x[0].is_nan(),
        "is_finite" => |x| x[0].is_finite(),
        "asin" => |x| (&x[0] * 0.4).asin(),
        "acos" => |x| (&x[0] * 0.4).acos(),
        "leaky_relu" => |x| x[0].leaky_relu(0.1),
        "elu" => |x| x[0].elu(1.0),
        "atan2" => |x| x[0].atan2(&x[1]),
        "logaddexp" => |x| x[0].logaddexp(&x[1]),
        "rem" => |x| &x[0] % &x[1],
        "floor_div" => |x| x[0].floor_div(&x[1]),
        "prod_axis0" => |x| near_one(&x[0]).prod(0),
        "prod_axis1" => |x| near_one(&x[0]).prod(1),
        "cumprod_axis0" => |x| near_one(&x[0]).cumprod(0),
        "cumprod_axis1" => |x| near_one(&x[0]).cumprod(1),
        "any_axis1" => |x| x[0].any(1),
        "all_axis1" => |x| x[0].all(1),
        "norm1_axis1" => |x| x[0].norm(1, 1),
        "norm2_axis1" => |x| x[0].norm(2, 1),
        "norm_max_axis1" => |x| x[0].norm(f64::INFINITY, 1),
        "sort_axis0" => |x| x[0].sort(0),
        "sort_last" => |x| x[0].sort(-1),
        "argsort_last" => |x| x[0].argsort(-1),
        "top_3" => |x| x[0].top_k(3, 1).0,
        "median_axis1" => |x| x[0].median(1),
        "quantile_axis1" => |x| x[0].quantile(0.3, 1),
        "searchsorted" => |x| x[1].sort(0).searchsorted(&x[0]),
        "masked" => |x| x[0].masked(x[0].greater(0)),
        "flip_copy" => |x| x[0].flip(1).contiguous(),
        "roll" => |x| x[0].roll(2, 1),
        "tile" => |x| x[0].tile([2, 2]),
        "repeat" => |x| x[0].repeat(2, 1),
        "diagonal_copy" => |x| x[0].diagonal(1).contiguous(),
        "diag" => |x| x[0].tref(0).diag(),
        "trace" => |x| x[0].trace(),
        "tril" => |x| x[0].tril(0),
        "triu" => |x| x[0].triu(0),
        "outer" => |x| x[0].slice((.., 0)).outer(&x[1]),
        "pad_edge" => |x| x[0].pad_edge([[1, 2], [2, 1]]),
        "pad_reflect" => |x| x[0].pad_reflect([[1, 2], [2, 1]]),
        "einsum_chain" => |x| einsum("ij,kj,k->i", &[&x[0], &x[1], &x[2]]),
        "scatter_add" => |x| {
            let positions = if x[2].rank() == 1 { x[1].clone() } else { x[1].unsqueeze(1) };
            x[0].scatter_add(0, positions, &x[2])
        },
        "solve" => |x| x[0].solve(&x[1]),
        "solve_lower" => |x| x[0].solve_lower(&x[1]),
        "solve_upper" => |x| x[0].solve_upper(&x[1]),
        "lstsq" => |x| x[0].lstsq(&x[1]),
        "pseudo_inverse" => |x| x[0].pseudo_inverse(),
        "inverse" => |x| x[0].inverse(),
        "det" => |x| (&x[0] / (4 * x[0].shape()[1])).det(),
        "log_abs_det" => |x| x[0].log_abs_det(),
        "cholesky" => |x| x[0].cholesky(),
        "qr_r" => |x| x[0].qr().1.abs(),
        "eigh_values" => |x| x[0].eigh_values(),
        "svd_values" => |x| x[0].svd_values(),
        "eigh_rebuilt" => |x| {
            let (values, vectors) = x[0].eigh();
            (&vectors * values.sqrt().unsqueeze(-2)).matmul(&vectors.t())
        },
        "svd_rebuilt" => |x| {
            let (u, s, vt) = x[0].svd();
            (u * s.sqrt().unsqueeze(-2)).matmul(&vt)
        },
        _ => return None,
    })
}
