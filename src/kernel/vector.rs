//! Loads and stores of whole and partial vectors, and the choice of instruction set.

use std::sync::LazyLock;

use fearless_simd::{Fallback, Level, Simd, SimdBase, SimdFloat, SimdFloatElement, prelude::*};

use super::Element;

/// The most numbers in a vector.
pub(super) const WIDEST: usize = 16;

/// A float type, with the vector that holds it on each instruction set.
pub(super) trait Float: Element + SimdFloatElement + std::ops::Div<Output = Self> {
    const SMALLEST_NORMAL: Self;
    const INFINITY: Self;
    const NAN: Self;
    const LANE_NUMBERS: [Self; WIDEST];
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Float for $float {
            const SMALLEST_NORMAL: Self = <$float>::MIN_POSITIVE;
            const INFINITY: Self = <$float>::INFINITY;
            const NAN: Self = <$float>::NAN;
            const LANE_NUMBERS: [Self; WIDEST] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        }
    )*};
}
floats!(f32, f64);

pub(super) type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

/// An instruction set that kernels are compiled for.
pub(super) trait Isa: Simd {
    /// # Safety
    /// This processor must have the instruction set. `with_isa!` names only such a one.
    unsafe fn assume() -> Self;
}

impl Isa for Fallback {
    #[inline(always)]
    unsafe fn assume() -> Self {
        Fallback::new()
    }
}

macro_rules! isas {
    ($($arch:literal $isa:ty),*) => {$(
        #[cfg(target_arch = $arch)]
        impl Isa for $isa {
            #[inline(always)]
            #[allow(unused_unsafe, reason = "a baseline instruction set needs no promise")]
            unsafe fn assume() -> Self {
                // SAFETY: the caller's promise.
                unsafe { <$isa>::assume_supported() }
            }
        }
    )*};
}
isas!("x86_64" fearless_simd::Avx2, "x86_64" fearless_simd::Avx512, "aarch64" fearless_simd::Neon);

/// The best instruction set of this processor, unless `LITTLE_TENSOR_SIMD` asks for a lesser one.
pub(super) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let best = Level::new();
    match std::env::var("LITTLE_TENSOR_SIMD").as_deref() {
        Ok("scalar") => Level::Fallback(Fallback::new()),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => best.as_avx2().map_or(best, Level::Avx2),
        _ => best,
    }
});

/// Evaluates `$body` with `$S` as the instruction set in use.
macro_rules! with_isa {
    ($S:ident => $body:expr) => {
        match *$crate::kernel::vector::LEVEL {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512(_) => {
                type $S = fearless_simd::Avx512;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(_) => {
                type $S = fearless_simd::Avx2;
                $body
            }
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon(_) => {
                type $S = fearless_simd::Neon;
                $body
            }
            _ => {
                type $S = fearless_simd::Fallback;
                $body
            }
        }
    };
}
pub(super) use with_isa;

/// # Safety
/// A whole vector must be readable at `from`.
#[inline(always)]
pub(super) unsafe fn load<S: Simd, V: SimdBase<S>>(simd: S, from: *const V::Element) -> V {
    // SAFETY: the caller's promise.
    V::load_array(simd, unsafe { from.cast::<V::Array>().read_unaligned() })
}

/// # Safety
/// A whole vector must be writable at `to`.
#[inline(always)]
pub(super) unsafe fn store<S: Simd, V: SimdBase<S>>(to: *mut V::Element, vector: V) {
    // SAFETY: the caller's promise.
    unsafe { to.cast::<V::Array>().write_unaligned(vector.to_array()) }
}

/// Copies fewer than `width` numbers, in pieces of fixed size: masked stores are slow on many processors.
///
/// # Safety
/// `count` numbers must be readable at `from` and writable at `to`, apart from each other.
#[inline(always)]
pub(super) unsafe fn copy_few<T>(from: *const T, to: *mut T, count: usize, width: usize) {
    let mut done = 0;
    for piece in [8, 4, 2, 1] {
        if piece < width && count & piece != 0 {
            // SAFETY: the pieces add up to `count`.
            unsafe { to.add(done).copy_from_nonoverlapping(from.add(done), piece) };
            done += piece;
        }
    }
}

/// Stores the first `count` lanes, fewer than all.
///
/// # Safety
/// `count` numbers must be writable at `to`.
#[inline(always)]
pub(super) unsafe fn store_few<S: Simd, V: SimdBase<S>>(to: *mut V::Element, vector: V, count: usize) {
    // SAFETY: the vector has more than `count` lanes.
    unsafe { copy_few(vector.as_slice().as_ptr(), to, count, V::LEN) }
}

/// True in the first `count` lanes.
#[inline(always)]
pub(super) fn first_lanes<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(simd: S, count: usize) -> V::Mask {
    V::from_slice(simd, &T::LANE_NUMBERS[..V::LEN]).simd_lt(V::splat(simd, T::from(count as u8)))
}

/// Transposes a square of numbers: `write(i, ..)` gets lane `i` of every `read(..)`.
#[inline(always)]
pub(super) fn transpose<S: Simd, V: SimdBase<S>>(read: impl Fn(usize) -> V, mut write: impl FnMut(usize, V)) {
    let mut rows = [read(0); WIDEST];
    for (i, row) in rows.iter_mut().enumerate().take(V::LEN).skip(1) {
        *row = read(i);
    }
    for _ in 0..V::LEN.ilog2() {
        let before = rows;
        for i in 0..V::LEN / 2 {
            (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + V::LEN / 2]);
        }
    }
    for (i, row) in rows.into_iter().enumerate().take(V::LEN) {
        write(i, row);
    }
}

/// The larger of each pair, or NaN if either is.
#[inline(always)]
pub(super) fn larger<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    (a.simd_gt(b) | a.is_nan()).select(a, b)
}

/// The smaller of each pair, or NaN if either is.
#[inline(always)]
pub(super) fn smaller<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    (a.simd_lt(b) | a.is_nan()).select(a, b)
}

/// Zero in place of each negative number. NaN stays.
#[inline(always)]
pub(super) fn rectified<S: Simd, V: SimdFloat<S>>(x: V, zero: V) -> V {
    x.simd_le(zero).select(zero, x)
}
