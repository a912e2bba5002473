//! Order, indexing and linear algebra: their refusals, their types, and their place among the combinators.

use little_tensor::prelude::*;

use crate::support::panic_of;

#[track_caller]
fn refusal<R>(f: impl FnOnce() -> R) -> String {
    panic_of(f).says(&[""]).text.clone()
}

#[test]
fn everyday_array_work_reads_plainly() {
    let x = tensor![10, -20, 40, 30];
    assert_eq!(x.sort(0), tensor![-20, 10, 30, 40]);
    assert_eq!(x.argsort(0), tensor![1, 0, 3, 2]);
    assert_eq!(compile1(|x| x.top_k(2, 0))(&x), (tensor![40, 30], tensor![2, 3]));
    assert_eq!(x.median(..), 20);
    assert_eq!(x.masked(x.greater(0)), tensor![10, 40, 30]);
    assert_eq!((&x / 7).floor(), tensor![1, -3, 5, 4]);
    assert_eq!(&x % 7, tensor![3, 1, 5, 2]);

    let a = tensor![[4, 2], [2, 3]];
    assert_eq!(einsum("ij,jk->ik", &[&a, &a]), a.matmul(&a));
    assert_close!(a.solve(&tensor![8, 8]), tensor![1, 2]);
    let lower = a.cholesky();
    assert_close!(lower.matmul(&lower.t()), a);
    let (values, vectors) = a.eigh();
    assert_close!((&vectors * &values).matmul(&vectors.t()), a);
    let (u, s, vt) = a.svd();
    assert_close!((u * s).matmul(&vt), a);
    assert!(tensor![[1, 2], [2, 4]].try_solve(&tensor![1, 1]).is_err());

    // The slope of a log determinant is the transposed inverse.
    let slope = compile(|theta| gradient_of(|theta| theta[0].log_abs_det(), theta))(std::slice::from_ref(&a));
    assert_close!(slope[0], a.inverse().t());
}

#[test]
fn a_bad_matrix_is_named_by_its_place_in_the_batch() {
    let good = Tensor::eye(2).broadcast_to([300, 40, 2, 2]);
    let batch = good.updated((250, 7), tensor![[1, 1], [1, 1]]).updated((299, 0), 0);
    let messages = [
        (batch.try_inverse(), "inverse: matrix [250, 7] of a batch of shape [300, 40] is singular"),
        (batch.try_solve(&tensor![1, 1]), "solve: matrix [250, 7] of a batch of shape [300, 40] is singular"),
        (
            batch.try_solve_upper(&tensor![1, 1]),
            "solve_upper: matrix [299, 0] of a batch of shape [300, 40] is singular",
        ),
        (
            batch.try_cholesky(),
            "cholesky: matrix [250, 7] of a batch of shape [300, 40] is not positive definite",
        ),
    ];
    for (result, message) in messages {
        assert_eq!(result.unwrap_err().to_string().lines().next(), Some(message));
    }
    assert!(refusal(|| compile1(ext1(Tensor::inverse, 2))(&batch)).contains("matrix [250, 7]"));
}

#[test]
fn equal_rows_are_singular_whatever_their_numbers() {
    let a = tensor![[49, 0.1, 3], [1, 7, 0.3], [49, 0.1, 3]];
    assert!(a.try_inverse().is_err());
    assert_eq!((a.det(), a.log_abs_det()), (0.into(), f64::NEG_INFINITY.into()));
    assert!(
        refusal(|| gradient_of(|x| x[0].det(), std::slice::from_ref(&a)))
            .contains("its gradient needs an inverse")
    );
}

#[test]
fn a_matrix_that_is_not_finite_factorises_to_nan() {
    for bad in [f64::NAN, f64::INFINITY] {
        let a = Tensor::eye(40).updated((3, 5), bad);
        for result in [a.eigh().0, a.svd().1, a.qr().0, a.pseudo_inverse()] {
            assert_eq!(result.is_nan().all(..), 1);
        }
    }
}

#[test]
fn repeated_values_have_a_gradient_where_their_vectors_are_not_read() {
    let eye = [Tensor::eye(3)];
    assert_close!(gradient_of(|x| x[0].eigh().0, &eye)[0], eye[0]);
    assert_close!(gradient_of(|x| x[0].svd().1, &eye)[0], eye[0]);
    assert_close!(
        gradient_of(|x| x[0].lstsq(&tensor![1, 0, 0]), &eye)[0],
        tensor![[-1, 0, 0], [-1, 0, 0], [-1, 0, 0]]
    );
}

#[test]
fn compile_refuses_a_shape_that_depends_on_values_with_the_fix() {
    let t = tensor![1, 0, 2];
    assert!(refusal(|| compile1(|t| t.masked(t))(&t)).contains("help: keep the shape with `select"));
    assert!(refusal(|| compile1(|t| t.bincount(3))(&t)).contains("scatter_add"));
}

#[test]
fn integers_overflow_only_where_their_answer_does() {
    let large = Tensor::from([1_i64 << 40, 0, 1 << 40]);
    assert_eq!(large.prod(0), 0);
    assert!(refusal(|| (&large + 1).prod(0)).starts_with("prod: the result overflows"));
    assert!(refusal(|| (&large + 1).cumprod(0)).starts_with("cumprod: the result overflows"));
    assert!(refusal(|| 5 % &large).contains("divided by 0"));
    assert!(large.try_scatter_add(0, [1, 1], &Tensor::from([i64::MAX, 1])).is_err());
}

#[test]
fn the_forms_with_a_type_keep_f64_out() {
    for dtype in [DType::F32, DType::F64, DType::I64] {
        let made = [
            (Tensor::zeros_as([2], dtype), tensor![0, 0]),
            (Tensor::ones_as([], dtype), 1.into()),
            (Tensor::full_as([1, 2], 7, dtype), tensor![[7, 7]]),
            (Tensor::eye_as(2, dtype), Tensor::eye(2)),
            (Tensor::arange_as(1, 6, 2, dtype), tensor![1, 3, 5]),
            (Tensor::linspace_as(0, 4, 3, dtype), tensor![0, 2, 4]),
        ];
        made.into_iter().for_each(|(got, want)| assert_eq!((got.dtype(), got), (dtype, want)));
    }
    assert!(refusal(|| Key::new(1).normal_as([2], DType::I64)).contains("integers"));
    assert!(refusal(|| Key::new(1).truncated_normal(1, f64::NAN, [2])).contains("nothing lies between"));
}

#[test]
fn factors_that_make_up_for_each_other_do_not_overflow() {
    let seesaw = Tensor::from_fn([1000, 3], |at| if at[0] % 2 == 0 { 4.0 } else { 0.25 }).cast(DType::F32);
    assert_eq!((seesaw.prod(0), seesaw.t().prod(1)), (Tensor::ones([3]), Tensor::ones([3])));
}

#[test]
fn a_mirror_of_one_entry_repeats_it_in_its_own_type() {
    let padded = tensor![[1, 2]].cast(DType::BF16).pad_reflect([[2, 1], [0, 1]]);
    assert_eq!((padded.dtype(), padded.cast(DType::F64)), (DType::BF16, tensor![[1, 2, 1]].tile([4, 1])));
}
