//! Each factorisation holds its defining equations, on matrices from 1 to 300 wide.

use itertools::iproduct;
use little_tensor::prelude::*;

use crate::support::{Dice, about, within};

const SIDES: [usize; 14] = [1, 2, 5, 8, 9, 16, 17, 31, 49, 64, 97, 130, 211, 300];
const FLOATS: [DType; 2] = [DType::F32, DType::F64];

/// `got` is `want`, but for a few roundings for each of `side` steps, beside the largest number.
#[track_caller]
fn holds(what: &str, side: usize, got: Tensor, want: &Tensor) {
    let rounding = if want.dtype() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let case = format!("{what} of {} in {}", want.shape(), want.dtype());
    about(case, || within(4.0 * (side + 4) as f64 * rounding, &got, want)).unwrap();
}

#[track_caller]
fn has_orthonormal_columns(what: &str, q: &Tensor) {
    holds(what, q.tlen(), q.t().matmul(q), &Tensor::eye_as(q.shape()[1], q.dtype()));
}

fn leads_positive(rows: &Tensor) -> bool {
    rows.take_along(1, rows.abs().argmax(1).unsqueeze(1)).min(..) > 0
}

/// A random matrix, one of low rank, and one whose singular values are nearly all equal.
fn kinds(dice: &mut Dice, [m, n]: [usize; 2], dtype: DType) -> [Tensor; 3] {
    let low = dice.reals(&[m, 2]).matmul(&dice.reals(&[2, n]));
    let clustered = Tensor::ones([m, n]).tril(0).triu(0) + &low * 1e-4;
    [dice.reals(&[m, n]), low, clustered].map(|t| t.cast(dtype))
}

#[test]
fn solvers_leave_no_residual() {
    let mut dice = Dice(1);
    for (n, dtype) in iproduct!(SIDES, FLOATS) {
        let (a, eye) = (dice.reals(&[n, n]).cast(dtype), Tensor::eye_as(n, dtype));
        // A residual is as small as the products that cancel in it, whatever the condition of `a`.
        let check = |what: &str, a: &Tensor, x: Tensor, b: &Tensor| {
            let size = a.abs().matmul(&x.abs()).max(..);
            holds(what, n, a.matmul(&x) / &size, &(b / size))
        };
        for b in [dice.reals(&[n]).cast(dtype), dice.reals(&[n, 70]).cast(dtype)] {
            check("solve", &a, a.solve(&b), &b);
            let by_b = gradient_of(|theta| a.solve(&theta[0]) * &b, std::slice::from_ref(&b)).remove(0);
            check("the transposed solve", &a.t(), by_b, &b);
            let steep = &a + &eye * n;
            check("solve_lower", &steep.tril(0), steep.solve_lower(&b), &b);
            check("solve_upper", &steep.triu(0), steep.solve_upper(&b), &b);
        }
        check("inverse", &a, a.inverse(), &eye);
    }
}

#[test]
fn a_determinant_is_that_of_the_triangle_and_the_swaps_that_made_it() {
    let mut dice = Dice(2);
    for n in SIDES {
        let (diagonal, turn) = (dice.reals(&[n]), dice.reals(&[n, n]).qr().0);
        let triangle = dice.reals(&[n, n]).triu(1) / n + diagonal.diag();
        // Rolling the rows by one is n - 1 swaps.
        let a = turn.matmul(&triangle).matmul(&turn.t()).roll(1, 0);
        holds("log_abs_det", n, a.log_abs_det(), &diagonal.abs().log().sum(0));
        holds("det", n, a.det() / diagonal.prod(0), &Tensor::from(if n % 2 == 1 { 1.0 } else { -1.0 }));
    }
}

#[test]
fn a_cholesky_factor_squares_to_its_matrix() {
    let mut dice = Dice(3);
    for (n, dtype) in iproduct!(SIDES, FLOATS) {
        let root = dice.reals(&[n, n + 3]).cast(dtype);
        let a = root.matmul(&root.t());
        let lower = a.cholesky();
        holds("cholesky", n, lower.matmul(&lower.t()), &a);
        assert!(lower == lower.tril(0) && lower.diagonal(0).min(..) > 0);
        for spoiled in [-1.0, f64::NAN] {
            assert!(a.updated((n - 1, n - 1), spoiled).try_cholesky().is_err());
        }
    }
}

