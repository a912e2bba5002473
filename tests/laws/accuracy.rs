//! The vector forms of `exp`, `log` and their kin, against the scalar ones of std and libm.

use std::f64::consts::{SQRT_2, TAU};

use itertools::iproduct;
use little_tensor::prelude::*;

use crate::support::{Dice, cases, within};

pub type Function = fn(&Tensor) -> Tensor;

/// Every magnitude, the range where networks work, and the edges of both float types.
pub fn arguments() -> Vec<f64> {
    let mut dice = Dice(0);
    let mut sizes = vec![0.0, 1.0, f64::INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, 5e-324];
    sizes.extend([f32::MAX, f32::MIN_POSITIVE, 1e-45, 87.3, 88.72, 88.73, 103.9, 104.0].map(f64::from));
    sizes.extend([708.3, 709.78, 709.79, 745.1, 745.2]);
    for _ in 0..cases(2000) {
        sizes.extend([
            dice.between(0.0, 2.0),
            dice.between(0.0, 20.0),
            dice.between(0.0, 110.0),
            dice.between(0.0, 760.0),
        ]);
        sizes.extend(
            [dice.between(-8.0, 8.0), dice.between(-45.0, 39.0), dice.between(-320.0, 308.0)]
                .map(|power| 10_f64.powf(power)),
        );
        sizes.push(1.0 + dice.between(-1.0, 1.0).powi(9));
    }
    sizes.into_iter().flat_map(|size| [size, -size]).collect()
}

/// `f` is within `units` of rounding of `exact`, and of `scale`, which is for a formula that loses digits.
fn is_accurate(name: &str, f: Function, exact: fn(f64) -> f64, units: f64, scale: fn(f64, f64) -> f64) {
    let narrow = (DType::F32, f64::from(f32::EPSILON), f64::from(f32::MIN_POSITIVE));
    for (dtype, unit, smallest) in [narrow, (DType::F64, f64::EPSILON, f64::MIN_POSITIVE)] {
        let x = Tensor::from(arguments()).cast(dtype);
        // Long tensors, short ones and scalars each have their own way to the kernels.
        let (short, few) = (x.slice(..1001), x.slice(..400));
        for (way, x, got) in
            [("long", &x, f(&x)), ("short", &short, f(&short)), ("scalar", &few, ext1(f, 0)(&few))]
        {
            for (x, got) in x.to_vec::<f64>().into_iter().zip(got.to_vec::<f64>()) {
                let want = exact(x);
                let rounded = if dtype == DType::F32 { f64::from(want as f32) } else { want };
                let allowed = units * unit * scale(x, want).abs().max(smallest);
                let is_near = rounded.is_finite() && (got - want).abs() <= allowed;
                let is_right = is_near || got == rounded || (got.is_nan() && want.is_nan());
                assert!(is_right, "{name} of {x:e} is {got:e}, but should be {want:e} ({dtype}, {way})");
            }
        }
    }
}

fn result(_: f64, y: f64) -> f64 {
    y
}

fn sigmoid(x: f64) -> f64 {
    if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }
}

#[test]
fn sqrt_is_correctly_rounded() {
    is_accurate("sqrt", sqrt, f64::sqrt, 0.5, result);
}

#[test]
fn exp_is_good_to_the_last_digits() {
    is_accurate("exp", exp, f64::exp, 4.0, result);
}

#[test]
fn log_is_good_to_the_last_digits() {
    is_accurate("log", log, f64::ln, 4.0, result);
}

#[test]
fn sin_and_cos_are_good_to_the_last_digits() {
    is_accurate("sin", Tensor::sin, f64::sin, 4.0, result);
    is_accurate("cos", Tensor::cos, f64::cos, 4.0, result);
}

#[test]
fn tanh_is_good_to_the_last_digits() {
    is_accurate("tanh", Tensor::tanh, f64::tanh, 4.0, result);
}

