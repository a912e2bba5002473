//! The rows for the wider mathematics, order, indexing and linear algebra.

use little_tensor::prelude::*;

use super::table::{Row, exact, float, typed};

/// Matrices that are far from singular, and whose eigenvalues and singular values lie well apart.
fn tame(t: &Tensor) -> Tensor {
    let (waves, [m, n]) = (t.sin(), *t.shape().last_chunk().unwrap());
    let diagonal = Tensor::from_fn([m, n], |at| if at[0] == at[1] { 1.0 + 0.75 * at[0] as f64 } else { 0.0 });
    &waves * (0.3 / m.max(n) as f64) + diagonal.cast(waves.dtype())
}

/// Their rows are out of order, so that pivots must be looked for.
fn shuffled(t: &Tensor) -> Tensor {
    tame(t).roll(1, -2)
}

fn svd(t: &Tensor) -> Tensor {
    let (u, s, vt) = tame(t).svd();
    Tensor::concat(&[u, s.unsqueeze(-2), vt.t()], -2)
}

fn qr(t: &Tensor) -> Tensor {
    let (q, r) = tame(t).qr();
    Tensor::concat(&[q, r.t()], -2)
}

pub const TABLE: &[Row] = &[
    // Numbers.
    exact("floor", "..", |x| x[0].floor()),
    exact("ceil", "..", |x| x[0].ceil()),
    exact("round", "..", |x| x[0].round()),
    exact("sign", "..", |x| x[0].sign()),
    float("tan", "..", |x| (&x[0] / 4).tan()),
    float("asin", "..", |x| (&x[0] / 6).asin()),
    float("acos", "..", |x| (&x[0] / 6).acos()),
    float("atan", "..", |x| x[0].atan()),
    float("sinh", "..", |x| x[0].sinh()),
    float("cosh", "..", |x| x[0].cosh()),
    float("log1p", "+..", |x| x[0].log1p()),
    float("expm1", "..", |x| x[0].expm1()),
    float("log2", "+..", |x| x[0].log2()),
    float("log10", "+..", |x| x[0].log10()),
    float("erf", "..", |x| x[0].erf()),
    float("lgamma", "+..", |x| x[0].lgamma()),
    float("lgamma below 0", "..", |x| (&x[0] / 16 - 1.5).lgamma()),
    exact("is_nan", "..", |x| x[0].is_nan()),
    exact("is_finite", "..", |x| x[0].is_finite()),
    float("leaky_relu", "..", |x| x[0].leaky_relu(0.25)),
    float("elu", "..", |x| x[0].elu(1.5)),
    float("atan2", ".. ..", |x| x[0].atan2(&x[1])),
    float("logaddexp", ".. ..", |x| x[0].logaddexp(&x[1])),
    float("logaddexp at a tie", "..", |x| x[0].logaddexp(&x[0])),
    exact("rem", ".. ..", |x| &x[0] % &x[1]),
    exact("floor_div", ".. ..", |x| x[0].floor_div(&x[1])),
    exact("prod", "..7", |x| x[0].prod(-1)),
    exact("prod with zeros", "..2n3", |x| x[0].rectify().prod(keep([-3, -1]))),
    exact("prod of nothing", "..0", |x| x[0].prod(-1)),
    exact("cumprod", "..6", |x| x[0].cumprod(-1)),
    exact("cumprod of columns with zeros", "..4z", |x| x[0].rectify().cumprod(-2)),
    exact("any", "..z", |x| x[0].rectify().any(-1)),
    exact("all", "..zn", |x| x[0].rectify().all(keep(-2))),
    float("1-norm", "..z", |x| x[0].norm(1, -1)),
    float("2-norm", "..zn", |x| x[0].norm(2, [-1, -2])),
    float("largest norm", "..zn", |x| x[0].norm(f64::INFINITY, keep(-2))),
    // Order.
    exact("sort", "..z", |x| x[0].sort(-1)),
    exact("sort_descending", "..mn", |x| x[0].sort_descending(-2)),
    exact("argsort", "..zn", |x| typed(x[0].argsort(-2), &x[0])),
    exact("argsort_descending", "..n", |x| typed(x[0].argsort_descending(-1), &x[0])),
    exact("top_k", "..N", |x| x[0].top_k(2, -1).0),
    exact("top_k positions", "..Mn", |x| typed(x[0].top_k(2, -2).1, &x[0])),
    float("median", "..n", |x| x[0].median(-1)),
    float("quantile", "..2mn", |x| x[0].quantile(0.3, keep([-3, -1]))),
    exact("searchsorted", "z ..", |x| typed(x[0].sort(0).searchsorted(&x[1]), &x[0])),
    exact("searchsorted_right", "n ..", |x| typed(x[0].sort(0).searchsorted_right(&x[1]), &x[0])),
    // Indexing.
    exact("take_along", "==n ==kn", |x| x[0].take_along(-1, x[1].argmax(-1))),
    exact("take_along, stretched", "m1 mn", |x| x[0].take_along(0, x[1].argsort(0) - 1)),
    exact("take_along, from one line", "m1N mnk", |x| x[0].take_along(-1, x[1].greater(0).cast(DType::I64))),
    exact("scatter_add", "==3 ==k ==k3", |x| x[0].scatter_add(-1, x[2].argmax(-1), &x[1])),
    exact("scatter_add of rows", "Mn 4n", |x| x[0].scatter_add(0, tensor![[2], [0], [-1], [2]], &x[1])),
    exact("masked by a constant", "23n", |x| x[0].masked(tensor![[1, 0, 1], [0, 0, 2]])),
    exact("flip", "..zn", |x| x[0].flip([-2, -1])),
    exact("roll", "..zn", |x| x[0].roll(-5, -2)),
    exact("tile", "..z", |x| x[0].tile([2])),
    exact("tile to a higher rank", "n", |x| x[0].tile([3, 2])),
    exact("repeat", "..zn", |x| x[0].repeat(2, -2)),
    exact("diagonal", "..mn", |x| x[0].diagonal(-1)),
    exact("diag", "..z", |x| x[0].diag()),
    exact("trace", "..zn", |x| x[0].trace()),
    exact("tril", "..zn", |x| x[0].tril(1)),
    exact("triu", "..mn", |x| x[0].triu(-1)),
    exact("outer", "..m ..z", |x| x[0].outer(&x[1])),
    exact("pad_edge", "mn", |x| x[0].pad_edge([[2, 0], [1, 3]])),
    exact("pad_reflect", "mn", |x| x[0].pad_reflect([[1, 0], [2, 5]])),
    exact("einsum of a chain", "..2z ..zn n3", |x| einsum("...ij,...jk,kl->...li", &[&x[0], &x[1], &x[2]])),
    exact("einsum of a diagonal", "..3m3 3k", |x| einsum("...iji,ik->...k", &[&x[0], &x[1]])),
    // Linear algebra.
    float("solve", "..44 ..4z", |x| shuffled(&x[0]).solve(&x[1])),
    float("solve for a vector", "..zz z", |x| shuffled(&x[0]).solve(&x[1])),
    float("solve_lower", "..33 ..3n", |x| tame(&x[0]).solve_lower(&x[1])),
    float("solve_upper", "..44 4", |x| tame(&x[0]).solve_upper(&x[1])),
    float("lstsq", "..53 ..5n", |x| tame(&x[0]).lstsq(&x[1])),
    float("lstsq of too few equations", "..24 2", |x| tame(&x[0]).lstsq(&x[1])),
    float("pseudo_inverse", "..3z", |x| tame(&x[0]).pseudo_inverse()),
    float("inverse", "..44", |x| shuffled(&x[0]).inverse()),
    float("det", "..33", |x| shuffled(&x[0]).det()),
    float("det of nothing", "..00", |x| x[0].det()),
    float("log_abs_det", "..44", |x| shuffled(&x[0]).log_abs_det()),
    float("cholesky", "..44", |x| tame(&x[0]).cholesky()),
    float("qr", "..43", |x| qr(&x[0])),
    float("qr of a wide matrix", "..24", |x| qr(&x[0])),
    float("eigh", "..44", |x| {
        let (values, vectors) = tame(&x[0]).eigh();
        vectors * values.unsqueeze(-2)
    }),
    float("eigh_values", "..33", |x| tame(&x[0]).eigh_values()),
    float("svd", "..53", |x| svd(&x[0])),
    float("svd of a wide matrix", "..23", |x| svd(&x[0])),
    float("svd_values", "..3z", |x| tame(&x[0]).svd_values()),
];
