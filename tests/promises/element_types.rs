//! How element types combine.

use DType::{F32, F64, I64};
use little_tensor::prelude::*;

use crate::support::*;

fn of(dtype: DType) -> Tensor {
    tensor![[1, 2], [3, 4]].cast(dtype)
}

#[test]
fn literals_are_f64_and_vectors_keep_their_type() {
    for t in [tensor![1, 2], tensor![1.5], 1.into(), [1, 2].into(), Tensor::eye(2), Tensor::arange(0, 3, 1)] {
        assert_eq!(t.dtype(), F64);
    }
    assert_eq!(Tensor::from(vec![1_f32]).dtype(), F32);
    assert_eq!(Tensor::from(&[1_i64, 2][..]).dtype(), I64);
    assert_eq!((0..3_usize).collect::<Tensor>().dtype(), I64);
}

#[test]
fn tensors_combine_by_one_table() {
    let operations: [fn(&Tensor, &Tensor) -> Tensor; 11] = [
        add,
        mul,
        less,
        dot,
        concat,
        Tensor::matmul,
        |t, u| t.maximum(u),
        |t, u| select(1, t, u),
        |t, u| t.updated(0, u.tref(0)),
        |t, u| tensor![t, u],
        |t, u| t.sum(..) - u.sum(..),
    ];
    let table = [(F32, F32, F32), (F32, F64, F64), (I64, F32, F32), (I64, F64, F64), (I64, I64, I64)];
    for ((a, b, want), f) in itertools::iproduct!(table, operations) {
        for (t, u) in [(of(a), of(b)), (of(b), of(a))] {
            for got in [f(&t, &u), compile2(f)(&t, &u)] {
                assert_eq!((got.dtype(), got), (want, f(&of(F64), &of(F64))));
            }
        }
    }
}

#[test]
fn a_plain_number_adopts_the_other_operands_type() {
    for (dtype, with_float) in [(F32, F32), (F64, F64), (I64, F64)] {
        let (t, scalar) = (of(dtype), of(dtype).sum(..));
        let whole = [
            &t + 2,
            2 * &t,
            &t * 2_usize,
            &t - Tensor::from(2),
            &scalar + 2,
            t.clamp(1, 2),
            tensor![scalar, 2],
        ];
        assert_eq!(whole.map(|t| t.dtype()), [dtype; 7]);
        let float =
            [&t + 0.5, 0.5 * &t, &t * 0.5_f32, &t - Tensor::from(0.5), &scalar + 0.5, tensor![0.5, scalar]];
        assert_eq!(float.map(|t| t.dtype()), [with_float; 6]);
        assert_eq!(compile2(mul)(&t, &2.into()).dtype(), dtype);
        assert_eq!(compile2(mul)(&0.5.into(), &t).dtype(), with_float);
    }
    assert_eq!((Tensor::from([1_i64 << 60]) + 1).to_vec::<i64>(), [(1 << 60) + 1]);
}

#[test]
fn the_cells_of_ext_combine_by_the_same_rules() {
    let cases: [(Tensor, Tensor, DType); 5] = [
        (7.into(), of(F32).sum(..), F32),
        (7.into(), of(I64).sum(..), I64),
        (0.5.into(), of(I64).sum(..), F64),
        (of(I64), of(F32), F32),
        (of(F32), of(F64), F64),
    ];
    for (a, b, want) in cases {
        let either = ext1(|pick| if pick == 0 { a.clone() } else { b.clone() }, 0);
        for (got, cells) in [(either(&tensor![0, 1]), tensor![a, b]), (either(&tensor![1, 0]), tensor![b, a])]
        {
            assert_eq!((got.dtype(), got), (want, cells));
        }
    }
}

#[test]
fn fractions_of_integers_are_f64_and_f32_never_widens() {
    let operations: [fn(&Tensor) -> Tensor; 12] = [
        |t| t / t,
        |t| t / 2,
        |t| t.mean(..),
        exp,
        sqrt,
        |t| t.pow(2),
        |t| t.std(0, 1),
        |t| t.logsumexp(..),
        Tensor::gelu,
        Tensor::softmax,
        |t| t.avg_pool2d([2, 2], [1, 1]),
        |t| Key::new(1).dropout(t, 0.5),
    ];
    for f in operations {
        assert_eq!([I64, F32].map(|dtype| f(&of(dtype)).dtype()), [F64, F32]);
        assert_close!(f(&of(I64)), f(&of(F64)));
    }
}