#[test]
fn the_gradient_of_a_large_cholesky_factor_undoes_its_square() {
    let mut dice = Dice(12);
    for n in [97, 230] {
        let lower = dice.reals(&[2, n, n]).tril(-1) / n + Tensor::eye(n);
        let weights = dice.reals(&[2, n, n]);
        let slope = lower.gradient(|l| l.matmul(&l.t()).cholesky() * &weights);
        holds("the gradient", n, slope.tril(0), &weights.tril(0));
    }
}

#[test]
fn a_tiny_matrix_gives_the_same_bits_in_any_batch() {
    let mut dice = Dice(13);
    for (n, dtype) in iproduct!(1..=8, FLOATS) {
        let (batch, b) = (dice.reals(&[21, n, n]).cast(dtype), dice.reals(&[n, 3]).cast(dtype));
        let squared = |a: &Tensor| {
            ((a.unsqueeze(-2) * a.unsqueeze(-3)).sum(-1) * 64).round() + 64 * Tensor::eye_as(n, dtype)
        };
        let all: [&dyn Fn(&Tensor) -> Tensor; 4] =
            [&Tensor::inverse, &Tensor::det, &|a| a.solve(&b), &|a| a.solve_upper(&b)];
        all.iter().for_each(|f| assert_eq!(f(&batch), ext1(f, 2)(&batch)));
        assert_eq!(squared(&batch).cholesky(), ext1(Tensor::cholesky, 2)(&squared(&batch)));
        let refusal = batch.updated(19, 0).updated(11, 0).try_inverse().unwrap_err().to_string();
        assert!(refusal.contains("matrix [11]"), "{refusal}");
    }
}

fn shapes() -> impl Iterator<Item = [usize; 2]> {
    SIDES.into_iter().map(|n| [n, n]).chain([
        [300, 7],
        [7, 300],
        [300, 110],
        [110, 300],
        [140, 100],
        [60, 70],
        [40, 1],
    ])
}

#[test]
fn q_is_orthonormal_and_r_triangular() {
    let mut dice = Dice(4);
    for (shape, dtype) in iproduct!(shapes(), FLOATS) {
        for a in kinds(&mut dice, shape, dtype) {
            let (q, r) = a.qr();
            holds("qr", shape[0], q.matmul(&r), &a);
            has_orthonormal_columns("q", &q);
            assert!(r == r.triu(0) && r.diagonal(0).min(..) >= 0);
        }
    }
}

#[test]
fn eigenvectors_are_orthonormal_and_only_stretched() {
    let mut dice = Dice(5);
    for (n, dtype) in iproduct!(SIDES, FLOATS) {
        for a in kinds(&mut dice, [n, n], dtype) {
            let (values, vectors) = a.eigh();
            holds("eigh", n, (&vectors * &values).matmul(&vectors.t()), &((&a + a.t()) / 2));
            holds("eigh_values", n, a.eigh_values(), &values);
            has_orthonormal_columns("the eigenvectors", &vectors);
            assert!(values == values.sort(0) && leads_positive(&vectors.t()));
        }
    }
}

#[test]
fn singular_vectors_are_orthonormal_and_rebuild_their_matrix() {
    let mut dice = Dice(6);
    for (shape @ [m, n], dtype) in iproduct!(shapes(), FLOATS) {
        for a in kinds(&mut dice, shape, dtype) {
            let (u, s, vt) = a.svd();
            holds("svd", m.max(n), (&u * &s).matmul(&vt), &a);
            holds("svd_values", m.max(n), a.svd_values(), &s);
            has_orthonormal_columns("u", &u);
            has_orthonormal_columns("v", &vt.t());
            assert!(s == s.sort_descending(0) && s.min(..) >= 0 && leads_positive(&vt));
        }
    }
}

