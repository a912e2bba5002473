//! Scores and losses never take class numbers for rows of scores, or the other way round.

use little_tensor::prelude::*;

use crate::support::{NAN, gives, slopes};

fn given(_: &Tensor, theta: &[Tensor]) -> Tensor {
    theta[0].clone()
}

#[test]
fn a_prediction_of_nan_is_never_right() {
    assert_eq!(accuracy(Tensor::clone, &tensor![[NAN, 0], [1, 0]], &tensor![[1, 0], [1, 0]]), 0.5);
    assert_eq!(accuracy(Tensor::clone, &tensor![NAN, 0], &tensor![0, 0]), 0.5);
}

#[test]
fn accuracy_compares_class_numbers_one_by_one() {
    for dtype in [DType::I64, DType::F32, DType::F64] {
        for shape in [&[3][..], &[3, 1], &[1, 3, 1]] {
            let share = |got: Tensor, ys: Tensor| {
                accuracy(Tensor::clone, &got.cast(dtype).reshape(shape), &ys.cast(dtype).reshape(shape))
            };
            assert_eq!(share(tensor![2, 1, 0], tensor![2, 0, 1]), 1.0 / 3.0);
            assert_eq!(share(tensor![0, 1, 1], tensor![0, 1, 0]), 2.0 / 3.0);
            assert_eq!(share(tensor![1, 0, 1], tensor![0, 1, 0]), 0.0);
        }
    }
}

#[test]
fn accuracy_refuses_a_lone_score_for_each_case() {
    let (chances, ys) = (tensor![[0.9], [0.1], [0.8]], tensor![[0], [1], [0]]);
    refused!(
        accuracy(Tensor::clone, &chances, &ys),
        "accuracy:",
        "[3, 1]",
        "0.9 is no class",
        "greater(0.5)"
    );
    refused!(accuracy(sum, &chances, &sum(&ys)), "accuracy:", "shape [3]", "0.9 is no class");
    refused!(accuracy(|t| 2 * t - 1, &ys, &ys), "accuracy:", "predictions", "-1 is no class");
    refused!(accuracy(Tensor::clone, &ys, &chances), "accuracy:", "the ys", "0.9 is no class");
}

#[test]
fn accuracy_takes_the_scores_of_a_single_case() {
    let (x, scores) = (Tensor::ones([4]), |_: &Tensor| tensor![0.2, 0.7, 0.1]);
    assert_eq!(accuracy(scores, &x, &tensor![0, 1, 0]), 1.0);
    assert_eq!(accuracy(scores, &x, &tensor![1, 0, 0]), 0.0);
}

#[test]
fn accuracy_needs_each_row_of_ys_to_mark_one_class() {
    let scores = tensor![[2, 1, 0], [2, 1, 0]];
    let second = |y: Tensor| tensor![[1, 0, 0], y];
    assert_eq!(accuracy(Tensor::clone, &scores, &second(tensor![0.1, 0.8, 0.1])), 0.5);
    assert_eq!(accuracy(Tensor::clone, &scores, &second(tensor![3.5, -1, 0])), 1.0);
    refused!(accuracy(Tensor::clone, &scores, &second(tensor![0, 0, 0])), "accuracy:", "y 1 has no single");
    refused!(accuracy(Tensor::clone, &scores, &second(tensor![1, 0, 1])), "accuracy:", "y 1 has no single");
    refused!(accuracy(Tensor::clone, &scores, &second(tensor![NAN, 1, 0])), "accuracy:", "y 1 is NaN");
    refused!(accuracy(Tensor::clone, &scores, &second(tensor![2, 0, 1])), "accuracy:", "class numbers");
}

#[test]
fn a_loss_of_probabilities_refuses_class_numbers() {
    for ys in [tensor![[0], [1], [0]], tensor![2, 0, 1], tensor![0, 1, 1].cast(DType::I64)] {
        let sure = [Tensor::ones(ys.shape())];
        refused_inside!(cross_entropy_loss(given)(&ys, &ys)(&sure), "cross_entropy_loss:", "class numbers");
        refused_inside!(kl_loss(given)(&ys, &ys)(&sure), "kl_loss:", "class numbers");
        let of_scores = softmax_cross_entropy_loss(given)(&ys, &ys);
        refused_inside!(of_scores(&sure), "softmax_cross_entropy_loss:", "an output for each class");
        refused_inside!(
            compile(&of_scores)(&sure),
            "softmax_cross_entropy_loss:",
            "an output for each class"
        );
    }
}

