//! The functions of numbers, each defined once.
//!
//! | Column | What it holds |
//! |---|---|
//! | `cost` | Roughly, in additions. Below [`COSTLY`] it can be a link of a chain, and may be computed twice, so `vector` may use only operations that IEEE 754 fixes to the bit. |
//! | `reads` | What its derivative in `gradient/rules.rs` reads. A tape keeps nothing else. |
//! | `shader` | Its value in WGSL, for any type `T` that it takes, with the functions of `gpu/wgsl/`. |
//! | `float` | Its value on `f64`s. A lone `f32` goes through this too, and is rounded once, so its last bit may differ from a vector's. |
//! | `vector` | Its value on vectors of `T`, with the helpers of `cpu/inner/vectors.rs`, `cpu/math.rs`, `cpu/exponential.rs` and `cpu/special.rs`. |
//! | `integer` | If integers give integers: its value on `i64`s, and whether that has overflowed. |

/// The cost of a function that is computed by an approximation, such as `exp`.
pub(crate) const COSTLY: usize = 12;

/// Calls `$reader!` on the table. That gives `simd` its instruction set, and `smallest` the least normal float.
macro_rules! with_functions {
    ($reader:ident $(, $extra:tt)*) => {$reader! { [$($extra)*] simd smallest
        Neg(x) "neg", cost: 1, reads: Nothing, shader: "neg_T(x)",
            float: -x, vector: -x,
            integer: |[x]| (x.wrapping_neg(), x == i64::MIN);
        Abs(x) "abs", cost: 1, reads: Args, shader: "abs_T(x)",
            float: x.abs(), vector: x.abs(),
            integer: |[x]| (x.wrapping_abs(), x == i64::MIN);
        Sqr(x) "sqr", cost: 1, reads: Args, shader: "mul_T(x, x)",
            float: x * x, vector: x * x, integer: |[x]| x.overflowing_mul(x);
        Cube(x) "cube", cost: 1, reads: Args, shader: "mul_T(mul_T(x, x), x)",
            float: x * x * x, vector: x * x * x;
        Sqrt(x) "sqrt", cost: 4, reads: Result, shader: "sqrt_T(x)",
            float: x.sqrt(), vector: x.sqrt();
        Exp(x) "exp", cost: 12, reads: Result, shader: "exp_T(x)",
            float: x.exp(), vector: T::exp(simd, x);
        Log(x) "log", cost: 12, reads: Args, shader: "log_T(x)",
            float: x.ln(), vector: T::log(simd, x);
        Sin(x) "sin", cost: 12, reads: Args, shader: "sin_T(x)",
            float: x.sin(), vector: T::sin(simd, x);
        Cos(x) "cos", cost: 12, reads: Args, shader: "cos_T(x)",
            float: x.cos(), vector: T::cos(simd, x);
        Tanh(x) "tanh", cost: 12, reads: Result, shader: "tanh_T(x)",
            float: x.tanh(), vector: T::tanh(simd, x);
        Sigmoid(x) "sigmoid", cost: 12, reads: Result, shader: "sigmoid_T(x)",
            float: x.min(0.0).exp() / (1.0 + (-x.abs()).exp()), vector: T::sigmoid(simd, x);
        Softplus(x) "softplus", cost: 12, reads: Args, shader: "softplus_T(x)",
            float: x.max(0.0) + (-x.abs()).exp().ln_1p(), vector: T::softplus(simd, x);
        // The share of a standard normal distribution that lies below the number.
        NormalCdf(x) "normal_cdf", cost: 12, reads: Args, shader: "normal_cdf_T(x)",
            float: 0.5 * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2), vector: T::normal_cdf(simd, x);
        Tan(x) "tan", cost: 12, reads: Result, shader: "tan_T(x)",
            float: x.tan(), vector: T::tan(simd, x);
        Asin(x) "asin", cost: 12, reads: Args, shader: "asin_T(x)",
            float: x.asin(), vector: T::asin(simd, x);
        Acos(x) "acos", cost: 12, reads: Args, shader: "acos_T(x)",
            float: x.acos(), vector: T::acos(simd, x);
        Atan(x) "atan", cost: 12, reads: Args, shader: "atan2_T(x, 1.0)",
            float: x.atan(), vector: T::atan(simd, x);
        Sinh(x) "sinh", cost: 24, reads: Args, shader: "sinh_T(x)",
            float: x.sinh(), vector: T::sinh(simd, x);
        Cosh(x) "cosh", cost: 12, reads: Args, shader: "cosh_T(x)",
            float: x.cosh(), vector: T::cosh(simd, x);
        Log1p(x) "log1p", cost: 24, reads: Args, shader: "log1p_T(x)",
            float: x.ln_1p(), vector: T::log1p(simd, x);
        Expm1(x) "expm1", cost: 12, reads: Args, shader: "expm1_T(x)",
            float: x.exp_m1(), vector: T::expm1(simd, x);
        Log2(x) "log2", cost: 12, reads: Args, shader: "log2_T(x)",
            float: x.log2(), vector: T::log2(simd, x);
        Log10(x) "log10", cost: 24, reads: Args, shader: "log10_T(x)",
            float: x.log10(), vector: T::log10(simd, x);
        Erf(x) "erf", cost: 24, reads: Args, shader: "erf_T(x)",
            float: libm::erf(x), vector: T::erf(simd, x);
        Lgamma(x) "lgamma", cost: 128, reads: Args, shader: "lgamma_T(x)",
            float: libm::lgamma(x), vector: T::lgamma(simd, x);
        Floor(x) "floor", cost: 1, reads: Nothing, shader: "floor_T(x)",
            float: x.floor(), vector: x.floor(), integer: |[x]| (x, false);
        Ceil(x) "ceil", cost: 1, reads: Nothing, shader: "ceil_T(x)",
            float: x.ceil(), vector: x.ceil(), integer: |[x]| (x, false);
        Round(x) "round", cost: 1, reads: Nothing, shader: "round_T(x)",
            float: x.round_ties_even(), vector: x.round_ties_even(),
            integer: |[x]| (x, false);
        Sign(x) "sign", cost: 1, reads: Nothing,
            shader: "select(sub_T(flag_T(less_T(T(), x)), flag_T(less_T(x, T()))), x, nan_T(x) || naught_T(x))",
            float: if x == 0.0 { x } else { x.signum() },
            vector: x.abs().simd_gt(all::<S, T>(simd, 0)).select(all::<S, T>(simd, 1).copysign(x), x),
            integer: |[x]| (x.signum(), false);
        Rectify(x) "rectify", cost: 1, reads: Result, shader: "select(T(), x, less_T(T(), x) || nan_T(x))",
            float: if x <= 0.0 { 0.0 } else { x }, vector: rectified(x, all::<S, T>(simd, 0)),
            integer: |[x]| (x.max(0), false);
        // Zero in place of a denormal number.
        Flush(x) "flush", cost: 1, reads: Nothing, shader: "select(x, T(), tiny_T(x))",
            float: if x.abs() < smallest { 0.0 } else { x }, vector: flushed::<S, T>(simd, x);

        Add(a, b) "add", cost: 1, reads: Nothing, shader: "add_T(a, b)",
            float: a + b, vector: a + b,
            integer: |[a, b]| (a.wrapping_add(b), (a.wrapping_add(b) < a) != (b < 0));
        Sub(a, b) "sub", cost: 1, reads: Nothing, shader: "sub_T(a, b)",
            float: a - b, vector: a - b,
            integer: |[a, b]| (a.wrapping_sub(b), (a.wrapping_sub(b) < a) != (b > 0));
        Mul(a, b) "mul", cost: 1, reads: Others, shader: "mul_T(a, b)",
            float: a * b, vector: a * b, integer: |[a, b]| a.overflowing_mul(b);
        Div(a, b) "div", cost: 4, reads: All, shader: "div_T(a, b)",
            float: a / b, vector: a / b;
        Pow(a, b) "pow", cost: 64, reads: All, shader: "pow_T(a, b)",
            float: a.powf(b), vector: T::pow(simd, a, b);
        Atan2(a, b) "atan2", cost: 24, reads: Args, shader: "atan2_T(a, b)",
            float: a.atan2(b), vector: T::atan2(simd, a, b);
        FloorDiv(a, b) "floor_div", cost: 12, reads: Nothing, shader: "floor_div_T(a, b)",
            float: $crate::ir::floored(a, b)[0], vector: T::floored(simd, a, b)[0],
            integer: |[a, b]| $crate::ir::floored_integers(a, b)[0];
        Rem(a, b) "rem", cost: 12, reads: Args, shader: "rem_T(a, b)",
            float: $crate::ir::floored(a, b)[1], vector: T::floored(simd, a, b)[1],
            integer: |[a, b]| $crate::ir::floored_integers(a, b)[1];
        Max(a, b) "maximum", cost: 1, reads: Args, shader: "select(b, a, less_T(b, a) || nan_T(a))",
            float: if a > b || a.is_nan() { a } else { b }, vector: larger(a, b),
            integer: |[a, b]| (a.max(b), false);
        Min(a, b) "minimum", cost: 1, reads: Args, shader: "select(b, a, less_T(a, b) || nan_T(a))",
            float: if a < b || a.is_nan() { a } else { b }, vector: smaller(a, b),
            integer: |[a, b]| (a.min(b), false);
        Equal(a, b) "equal", cost: 1, reads: Nothing, shader: "flag_T(equal_T(a, b))",
            float: f64::from(a == b), vector: ones_where::<S, T>(simd, a.simd_eq(b)),
            integer: |[a, b]| ((a == b).into(), false);
        NotEqual(a, b) "not_equal", cost: 1, reads: Nothing, shader: "flag_T(!equal_T(a, b))",
            float: f64::from(a != b), vector: ones_where::<S, T>(simd, !a.simd_eq(b)),
            integer: |[a, b]| ((a != b).into(), false);
        Less(a, b) "less", cost: 1, reads: Nothing, shader: "flag_T(less_T(a, b))",
            float: f64::from(a < b), vector: ones_where::<S, T>(simd, a.simd_lt(b)),
            integer: |[a, b]| ((a < b).into(), false);
        LessEqual(a, b) "less_equal", cost: 1, reads: Nothing, shader: "flag_T(less_T(a, b) || equal_T(a, b))",
            float: f64::from(a <= b), vector: ones_where::<S, T>(simd, a.simd_le(b)),
            integer: |[a, b]| ((a <= b).into(), false);
        // The gradient of `Rectify`.
        Gate(z, opening) "gate", cost: 1, reads: Others, shader: "select(T(), z, less_T(T(), opening))",
            float: if opening > 0.0 { z } else { 0.0 },
            vector: opening.simd_gt(all::<S, T>(simd, 0)).select(z, all::<S, T>(simd, 0));

        Select(condition, a, b) "select", cost: 1, reads: Others, shader: "select(a, b, naught_T(condition))",
            float: if condition != 0.0 { a } else { b }, vector: condition.simd_eq(all::<S, T>(simd, 0)).select(b, a),
            integer: |[condition, a, b]| (if condition != 0 { a } else { b }, false);
    }};
}
pub(crate) use with_functions;