#[test]
fn values_that_crowd_together_lose_no_digits() {
    let mut dice = Dice(11);
    for (n, gap, dtype) in iproduct!([40, 130, 260], [0.0, 1e-14, 1e-12, 1e-9, 1e-6, 1e-4], FLOATS) {
        let [left, right] = [(); 2].map(|()| dice.reals(&[n, n]).qr().0);
        let values = Tensor::arange(0, n, 1) % 3 + dice.reals(&[n]).abs() * gap;
        let [a, symmetric] = [&right, &left].map(|other| (&left * &values).matmul(&other.t()).cast(dtype));
        let ((u, s, vt), (stretches, vectors), values) = (a.svd(), symmetric.eigh(), values.cast(dtype));
        holds("svd", n, (&u * s).matmul(&vt), &a);
        holds("svd_values", n, a.svd_values(), &values.sort_descending(0));
        holds("eigh", n, (&vectors * stretches).matmul(&vectors.t()), &symmetric);
        [u, vt, vectors].iter().for_each(|q| has_orthonormal_columns("the vectors", q));
    }
}

#[test]
fn a_pseudo_inverse_holds_the_four_equations_of_penrose() {
    let mut dice = Dice(7);
    for (shape @ [m, n], dtype) in iproduct!(shapes(), FLOATS) {
        // The equations hold to rounding times the condition number, so this matrix of low rank is given one under 7.
        let rank = m.min(n).div_ceil(2);
        let [u, v] = [m, n].map(|len| dice.reals(&[len, rank]).qr().0);
        let low = (u * dice.reals(&[rank])).matmul(&v.t()).cast(dtype);
        let [_, _, clustered] = kinds(&mut dice, shape, dtype);
        for a in [low, clustered] {
            let (p, side) = (a.pseudo_inverse(), 2 * m.max(n));
            let (left, right) = (a.matmul(&p), p.matmul(&a));
            holds("a p a", side, left.matmul(&a), &a);
            holds("p a p", side, right.matmul(&p), &p);
            holds("a p", side, left.t(), &left);
            holds("p a", side, right.t(), &right);
        }
    }
}

#[test]
fn a_tall_matrix_keeps_a_column_that_is_nearly_another() {
    let mut dice = Dice(8);
    let (common, own) = (dice.reals(&[50_000, 1]), dice.reals(&[50_000, 2]));
    let a = (common + own * 0.01).cast(DType::F32);
    within(1e-4, &(a.svd_values() / a.cast(DType::F64).svd_values()), &tensor![1, 1]).unwrap();
}

#[test]
fn factorisations_scale_with_their_matrix_to_the_ends_of_its_type() {
    let a = Dice(9).reals(&[40, 40]);
    for (dtype, scale) in [(DType::F32, 1e30), (DType::F32, 1e-30), (DType::F64, 1e300), (DType::F64, 1e-300)]
    {
        let (a, scaled) = (a.cast(dtype), (&a * scale).cast(dtype));
        holds("svd_values", 40, scaled.svd_values() / scale, &a.svd_values());
        holds("eigh_values", 40, scaled.eigh_values() / scale, &a.eigh_values());
        holds("qr", 400, scaled.qr().1 / scale, &a.qr().1);
    }
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let mut dice = Dice(10);
    let (a, tall, long) =
        (dice.reals(&[330, 330]), dice.reals(&[900, 100]), dice.reals(&[300_000]).cast(DType::F32));
    let places = Tensor::from(Vec::from_fn(300_000, |_| dice.below(100)));
    let all = || {
        let ((values, vectors), (u, s, vt), (q, r)) = (a.eigh(), a.svd(), tall.qr());
        let scattered = Tensor::zeros_as([100], DType::F32).scatter_add(0, &places, &long);
        let solved =
            [a.inverse(), a.matmul(&a.t()).cholesky(), tall.pseudo_inverse(), scattered, long.argsort(0)];
        ([values, vectors, u, s, vt, q, r], solved)
    };
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(all);
    let alone = on(1);
    assert!(on(2) == alone && on(5) == alone);
}