#[test]
fn a_compiled_descent_does_not_train_on_class_numbers() {
    let (xs, ys) = (tensor![[1], [2]], tensor![[0], [1]]);
    let (start, key) = ([tensor![[0]], tensor![0]], Key::new(1));
    let descent = naked_gradient_descent(0.1).compiled();
    let of_chances = epoch_obj(cross_entropy_loss(|t, theta| linear(t, theta).sigmoid()), &xs, &ys, 2);
    refused_inside!(
        descent.fit_keyed(of_chances, &start, 10, &key),
        "index:",
        "label 1 is out of range",
        "an output for each"
    );
    let of_scores = epoch_obj(softmax_cross_entropy_loss(linear), &xs, &ys, 2);
    refused_inside!(
        descent.fit_keyed(of_scores, &start, 10, &key),
        "softmax_cross_entropy_loss:",
        "one score"
    );
}

#[test]
fn a_loss_takes_the_probabilities_of_a_single_case() {
    let loss = |x: &[Tensor]| softmax_cross_entropy_loss(given)(&x[1], &x[1].detach())(x);
    for y in [tensor![0, 1], tensor![0.25, 0.75]] {
        let inputs = [tensor![3, 3], y.clone()];
        gives(loss, &inputs, 2_f64.ln());
        slopes(loss, &inputs, &[0.5 - y, tensor![0, 0]]);
    }
}

#[test]
fn class_numbers_stand_for_one_hot_rows() {
    let (chances, labels) = (tensor![[0.2, 0.7, 0.1], [0.5, 0.25, 0.25]], Tensor::from([1_i64, 2]));
    let (rows, theta) = (Tensor::one_hot(&labels, 3), [chances.clone()]);
    for ys in [labels.clone(), labels.unsqueeze(1)] {
        assert_close!(l2_loss(given)(&ys, &ys)(&theta), l2_loss(given)(&ys, &rows)(&theta));
        for ys in [ys.cast(DType::F32), ys] {
            assert_close!(
                cross_entropy_loss(given)(&ys, &ys)(&theta),
                cross_entropy_loss(given)(&ys, &rows)(&theta)
            );
            let of_scores = |x: &[Tensor]| softmax_cross_entropy_loss(given)(&x[1], &x[1])(x);
            gives(of_scores, &[chances.clone(), ys.clone()], chances.softmax_cross_entropy(&rows));
            assert_eq!(accuracy(Tensor::clone, &chances, &ys), 0.5);
        }
    }
    refused_inside!(l2_loss(given)(&labels, &tensor![1, 2])(&theta), "l2_loss:", "[2, 3]");
}

#[test]
fn a_label_out_of_range_is_named_also_when_compiled() {
    let scores = tensor![[1, 2, 3], [4, 5, 6]];
    let compiled =
        compile2(|scores, ys| softmax_cross_entropy_loss(given)(ys, ys)(std::slice::from_ref(scores)));
    for (bad, text) in [(3, "label 3 is out of range for 3"), (-1, "label -1 is out of range for 3")] {
        let ys = Tensor::from([0_i64, bad]);
        refused!(scores.cross_entropy(&ys), "cross_entropy:", text);
        refused!(accuracy(Tensor::clone, &scores, &ys), "accuracy:", text);
        refused_inside!(compiled(&scores, &ys), "index:", text);
    }
}

#[test]
fn one_column_of_scores_has_no_softmax_cross_entropy() {
    let (scores, ys) = (tensor![[3], [-2]], tensor![[0], [1]]);
    refused!(scores.softmax_cross_entropy(&ys), "softmax_cross_entropy:", "binary_cross_entropy");
    refused_inside!(compile2(Tensor::softmax_cross_entropy)(&scores, &ys), "index:", "an output for each");
}
