//! Each function of numbers, over its whole range and at awkward values, against its value in `F64` on the CPU.

use little_tensor::prelude::*;

use crate::support::Dice;
use crate::{GPUS, floats};

const AWKWARD: [f64; 15] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -2.0,
    0.5,
    -0.5,
    3.0,
    2.5,
    1e30,
    -1e30,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// Awkward numbers, then some near 1, and then some of every size.
fn numbers(seed: u64, dtype: DType) -> Tensor {
    let (mut dice, widest) = (Dice(seed), if dtype == DType::F32 { 37.0 } else { 300.0 });
    let drawn = (0..3000).map(|at| {
        let spread = [1.0, 3.0, widest][at % 3];
        10_f64.powf(dice.between(-spread, spread)) * dice.pick(&[-1.0, 1.0])
    });
    AWKWARD.into_iter().chain(drawn).collect::<Tensor>().cast(dtype)
}

/// Each error is within `allowed` units in the last place. A device may give 0 for a denormal number.
#[track_caller]
fn assert_near(
    name: &str,
    inputs: &[&Tensor],
    got: &Tensor,
    want: &Tensor,
    allowed: impl Fn(usize, f64) -> f64,
) {
    let (unit, least) = match got.dtype() {
        DType::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (f64::EPSILON, f64::MIN_POSITIVE),
    };
    let pairs = got.to_vec::<f64>().into_iter().zip(want.cast(got.dtype()).to_vec::<f64>());
    for (at, (got, want)) in pairs.enumerate() {
        let is_near = want.is_finite() && (got - want).abs() <= allowed(at, want) * unit * want.abs() + least;
        let given = || inputs.iter().map(|input| input.tref(at).item()).collect::<Vec<_>>();
        assert!(
            is_near || got == want || (got.is_nan() && want.is_nan()),
            "{name} of {:?} is {got:e}, not {want:e}",
            given()
        );
    }
}

type Unary = fn(&Tensor) -> Tensor;

#[test]
fn functions_of_one_number_are_accurate() {
    let exact: [(&str, Unary); 9] = [
        ("neg", Tensor::neg),
        ("abs", Tensor::abs),
        ("sqr", Tensor::sqr),
        ("sqrt", Tensor::sqrt),
        ("rectify", Tensor::rectify),
        ("floor", Tensor::floor),
        ("sign", Tensor::sign),
        ("ceil", Tensor::ceil),
        ("round", Tensor::round),
    ];
    let near: [(&str, Unary); 18] = [
        ("exp", Tensor::exp),
        ("expm1", Tensor::expm1),
        ("log", Tensor::log),
        ("log1p", Tensor::log1p),
        ("log2", Tensor::log2),
        ("log10", Tensor::log10),
        ("sin", Tensor::sin),
        ("cos", Tensor::cos),
        ("tan", Tensor::tan),
        ("asin", Tensor::asin),
        ("acos", Tensor::acos),
        ("atan", Tensor::atan),
        ("sinh", Tensor::sinh),
        ("cosh", Tensor::cosh),
        ("tanh", Tensor::tanh),
        ("sigmoid", Tensor::sigmoid),
        ("softplus", Tensor::softplus),
        ("erf", Tensor::erf),
    ];
    for (gpu, &dtype) in GPUS.iter().flat_map(|gpu| floats(gpu).iter().map(move |dtype| (gpu, dtype))) {
        let x = numbers(1, dtype);
        let check = |name, f: Unary, allowed: &dyn Fn(usize, f64) -> f64| {
            assert_near(name, &[&x], &f(&x.to(gpu)), &f(&x.cast(DType::F64)), allowed)
        };
        exact.into_iter().for_each(|(name, f)| check(name, f, &|_, _| 0.0));
        near.into_iter().for_each(|(name, f)| check(name, f, &|_, _| 8.0));
        // Its tail is the exponential of a square that has been rounded.
        let gelu = x.cast(DType::F64).map(|x| x * (0.5 * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2)));
        let finite = |t: &Tensor| t.slice(AWKWARD.len()..);
        assert_near("gelu", &[&finite(&x)], &finite(&x.to(gpu).gelu()), &finite(&gelu), |at, want| {
            let x = finite(&x).tref(at).item();
            // It is `x` times a chance, which a device may take for 0 if it is denormal.
            let may_be_flushed = dtype == DType::F32 && want / x < f64::from(f32::MIN_POSITIVE);
            if may_be_flushed { 1.0 / f64::from(f32::EPSILON) } else { 8.0 + x.powi(2).min(1e4) }
        });
        // Below 0 it is a difference, with a root between each two poles.
        check("lgamma", Tensor::lgamma, &|at, want| {
            if x.tref(at) < 0 { 8.0 + 64.0 / want.abs() } else { 8.0 }
        });
    }
}

