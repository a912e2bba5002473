//! Vector forms of the functions that science needs and networks seldom do. The rules of `math.rs` hold here too.

use elem_simd_math::{f32x, f64x};
use fearless_simd::{Simd, prelude::*};

use super::exponential::Exponential;
use super::math::{borrowed, mended, periodic};
use super::vector::{Vector, polynomial};
use crate::ir::floored;

macro_rules! declare {
    ($($name:ident)*) => {$(fn $name<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self>;)*};
}

pub(super) trait Special: Exponential {
    declare!(tan asin acos atan sinh cosh log1p log2 log10 erf lgamma);

    fn atan2<S: Simd>(simd: S, y: Vector<S, Self>, x: Vector<S, Self>) -> Vector<S, Self>;

    /// The quotient, rounded down, and the remainder.
    fn floored<S: Simd>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> [Vector<S, Self>; 2];
}

macro_rules! mended {
    ($($name:ident = $path:path, $exact:expr);*) => {$(
        #[inline(always)]
        fn $name<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
            mended([x, x], $path(simd, x), |x: Self, _| $exact(f64::from(x)) as Self)
        }
    )*};
}

/// What is written alike for both types. `$near` is a fit of `erf(x) / x - 1` in `x²`, up to 1. `$far` is one of
/// `log(erfc(x))` in `x - 1`, weighted by `erfc(x)`, up to `$end`, from where `erf` rounds to 1.
macro_rules! alike {
    ($library:ident, $near:expr, $far:expr, $end:literal) => {
        borrowed!(
            asin = $library::u35::asin,
            acos = $library::u35::acos,
            atan = $library::u35::atan,
            log2 = $library::u35::log2,
            log10 = $library::u10::log10
        );
        mended!(
            sinh = $library::u35::sinh, f64::sinh;
            cosh = $library::u35::cosh, f64::cosh;
            log1p = $library::u10::log1p, f64::ln_1p;
            lgamma = $library::u10::lgamma, libm::lgamma
        );

        #[inline(always)]
        fn atan2<S: Simd>(simd: S, y: Vector<S, Self>, x: Vector<S, Self>) -> Vector<S, Self> {
            $library::u35::atan2(simd, y, x)
        }

        #[inline(always)]
        fn erf<S: Simd>(simd: S, x: Vector<S, Self>) -> Vector<S, Self> {
            let (size, one) = (x.abs(), Vector::<S, Self>::splat(simd, 1.0));
            let beyond = size.min(Vector::<S, Self>::splat(simd, $end)) - one;
            let far = one - <Self as Exponential>::exp(simd, polynomial(simd, beyond, $far));
            size.simd_gt(one).select(far.copysign(x), polynomial(simd, x * x, $near).mul_add(x, x))
        }

        #[inline(always)]
        fn floored<S: Simd>(_: S, a: Vector<S, Self>, b: Vector<S, Self>) -> [Vector<S, Self>; 2] {
            // The guess is right, or 1 too large where the division rounded up. Its remainder is then exact.
            let guess = (a / b).floor();
            let rest = (-guess).mul_add_precise(b, a);
            let is_past = (rest.simd_lt(0.0) & b.simd_gt(0.0)) | (rest.simd_gt(0.0) & b.simd_lt(0.0));
            let mut both = [is_past.select(guess - 1.0, guess), is_past.select(rest + b, rest)];
            let is_sure = guess.abs().simd_lt(0.25 / Self::EPSILON) & rest.is_finite();
            if !is_sure.all_true() {
                for lane in (0..Vector::<S, Self>::LEN).filter(|&lane| !is_sure.test(lane)) {
                    [both[0][lane], both[1][lane]] = floored(a[lane].into(), b[lane].into()).map(|x| x as Self);
                }
            }
            both
        }
    };
}

impl Special for f32 {
    periodic!(tan, tan_deterministic);
    alike!(
        f32x,
        [7.888681e-5, -8.02071e-4, 5.189521e-3, -0.026854437, 0.112836, -0.37612626, 0.12837917],
        [1.8564808e-4, -1.8264257e-3, 9.89122e-3, -0.041500866, -0.8431183, -2.6389668, -1.8496056],
        4.0
    );
}

impl Special for f64 {
    borrowed!(tan = f64x::u35::tan_deterministic);
    alike!(
        f64x,
        [
            -7.801013196772481e-10,
            1.3722878537097329e-8,
            -1.6209152410299858e-7,
            1.6447514480282307e-6,
            -1.4924744392815204e-5,
            1.2055295305768798e-4,
            -8.548325989181011e-4,
            5.223977607412182e-3,
            -0.026866170643274772,
            0.11283791670945244,
            -0.3761263890318355,
            0.12837916709551256
        ],
        [
            1.738807132863539e-11,
            -3.6231156942906735e-10,
            3.1958752813570138e-9,
            -1.3817336138556667e-8,
            7.772577879023427e-9,
            2.97459329902697e-7,
            -2.2564531875600802e-6,
            9.793797161264554e-6,
            -2.7286606760109044e-5,
            2.634140253563762e-5,
            2.3730015150191547e-4,
            -1.9778972283055756e-3,
            0.01003382455188706,
            -0.04156109796683616,
            -0.8431072563621789,
            -2.6389675142347255,
            -1.8496055099332485
        ],
        6.0
    );
}
