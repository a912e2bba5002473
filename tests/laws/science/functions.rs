//! The vector forms of the wider mathematics, against the scalar ones of std and libm.

use itertools::{iproduct, izip};
use little_tensor::prelude::*;

use crate::accuracy::{Function, arguments, depends_on_its_own_argument_alone};
use crate::support::{Dice, within};

const FLOATS: [DType; 2] = [DType::F32, DType::F64];

type Exact = fn(f64) -> f64;

const FUNCTIONS: [(&str, Function, Exact); 14] = [
    ("tan", Tensor::tan, f64::tan),
    ("asin", Tensor::asin, f64::asin),
    ("acos", Tensor::acos, f64::acos),
    ("atan", Tensor::atan, f64::atan),
    ("sinh", Tensor::sinh, f64::sinh),
    ("cosh", Tensor::cosh, f64::cosh),
    ("log1p", Tensor::log1p, f64::ln_1p),
    ("expm1", Tensor::expm1, f64::exp_m1),
    ("log2", Tensor::log2, f64::log2),
    ("log10", Tensor::log10, f64::log10),
    ("erf", Tensor::erf, libm::erf),
    ("lgamma", Tensor::lgamma, libm::lgamma),
    ("atan2 by y", |y| y.atan2(-1.5), |y| y.atan2(-1.5)),
    ("atan2 by x", |x| Tensor::from(0.75).atan2(x), |x| 0.75_f64.atan2(x)),
];

/// The distance from `size` to the next number of a type.
fn ulp(size: f64, dtype: DType) -> f64 {
    match dtype {
        DType::F32 => f64::from((size as f32).next_up() - size as f32),
        _ => size.next_up() - size,
    }
}

#[test]
fn each_function_is_within_4_ulp() {
    let mut faults = Vec::new();
    for ((name, f, exact), dtype) in iproduct!(FUNCTIONS, FLOATS) {
        let x = Tensor::from(arguments()).cast(dtype);
        let error = |(x, got): (f64, f64)| {
            let want = exact(x);
            let rounded = if dtype == DType::F32 { f64::from(want as f32) } else { want };
            // Below 0 it has roots, at which the two terms of its reflection cancel.
            let size = if name == "lgamma" && x < 0.0 { want.abs().max(2.0) } else { want.abs() };
            let is_same = got == rounded || (got.is_nan() && want.is_nan());
            (if is_same { 0.0 } else { ((got - want) / ulp(size, dtype)).abs() }, x)
        };
        let errors = x.to_vec::<f64>().into_iter().zip(f(&x).to_vec::<f64>()).map(error);
        let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name} in {dtype}: {worst:.2} ulp at {at:e}");
        faults.extend(
            (worst > 4.0 || worst.is_nan())
                .then(|| format!("{name} of {at:e} is off by {worst} ulp in {dtype}")),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_bits_of_a_result_depend_on_its_own_argument_alone() {
    FUNCTIONS.into_iter().for_each(|(name, f, _)| depends_on_its_own_argument_alone(name, f));
    depends_on_its_own_argument_alone("rem", |x| x % 0.7);
    depends_on_its_own_argument_alone("floor_div", |x| x.floor_div(-0.7));
}

#[test]
fn a_remainder_is_exact_and_its_quotient_is_that_of_single_numbers() {
    for dtype in FLOATS {
        let a = Tensor::from(arguments()).cast(dtype);
        for b in [a.trefs(Dice(1).shuffled(a.tlen())), a.full_like(0.1), &a / 3, &a / -1000] {
            let numbers = |t: &Tensor| t.to_vec::<f64>();
            let want = izip!(numbers(&a), numbers(&b)).map(|(a, b)| match a % b {
                rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            });
            within(0.0, &(&a % &b), &Tensor::from(want.collect::<Vec<_>>()).cast(dtype)).unwrap();
            within(0.0, &a.floor_div(&b), &ext2(|a, b| a.floor_div(b), 0, 0)(&a, &b)).unwrap();
        }
    }
}

#[test]
fn the_slopes_of_lgamma_are_the_known_polygammas() {
    use std::f64::consts::{LN_2, PI};
    const EULER: f64 = std::f64::consts::EULER_GAMMA;
    const APERY: f64 = 1.202_056_903_159_594_2;
    let slope = |f: &dyn Fn(&Tensor) -> Tensor, x: &Tensor| {
        gradient_of(|x| f(&x[0]), std::slice::from_ref(x)).remove(0)
    };
    let first = |x: &Tensor| slope(&Tensor::lgamma, x);
    let second = |x: &Tensor| slope(&first, x);
    let x = tensor![1, 0.5, -0.5];
    within(1e-14, &first(&x), &tensor![-EULER, -EULER - 2.0 * LN_2, 2.0 - EULER - 2.0 * LN_2]).unwrap();
    within(1e-14, &second(&x), &tensor![PI * PI / 6.0, PI * PI / 2.0, PI * PI / 2.0 + 4.0]).unwrap();
    within(1e-14, &slope(&second, &x), &tensor![-2.0 * APERY, -14.0 * APERY, 16.0 - 14.0 * APERY]).unwrap();
}