#[test]
fn functions_of_two_numbers_are_accurate() {
    type Binary = fn(&Tensor, &Tensor) -> Tensor;
    let exact: [(&str, Binary); 10] = [
        ("add", |a, b| a + b),
        ("sub", |a, b| a - b),
        ("mul", |a, b| a * b),
        ("div", |a, b| a / b),
        ("maximum", |a, b| a.maximum(b)),
        ("minimum", |a, b| a.minimum(b)),
        ("equal", |a, b| a.equal(b) + 2 * a.not_equal(b)),
        ("less", |a, b| a.less(b) + 2 * a.less_equal(b)),
        ("select", |a, b| select(a, b, -b)),
        ("rem", |a, b| a % b),
    ];
    for (gpu, &dtype) in GPUS.iter().flat_map(|gpu| floats(gpu).iter().map(move |dtype| (gpu, dtype))) {
        let awkward = numbers(0, dtype).slice(..AWKWARD.len()).broadcast_to([AWKWARD.len(); 2]);
        let a = Tensor::concat(&[awkward.reshape([-1]), numbers(2, dtype)], 0);
        let b = Tensor::concat(&[awkward.t().reshape([-1]), numbers(3, dtype)], 0);
        let check = |name, f: Binary, allowed: &dyn Fn(usize, f64) -> f64| {
            let want = f(&a.cast(DType::F64), &b.cast(DType::F64));
            assert_near(name, &[&a, &b], &f(&a.to(gpu), &b.to(gpu)), &want, allowed)
        };
        exact.into_iter().for_each(|(name, f)| check(name, f, &|_, _| 0.0));
        check("atan2", |a, b| a.atan2(b), &|_, _| 8.0);
        // It is the exponential of a product that has been rounded.
        check("pow", |a, b| a.pow(b), &|_, want| 16.0 + 2.0 * want.abs().ln().abs().min(1e3));
    }
}

#[test]
fn no_driver_cancels_a_number_against_itself() {
    let all: [Unary; 5] = [|x| x / x, |x| x - x, |x| x + -x, |x| x.not_equal(x), |x| x.sqr() - x.sqr()];
    for (gpu, &dtype) in GPUS.iter().flat_map(|gpu| floats(gpu).iter().map(move |dtype| (gpu, dtype))) {
        let x = numbers(0, dtype).slice(..AWKWARD.len());
        for (index, f) in all.into_iter().enumerate() {
            assert_near(&format!("case {index}"), &[&x], &compile1(f)(&x.to(gpu)), &f(&x), |_, _| 0.0);
        }
    }
}

#[test]
fn casts_have_the_bits_of_the_cpu() {
    let mut dice = Dice(4);
    let integers: Tensor =
        (0..2000).map(|at| dice.bits() as i64 >> (at % 64)).chain([i64::MIN, i64::MAX, 0]).collect();
    let halves = Tensor::concat(&[numbers(5, DType::F32), numbers(6, DType::F32) * 1e-6], 0);
    let same = |got: Tensor, want: Tensor| {
        let bits = |t: &Tensor| {
            t.to_vec::<f64>().iter().map(|x| (!x.is_nan()).then(|| x.to_bits())).collect::<Vec<_>>()
        };
        assert_eq!((got.dtype(), bits(&got)), (want.dtype(), bits(&want)));
    };
    for gpu in &*GPUS {
        for (from, to) in [(&integers, DType::F32), (&integers, DType::F64), (&halves, DType::F64)] {
            same(from.to(gpu).cast(to), from.cast(to));
        }
        let doubles =
            Tensor::concat(&[numbers(7, DType::F64), halves.cast(DType::F64) * (1.0 + 2_f64.powi(-24))], 0);
        same(doubles.to(gpu).cast(DType::F32), doubles.cast(DType::F32));
        for half in [DType::BF16, DType::F16] {
            same(halves.to(gpu).cast(half), halves.cast(half));
            same(
                halves.cast(half).slice(1..).to(gpu).cast(DType::F32),
                halves.cast(half).slice(1..).cast(DType::F32),
            );
        }
        for &dtype in floats(gpu) {
            let fractions = (integers.cast(DType::F64) / 4).cast(dtype);
            assert_eq!(fractions.to(gpu).cast(DType::I64), fractions.cast(DType::I64));
        }
    }
}

#[test]
fn integers_give_the_same_answer_or_the_same_refusal() {
    type Binary = fn(&Tensor, &Tensor) -> Tensor;
    let all: [Binary; 8] = [
        |a, b| a + b,
        |a, b| a - b,
        |a, b| a * b,
        |a, b| a.floor_div(b),
        |a, b| a % b,
        |a, b| a.maximum(b) - a.less(b),
        |a, _| a.abs(),
        |a, _| -a,
    ];
    let edges = [0, 1, -1, 7, -3, 1 << 31, -(1 << 32), 3_037_000_500, (1 << 40) + 5, i64::MAX, i64::MIN];
    for (f, a, b) in all.iter().flat_map(|f| edges.iter().flat_map(move |&a| edges.map(|b| (f, a, b)))) {
        let [a, b] = [a, b].map(|n: i64| Tensor::from(vec![n]));
        let outcome = |a: &Tensor| crate::runner::caught(|| f(a, &b).to_vec::<i64>()).ok();
        assert_eq!(outcome(&a.to(&GPUS[1])), outcome(&a), "for {a} and {b}");
    }
}
