//! Vector forms of `exp`, and of the functions that are little more. The rules of `math.rs` hold here too.

use fearless_simd::{Simd, prelude::*};

use super::vector::{Float, Vector, polynomial};

pub(super) trait Exponential: Float {
    /// Adding this pushes the fraction off a float, and leaves the nearest integer in its low bits.
    const ROUNDER: Self;

    /// `2ⁿ`, from `n + ROUNDER`, where that is a normal float.
    fn power_of_two<S: Simd>(shifted: Vector<S, Self>) -> Vector<S, Self>;

    /// Splits `exp(x)` into `2ⁿ (1 + rest)`, and gives `n + ROUNDER` and `rest`.
    fn split_exp<S: Simd>(simd: S, x: Vector<S, Self>) -> [Vector<S, Self>; 2];

    fn exp<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;

    /// `expm1`, where `exp(x)` is a normal float.
    fn moderate_expm1<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;

    fn expm1<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;

    fn tanh<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;
}

/// `log_2` is in two parts, of which the first has so few bits that its multiples are exact. `tail` is a polynomial
/// for `(exp(r) - 1 - r) / r²`, up to `|r| = (log 2) / 2`. `exp` is a normal float from `-normal` to `normal`, and
/// outside of `vanishing` to `overflowing` it is 0 or infinite.
macro_rules! exponential {
    ($float:ty, log_2: $log_2:expr, tail: $tail:expr, normal: $normal:literal, vanishing: $vanishing:literal, overflowing: $overflowing:literal) => {
        impl Exponential for $float {
            const ROUNDER: Self = 1.5 / Self::EPSILON;

            #[inline(always)]
            fn power_of_two<S: Simd>(shifted: Vector<S, Self>) -> Vector<S, Self> {
                Vector::<S, Self>::from_bits(
                    (shifted.to_bits() << (Self::MANTISSA_DIGITS - 1)) + Self::to_bits(1.0),
                )
            }

            #[inline(always)]
            fn split_exp<S: Simd>(simd: S, x: Vector<S, Self>) -> [Vector<S, Self>; 2] {
                let shifted = x.mul_add(std::f64::consts::LOG2_E as Self, Self::ROUNDER);
                let (n, [high, low]): (_, [Self; 2]) = (shifted - Self::ROUNDER, $log_2);
                let r = n.mul_add(-low, n.mul_add(-high, x));
                [shifted, polynomial(simd, r, $tail).mul_add(r * r, r)]
            }

            #[inline(always)]
            fn exp<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
                if !x.abs().simd_gt($normal).any_true() {
                    let [shifted, rest] = Self::split_exp(simd, x);
                    let power = Self::power_of_two::<S>(shifted);
                    return rest.mul_add(power, power);
                }
                // The power of two is no normal float, so it is applied in two halves, which changes no other lane's bits.
                let (zero, overflowing) =
                    (Vector::<S, Self>::splat(simd, 0.0), Vector::<S, Self>::splat(simd, $overflowing));
                let vanishes = x.simd_lt($vanishing);
                // Masked scores come in runs.
                if vanishes.all_true() {
                    return zero;
                }
                let [shifted, rest] = Self::split_exp(
                    simd,
                    vanishes.select(zero, x.simd_gt(overflowing).select(overflowing, x)),
                );
                let half = (shifted - Self::ROUNDER).mul_add(0.5, Self::ROUNDER);
                let (first, second) =
                    (Self::power_of_two::<S>(half), Self::power_of_two::<S>(shifted - half + Self::ROUNDER));
                vanishes.select(zero, rest.mul_add(first, first) * second)
            }

            #[inline(always)]
            fn moderate_expm1<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
                let [shifted, rest] = Self::split_exp(simd, x);
                let power = Self::power_of_two::<S>(shifted);
                rest.mul_add(power, power - 1.0)
            }

            #[inline(always)]
            fn expm1<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
                let (moderate, is_far) =
                    (Self::moderate_expm1(simd, x).copysign(x), x.abs().simd_gt($normal));
                if is_far.any_true() {
                    is_far.select(<Self as Exponential>::exp(simd, x) - 1.0, moderate)
                } else {
                    moderate
                }
            }

            #[inline(always)]
            fn tanh<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
                let saturated = Vector::<S, Self>::splat(simd, 20.0);
                let size = x.abs().simd_gt(saturated).select(saturated, x.abs());
                let grown = Self::moderate_expm1(simd, size + size);
                (grown / (grown + 2.0)).copysign(x)
            }
        }
    };
}

exponential!(
    f32,
    log_2: [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32],
    // A Chebyshev fit.
    tail: [0.0013926927, 0.008363774, 0.04166655, 0.16666573, 0.5],
    normal: 87.0, vanishing: -104.0, overflowing: 89.0
);

exponential!(
    f64,
    log_2: [2977044471.0 / 4294967296.0, 1.9082149292705877e-10],
    // Taylor's series.
    tail: const {
        let (mut terms, mut power) = ([0.5; 12], 1);
        while power < 12 {
            terms[11 - power] = terms[12 - power] / (power + 2) as f64;
            power += 1;
        }
        terms
    },
    normal: 708.0, vanishing: -746.0, overflowing: 710.0
);
