//! Vector forms of the functions that have no instruction of their own.
//!
//! Most come from `elem-simd-math`. The forms that networks spend their time in, here and in `exponential.rs`, are
//! shorter ones, within a few units in the last place.
//!
//! A lane's bits must depend on its own argument alone. So where one lane needs a longer way, the others keep the
//! answer of the short one.

use elem_simd_math::{f32x, f64x};
use fearless_simd::{Simd, prelude::*};

use super::exponential::Exponential;
use super::special::Special;
use super::vector::{Float, Vector, polynomial};

pub(super) trait Math: Special {
    fn log<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;
    fn sin<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;
    fn cos<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;
    fn softplus<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;
    fn normal_cdf<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;

    fn pow<S: Simd>(simd: S, x: Vector<S, Self>, y: Vector<S, Self>) -> Vector<S, Self>;

    #[inline(always)]
    fn sigmoid<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
        let one = Vector::<S, Self>::splat(simd, 1u8.into());
        let small = Self::exp(simd, -x.abs());
        x.is_sign_negative().select(small, one) / (one + small)
    }
}

/// Some vector forms overflow a little too early, so their infinities get a second opinion.
#[inline(always)]
pub(super) fn mended<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(
    [x, y]: [V; 2],
    mut result: V,
    exact: fn(T, T) -> T,
) -> V {
    if result.abs().simd_eq(T::INFINITY).any_true() {
        for lane in 0..V::LEN {
            if result[lane] == T::INFINITY || result[lane] == -T::INFINITY {
                result[lane] = exact(x[lane], y[lane]);
            }
        }
    }
    result
}

macro_rules! borrowed {
    ($($name:ident = $path:path),*) => {$(
        #[inline(always)]
        fn $name<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
            $path(simd, x)
        }
    )*};
}
pub(super) use borrowed;

impl Math for f64 {
    borrowed!(
        log = f64x::u35::log,
        sin = f64x::u35::sin_deterministic,
        cos = f64x::u35::cos_deterministic,
        softplus = f64x::activation::softplus
    );

    #[inline(always)]
    fn pow<S: Simd>(simd: S, x: S::f64s, y: S::f64s) -> S::f64s {
        mended([x, y], f64x::u10::pow(simd, x, y), f64::powf)
    }

    #[inline(always)]
    fn normal_cdf<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
        let (scaled, is_thin) = (x * std::f64::consts::FRAC_1_SQRT_2, x.simd_lt(-3.0));
        let share = f64x::u10::erf(simd, scaled) * 0.5 + 0.5;
        // That sum cancels in a thin tail. `erfc` does not, but takes several times as long.
        if is_thin.any_true() { is_thin.select(f64x::u15::erfc(simd, -scaled) * 0.5, share) } else { share }
    }
}

/// The library's `$plain` forms pick one method for a whole vector. Its `$lane_by_lane` forms do not, but in `f32`
/// they are wrong for huge angles, so each serves the lanes that it suits.
macro_rules! periodic {
    ($($plain:ident, $lane_by_lane:ident);*) => {$(
        #[inline(always)]
        fn $plain<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
            let (is_moderate, moderate) = (x.abs().simd_lt(39_000.0), f32x::u35::$lane_by_lane(simd, x));
            if is_moderate.all_true() { moderate } else { is_moderate.select(moderate, f32x::u35::$plain(simd, x)) }
        }
    )*};
}
pub(super) use periodic;

impl Math for f32 {
    borrowed!(log = f32x::u35::log, softplus = f32x::activation::softplus);
    periodic!(sin, sin_deterministic; cos, cos_deterministic);

    #[inline(always)]
    fn pow<S: Simd>(simd: S, x: S::f32s, y: S::f32s) -> S::f32s {
        mended([x, y], f32x::u10::pow(simd, x, y), f32::powf)
    }

    /// The tail beyond `|x|` is 2 to the power of a polynomial. That is fitted for an error under 2e-7, and under
    /// 3e-6 of the tail itself up to 4. A thinner tail is the density times a polynomial in `1 / x`.
    #[inline(always)]
    fn normal_cdf<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
        const LOG_TAIL: [f32; 9] = [
            -1.4693868e-6,
            2.2666916e-5,
            -1.05534295e-4,
            -3.3281796e-4,
            7.3165386e-3,
            -0.052664936,
            -0.45915687,
            -1.1511103,
            -1.0,
        ];
        const EXP2: [f32; 6] = [1.3218698e-3, 9.671744e-3, 0.055508934, 0.24022238, 0.6931469, 1.0];
        const THIN_TAIL: [f32; 5] = [13.767913, -4.740256, 1.1684995, -0.39865467, 0.39894134];
        // From 5.5 on, the tail is too thin to take anything from 1.
        let exponent = polynomial(simd, S::f32s::splat(simd, 5.5).min(x.abs()), LOG_TAIL);
        let (shifted, one) = (exponent + f32::ROUNDER, S::f32s::splat(simd, 1.0));
        let tail =
            polynomial(simd, exponent - (shifted - f32::ROUNDER), EXP2) * f32::power_of_two::<S>(shifted);
        let (share, is_thin) = (x.is_sign_negative().select(tail, one - tail), x.simd_lt(-4.0));
        if !is_thin.any_true() {
            return share;
        }
        let inverse = one / -x;
        let ratio = polynomial(simd, inverse * inverse, THIN_TAIL) * inverse;
        is_thin.select(<f32 as Exponential>::exp(simd, x * x * -0.5) * ratio, share)
    }
}