#[test]
fn sigmoid_is_good_to_the_last_digits() {
    is_accurate("sigmoid", Tensor::sigmoid, sigmoid, 4.0, result);
}

#[test]
fn softplus_is_good_to_the_last_digits() {
    is_accurate("softplus", Tensor::softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p(), 4.0, result);
}

#[test]
fn pow_is_good_to_the_last_digits() {
    is_accurate("a power", |x| x.pow(1.5), |x| x.powf(1.5), 4.0, result);
    is_accurate("an odd power", |x| x.pow(-3), |x| x.powf(-3.0), 4.0, result);
    is_accurate("a power of 1.5", |x| Tensor::from(1.5).pow(x), |x| 1.5_f64.powf(x), 4.0, result);
}

#[test]
fn gelu_is_good_to_the_last_digits_of_its_argument() {
    is_accurate("gelu", Tensor::gelu, |x| 0.5 * libm::erfc(-x / SQRT_2) * x, 4.0, |x, _| x);
}

#[test]
fn gelu_keeps_its_negative_tail() {
    let cdf = |x: f64| 0.5 * libm::erfc(-x / SQRT_2);
    let density = |x: f64| (-x * x / 2.0).exp() / TAU.sqrt();
    for (dtype, end, tolerance) in [(DType::F32, -12.9, 1e-5), (DType::F64, -37.0, 1e-12)] {
        let x = Tensor::linspace(-1, end, 3001).cast(dtype);
        let (wide, ones) = (x.cast(DType::F64), Tensor::ones([3001]));
        let slope = gradient_of(|theta| theta[0].gelu(), std::slice::from_ref(&x)).remove(0);
        within(tolerance, &(x.gelu() / wide.map(|x| x * cdf(x))), &ones).unwrap();
        within(tolerance, &(slope / wide.map(|x| cdf(x) + x * density(x))), &ones).unwrap();
    }
}

#[test]
fn the_bits_of_a_result_depend_on_its_own_argument_alone() {
    let functions: [(&str, Function); 12] = [
        ("exp", exp),
        ("log", log),
        ("sin", Tensor::sin),
        ("cos", Tensor::cos),
        ("tanh", Tensor::tanh),
        ("sigmoid", Tensor::sigmoid),
        ("softplus", Tensor::softplus),
        ("gelu", Tensor::gelu),
        ("gelu_tanh", Tensor::gelu_tanh),
        ("silu", Tensor::silu),
        ("a power", |x| x.pow(1.7)),
        ("a power of 1.5", |x| Tensor::from(1.5).pow(x)),
    ];
    functions.into_iter().for_each(|(name, f)| depends_on_its_own_argument_alone(name, f));
}

pub fn depends_on_its_own_argument_alone(name: &str, f: Function) {
    for dtype in [DType::F32, DType::F64] {
        let x = Tensor::from(arguments()).cast(dtype).slice(..3001);
        let bits = |y: Tensor| y.to_vec::<f64>().into_iter().map(|y| (!y.is_nan()).then_some(y.to_bits()));
        let among_others: Vec<_> = bits(f(&x)).collect();
        for other in [0.0, -3.0, 20.0, -100.0, 200.0, 1e5, -1e9, 1e30, f64::NEG_INFINITY, f64::NAN] {
            // Each number has a vector of any width to itself, but for `other`.
            let padded = x.unsqueeze(1).pad([[0, 0], [7, 9]], other).reshape([-1]);
            let beside = bits(f(&padded).slice(step(7.., 17)));
            assert!(beside.eq(among_others.iter().copied()), "{name} beside {other} in {dtype}");
        }
        for (start, len) in iproduct!((0..2900).step_by(97), [1, 3, 7, 19]) {
            let in_tail = bits(f(&x.slice(start..start + len)));
            assert!(in_tail.eq(among_others[start..][..len].iter().copied()), "{name} in a tail in {dtype}");
        }
    }
}