#[test]
fn integer_overflow_is_an_error() {
    for len in [1, 100] {
        let (most, least) = (Tensor::full([2, len], i64::MAX), Tensor::full([len], i64::MIN));
        refused!(&most + 1, "add:", "overflows i64");
        refused!(&least - 1, "sub:", "overflows i64");
        refused!(most.max(..) * 2, "mul:", "overflows i64");
        refused!(-&least, "neg:", "overflows i64");
        refused!(least.abs(), "abs:", "overflows i64");
        refused!(most.sqr(), "sqr:", "overflows i64");
        refused!(most.sum(0), "sum:", "overflows i64");
        refused!(most.cumsum(0), "cumsum:", "overflows i64");
        refused!(most.matmul(&least), "matmul:", "overflows i64");
        refused_inside!(compile1(|t| t + 1)(&most), "add:", "overflows i64");
    }
    refused!(Tensor::from(usize::MAX), "tensor:", "too large for i64");
    assert!(Tensor::try_from_vec([1], vec![usize::MAX]).is_err());
}

#[test]
fn a_gradient_has_its_parameters_type() {
    let theta = [of(F32), of(F64), of(F32).sum(..), 2.into()];
    let gradients = gradient_of(|x| &x[0] * &x[1] * &x[2] * &x[3] * of(I64), &theta);
    assert_eq!(gradients.iter().map(Tensor::dtype).collect::<Vec<_>>(), [F32, F64, F32, F64]);
    assert_eq!(nabla(|x| sqr(&x[0]), &theta[..1])[0].dtype(), F32);
}

#[test]
fn an_integer_parameter_is_refused() {
    let (theta, first) = ([of(F32), of(I64)], |x: &[Tensor]| x[0].clone());
    refused!(
        gradient_of(first, &theta),
        "gradient_of:",
        "parameter 1, of shape [2, 2], holds integers",
        "`cast`"
    );
    refused!(nabla(first, &theta), "nabla:", "parameter 1");
    refused!(naked_gradient_descent(0.1).fit(first, &theta, 1), "gradient_descent:", "parameter 1");
}

#[test]
fn training_keeps_thetas_types() {
    let descents = [
        naked_gradient_descent(cosine_schedule(0.01, 9)),
        velocity_gradient_descent(step_schedule(0.01, 0.5, 2), 0.9),
        rms_gradient_descent(0.01, 0.9),
        adam_gradient_descent(0.01, 0.9, 0.99),
        adamw_gradient_descent(0.01, 0.9, 0.99, 0.1),
        gradient_descent(|p| [p.clone()], |[p]| p.clone(), |[p], g| [p - tensor![0.01].tref(0) * g]),
    ];
    for (descent, data, own) in itertools::iproduct!(descents, FLOATS, FLOATS) {
        let obj = l2_loss(plane)(&of(data), &of(data).tref(0));
        for descent in [descent.compiled(), descent] {
            let theta = descent.fit(&obj, &cast_theta(&[tensor![0, 0], 0.into()], own), 3);
            assert_eq!([theta[0].dtype(), theta[1].dtype()], [own; 2]);
        }
    }
    // A parameter that began as a plain number does not widen the predictions afterwards.
    let obj = l2_loss(line)(&of(F32), &of(F32));
    let theta = adam_gradient_descent(0.01, 0.9, 0.99).fit(&obj, &[0.into(), 0.into()], 3);
    assert_eq!(line(&of(F32), &theta).dtype(), F32);
}

#[test]
fn casts_round_and_checked_casts_refuse() {
    assert_eq!(tensor![-1.5, -0.5, 2.5, 2.51].cast(I64), tensor![-2, 0, 2, 3]);
    for bad in [NAN, INF, 1e19] {
        refused!(tensor![bad].cast(I64), "cast:", "NaN, infinite or too large");
    }
    let refusal = |t: Tensor, dtype| t.try_cast(dtype).unwrap_err().to_string();
    assert!(refusal([(1_i64 << 53) + 1].into(), F64).contains("f64 cannot hold 9007199254740993"));
    assert!(refusal([i64::MAX].into(), F32).contains("f32 cannot hold"));
    assert!(refusal(tensor![1, 2.5], I64).contains("i64 cannot hold 2.5"));
}
