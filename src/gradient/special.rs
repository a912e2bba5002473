//! The slope of `lgamma`. It is composed, so it has slopes of its own to every order.

use std::f64::consts::PI;

use crate::api::select;
use crate::ir::DType;
use crate::tensor::Tensor;

/// `B(2k) / 2k`, for the Bernoulli numbers from `B(2)` on.
const SERIES: [f64; 8] =
    [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760., 1. / 12., -3617. / 8160.];

pub(super) fn digamma(x: &Tensor) -> Tensor {
    // The series holds for large numbers. ψ(u) = ψ(u + 1) - 1 / u leads there, in as many steps as it has terms.
    let terms = if x.dtype() == DType::F32 { 4 } else { SERIES.len() };
    let is_negative = x.less(0);
    let u = select(&is_negative, 1.0 - x, x);
    let steps: Tensor = (0..terms).map(|step| 1.0 / (&u + step as f64)).sum();
    let large = u + terms as f64;
    let inverse = 1.0 / &large;
    let square = inverse.sqr();
    let series = SERIES[..terms].iter().rfold(Tensor::from(0.0), |sum, term| (sum + term) * &square);
    // ψ(x) = ψ(1 - x) - π cot(πx). The other numbers get an angle that is clear of the poles.
    let angle = select(&is_negative, x - x.round(), 0.25) * PI;
    large.log() - 0.5 * inverse - series - steps - select(is_negative, PI * angle.cos() / angle.sin(), 0)
}
