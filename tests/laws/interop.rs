//! Tensors go to `ndarray` and `serde` and come back the same.

use little_tensor::check::{Multipliable, check_law};
use little_tensor::prelude::*;
use ndarray::{Array0, Array1, Array2, ArrayD, array, s};
use serde_test::{Configure, Token, assert_tokens};

use crate::support::same;

#[test]
fn a_tensor_survives_ndarray() {
    check_law(|t: Tensor| {
        let array = ArrayD::<f64>::try_from(&t).unwrap();
        assert_eq!(t.shape(), array.shape());
        same(&Tensor::from(array.t()), &t.permute((0..t.rank()).rev().collect::<Vec<_>>()))?;
        same(&ArrayD::<f32>::try_from(&t).unwrap().into(), &t.cast(DType::F32))?;
        let whole = t.map(f64::floor);
        assert_eq!(ArrayD::<i64>::try_from(&t).is_ok(), t == whole);
        same(&ArrayD::<i64>::try_from(&whole).unwrap().into(), &whole.cast(DType::I64))
    });
}

#[test]
fn an_array_is_read_by_position_whatever_its_strides() {
    let array = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    assert_eq!(Tensor::from(array.slice(s![..;-1, ..;2])), tensor![[4, 6], [1, 3]]);
    assert_eq!(Tensor::from(array.row(0).broadcast((2, 3)).unwrap()), tensor![[1, 2, 3], [1, 2, 3]]);
    assert_eq!(Array0::<f64>::try_from(Tensor::from(2.5)).unwrap().into_scalar(), 2.5);
}

#[test]
fn matmul_agrees_with_that_of_ndarray() {
    check_law(|Multipliable(a, b)| {
        let [a, b] = [a, b].map(|t| t.sum((0..t.rank() - 2).collect::<Vec<_>>()));
        let [left, right] = [&a, &b].map(|t| Array2::<f64>::try_from(t).unwrap());
        Tensor::from(left.dot(&right)) == a.matmul(&b)
    });
}

#[test]
fn an_array_that_would_lose_something_is_refused() {
    let refusal = |t: &Tensor| Array1::<i64>::try_from(t).unwrap_err().to_string();
    assert!(refusal(&tensor![[1]]).starts_with("to_ndarray: shape [1, 1] does not fit an array of rank 1"));
    assert!(refusal(&tensor![0.5]).starts_with("to_ndarray: i64 cannot hold 0.5"));
    gradient_of(
        |theta| {
            assert!(refusal(&theta[0]).contains("detach"));
            assert!(Array1::<f64>::try_from(&theta[0]).unwrap_err().to_string().contains("detach"));
            assert!(serde_json::to_string(&theta[0]).unwrap_err().to_string().contains("detach"));
            theta[0].clone()
        },
        &[tensor![1]],
    );
}

fn through_json(t: &Tensor) -> Tensor {
    serde_json::from_str(&serde_json::to_string(t).unwrap()).unwrap()
}

#[test]
fn a_tensor_survives_json() {
    check_law(|t: Tensor| {
        // Dividing by 0 gives NaN and both infinities.
        let odd = &t / (&t * (&t - 1) * (&t + 1)) / 7;
        [odd.cast(DType::F32), odd, t.cast(DType::I64)].iter().try_for_each(|t| same(&through_json(t), t))
    });
    let extremes = Tensor::from([i64::MIN, i64::MAX, (1 << 53) + 1]);
    assert_eq!(through_json(&extremes), extremes);
}

#[test]
fn a_binary_format_gets_plain_floats() {
    let tokens = [
        Token::Struct { name: "Tensor", len: 2 },
        Token::Str("shape"),
        Token::Seq { len: Some(1) },
        Token::U64(1),
        Token::SeqEnd,
        Token::Str("data"),
        Token::NewtypeVariant { name: "Data", variant: "f32" },
        Token::Seq { len: Some(1) },
        Token::F32(f32::INFINITY),
        Token::SeqEnd,
        Token::StructEnd,
    ];
    assert_tokens(&Tensor::from([f32::INFINITY]).compact(), &tokens);
}

#[test]
fn json_that_is_no_tensor_is_refused_with_the_cause() {
    let deep = format!(r#"{{"shape":{:?},"data":{{"f64":[1]}}}}"#, [1; 33]);
    for (json, cause) in [
        (r#"{"shape":[2,2],"data":{"f64":[1,2,3]}}"#, "shape [2, 2] holds 4 numbers"),
        (r#"{"shape":[4294967296,4294967296],"data":{"f64":[]}}"#, "past the limit"),
        (&deep, "rank of 33"),
        (r#"{"shape":[-1],"data":{"f64":[1]}}"#, "-1"),
        (r#"{"shape":[1],"data":{"i64":[1.5]}}"#, "1.5"),
        (r#"{"shape":[1],"data":{"f8":[1]}}"#, "f8"),
        (r#"{"shape":[1],"data":{"f64":[null]}}"#, "expected a number"),
        (r#"{"shape":[1],"data":{"f32":[1e300]}}"#, "too large for f32"),
        (r#"{"data":{"f64":[1]}}"#, "shape"),
    ] {
        let error = serde_json::from_str::<Tensor>(json).unwrap_err().to_string();
        assert!(error.contains(cause), "{json} gave: {error}");
    }
}
