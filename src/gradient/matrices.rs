//! The derivatives of the factorisations and solvers.
//!
//! Throughout, `a` is the first argument, `y` the result, and `z` the gradient that has reached it.

use crate::api::select;
use crate::engine::bind;
use crate::error::Result;
use crate::ir::{MatrixOp, Op};
use crate::tensor::Tensor;

/// What a step hands back to its argument `k`.
pub(super) fn of_matrix(op: MatrixOp, k: usize, args: &[&Tensor], y: &Tensor, z: &Tensor) -> Result<Tensor> {
    let a = args[0];
    let [m, n] = *a.shape().last_chunk().expect("it holds matrices");
    let of_a = |op: MatrixOp| bind(Op::Matrix(op), &[a]);
    let inverse =
        || of_a(MatrixOp::Inverse).map_err(|error| error.within(op.name(), "its gradient needs an inverse"));
    Ok(match op {
        MatrixOp::Lu => unreachable!("no gradient passes through it"),
        MatrixOp::Solve { transposed } => {
            match bind(Op::Matrix(MatrixOp::Solve { transposed: !transposed }), &[a, z, args[2]])? {
                by_b if k == 1 => by_b,
                by_b if transposed => y.matmul(&-by_b.t()),
                by_b => (-by_b).matmul(&y.t()),
            }
        }
        MatrixOp::SolveTriangular { lower } => match substituted(&a.t(), !lower, z)? {
            by_b if k == 1 => by_b,
            by_b if lower => (-by_b).matmul(&y.t()).tril(0),
            by_b => (-by_b).matmul(&y.t()).triu(0),
        },
        MatrixOp::Inverse => -y.t().matmul(z).matmul(&y.t()),
        MatrixOp::PseudoInverse => {
            // The last two terms are what `a y` and `y a`, which are projections, lack of the identity.
            let (left, right) = (z.t().matmul(&y.matmul(&y.t())), y.matmul(&z.t()));
            let (left, right) = (&left - a.matmul(&y.matmul(&left)), &right - right.matmul(&y.matmul(a)));
            left + y.t().matmul(&(right - z.matmul(&y.t())))
        }
        MatrixOp::Det => z * y * inverse()?.t(),
        MatrixOp::LogAbsDet => z * inverse()?.t(),
        MatrixOp::Cholesky => of_cholesky(y, z)?,
        MatrixOp::Qr => {
            let ([q, rt], [by_q, by_rt]) = (y.unstacked([m, n]), z.unstacked([m, n]));
            if m >= n {
                return of_tall_qr([&q, &rt], [&by_q, &by_rt]);
            }
            // The first columns of `a` decide Q, and those after them are only turned by it.
            let ([square, _], [_, later], [by_square, by_later]) =
                (rt.unstacked([m, n - m]), a.t().unstacked([m, n - m]), by_rt.unstacked([m, n - m]));
            let by_first = of_tall_qr([&q, &square], [&(by_q + later.t().matmul(&by_later)), &by_square])?;
            Tensor::try_concat(&[by_first, q.matmul(&by_later.t())], -1)?
        }
        MatrixOp::Eigh { vectors: false } => {
            let [v, _] = of_a(MatrixOp::Eigh { vectors: true })?.unstacked([n, 1]);
            (&v * z).matmul(&v.t())
        }
        MatrixOp::Eigh { vectors: true } => {
            let ([v, values], [by_v, by_values]) = (y.unstacked([n, 1]), z.unstacked([n, 1]));
            let turning = over(&v.t().matmul(&by_v), &(&values - values.t()));
            symmetric(&(v.matmul(&turning) + &v * by_values).matmul(&v.t()))
        }
        MatrixOp::Svd { vectors: false } => {
            let [u, v, _] = of_a(MatrixOp::Svd { vectors: true })?.unstacked([m, n, 1]);
            (u * z).matmul(&v.t())
        }
        MatrixOp::Svd { vectors: true } => of_svd(y.unstacked([m, n, 1]), z.unstacked([m, n, 1])),
    })
}

/// Going back through a large factor by its quarters leaves out most of the zeros, and three quarters of the work.
fn of_cholesky(lower: &Tensor, z: &Tensor) -> Result<Tensor> {
    const WHOLE: usize = 96;
    let n = lower.shape()[lower.rank() - 1];
    if n <= WHOLE {
        let upper = lower.t();
        let half_way = substituted(&upper, false, &mirrored(&(0.5 * upper.matmul(z)))?)?;
        return Ok(symmetric(&substituted(&upper, false, &half_way.t())?));
    }
    let halves = [n / 2, n - n / 2];
    let [[first, below, last], [by_first, by_below, by_last]] = [lower, z].map(|t| {
        let [top, bottom] = t.unstacked(halves);
        let ([first, _], [below, last]) = (top.t().unstacked(halves), bottom.t().unstacked(halves));
        [first.t(), below.t(), last.t()]
    });
    let by_last = of_cholesky(&last, &by_last)?;
    let beside = substituted(&first.t(), false, &(0.5 * by_below - by_last.matmul(&below)).t())?;
    let by_first = of_cholesky(&first, &(by_first - 2.0 * beside.matmul(&below)))?;
    let top = Tensor::try_concat(&[by_first, beside.clone()], -1)?;
    Tensor::try_concat(&[top, Tensor::try_concat(&[beside.t(), by_last], -1)?], -2)
}

fn of_tall_qr([q, rt]: [&Tensor; 2], [by_q, by_rt]: [&Tensor; 2]) -> Result<Tensor> {
    let turned = by_q + q.matmul(&mirrored(&(rt.t().matmul(by_rt) - by_q.t().matmul(q)))?);
    let by_a = substituted(&rt.t(), false, &turned.t());
    Ok(by_a.map_err(|error| error.within("qr", "its gradient needs independent columns"))?.t())
}

fn of_svd([u, v, s]: [Tensor; 3], [by_u, by_v, by_s]: [Tensor; 3]) -> Tensor {
    let (within_u, within_v) = (u.t().matmul(&by_u), v.t().matmul(&by_v));
    let (turns_u, turns_v) = (&within_u - within_u.t(), &within_v - within_v.t());
    let turning = over(&(&turns_u + &turns_v), &(&s - s.t())) + over(&(turns_u - turns_v), &(&s + s.t()));
    let mut left = u.matmul(&(0.5 * turning)) + &u * by_s;
    // The longer vectors can also turn out of the space that they span.
    if u.size() > v.size() {
        left = left + over(&(by_u - u.matmul(&within_u)), &s);
    }
    let by_a = left.matmul(&v.t());
    if v.size() > u.size() { by_a + u.matmul(&over(&(by_v - v.matmul(&within_v)), &s).t()) } else { by_a }
}

fn substituted(triangle: &Tensor, lower: bool, b: &Tensor) -> Result<Tensor> {
    bind(Op::Matrix(MatrixOp::SolveTriangular { lower }), &[triangle, b])
}

/// 0 where the gap is, so that repeated values do no harm to a gradient that does not read their vectors.
fn over(t: &Tensor, gaps: &Tensor) -> Tensor {
    select(gaps, t / select(gaps, gaps, 1), 0)
}

fn symmetric(t: &Tensor) -> Tensor {
    0.5 * (t + t.t())
}

/// The symmetric matrix that has its lower triangle.
fn mirrored(t: &Tensor) -> Result<Tensor> {
    Ok(select(t.diagonals_where("gradient_of", |offset| offset <= 0)?, t, t.t()))
}
