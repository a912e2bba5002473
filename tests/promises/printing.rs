//! Tensors as text.

use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn columns_line_up() {
    assert_eq!(tensor![[1, -20], [300, 4]].to_string(), "[[  1, -20],\n [300,   4]]");
    assert_eq!(tensor![1.5, 10.25, NAN, -INF].to_string(), "[ 1.50, 10.25,   NaN,  -inf]");
    assert_eq!(tensor![[[1], [2]], [[3], [4]]].to_string(), "[[[1],\n  [2]],\n\n [[3],\n  [4]]]");
}

#[test]
fn long_rows_wrap() {
    let text = Tensor::arange(100, 200, 1).to_string();
    assert!(text.lines().count() > 1 && text.lines().all(|line| line.len() <= 80), "{text}");
    assert_eq!(text.matches(',').count(), 99);
}

#[test]
fn precision_and_width_are_honoured() {
    let t = tensor![1, 2.0 / 3.0];
    assert_eq!(
        format!("{t} {t:.3} {t:.0} {t:5.1}"),
        "[1.00000000, 0.66666667] [1.000, 0.667] [1, 1] [  1.0,   0.7]"
    );
    let x = t.tref(1);
    assert_eq!(format!("{x:.3} {x:>6.2} {x:+.1} {:.1}", -&x), "0.667   0.67 +0.7 -0.7");
}

#[test]
fn extreme_numbers_are_never_shown_as_others() {
    assert_eq!(tensor![1e-10, 1.5].to_string(), "[1.0e-10,   1.5e0]");
    assert_eq!(tensor![1e300].to_string(), "[1e300]");
    assert_eq!(Tensor::from([i64::MAX]).to_string(), "[9223372036854775807]");
    assert_eq!(Tensor::from([0.1_f32]).to_string(), "[0.1]");
}

#[test]
fn a_large_tensor_shows_its_edges() {
    assert!(!Tensor::arange(0, 1000, 1).to_string().contains("..."));
    assert_eq!(Tensor::arange(0, 1001, 1).to_string(), "[   0,    1,    2, ...,  998,  999, 1000]");
    let text = Tensor::eye(100).to_string();
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!((lines.len(), lines[0], lines[3]), (7, "[[1, 0, 0, ..., 0, 0, 0],", " ...,"));
    assert_eq!(lines[6], " [0, 0, 0, ..., 0, 0, 1]]");
    assert!(Tensor::from(1).broadcast_to([2; 32]).to_string().len() < 1000);
}

#[test]
fn an_empty_tensor_shows_its_shape() {
    assert_eq!(tensor![].to_string(), "[]");
    assert_eq!(Tensor::zeros([2, 0]).to_string(), "[] of shape [2, 0]");
}

#[test]
fn debug_shows_what_would_make_two_tensors_differ() {
    assert_eq!(format!("{:?}", tensor![0.1] + 0.2), "[0.30000000000000004]");
    assert_eq!(format!("{:?}", Tensor::from([0.1_f32])), "[0.1] as f32");
}

#[test]
fn a_notebook_gets_the_numbers_with_their_type_and_shape() {
    if let Some(printed) = in_own_process(|| tensor![[1, 2]].evcxr_display()) {
        assert!(
            printed.contains(
                "EVCXR_BEGIN_CONTENT text/plain\n[[1, 2]]\nf64 of shape [1, 2]\nEVCXR_END_CONTENT\n"
            )
        );
    }
}
