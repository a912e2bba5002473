//! Carries tensors between little-tensor and the reader's library. It uses only the enum, so it relies on no stage.

use little_tensor::{Tensor, View};
use tiny::tensor::Tensor as Tiny;

pub fn to_tiny(t: &Tensor) -> Tiny<f64> {
    match t.view() {
        View::Scalar(number) => Tiny::Scalar(number.item()),
        View::Nested(elements) => Tiny::Nested(elements.iter().map(to_tiny).collect()),
    }
}

pub fn from_tiny(t: &Tiny<f64>) -> Tensor {
    match t {
        Tiny::Scalar(number) => Tensor::from(*number),
        Tiny::Nested(elements) => elements.iter().map(from_tiny).collect(),
    }
}

pub fn all_to_tiny(theta: &[Tensor]) -> Vec<Tiny<f64>> {
    theta.iter().map(to_tiny).collect()
}

pub fn all_from_tiny(theta: &[Tiny<f64>]) -> Vec<Tensor> {
    theta.iter().map(from_tiny).collect()
}
