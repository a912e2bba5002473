//! Loads and stores of whole and partial vectors, and the choice of instruction set.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;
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
    /// Its vectors are only arrays. Long vector code would gain nothing, and take minutes to compile.
    const IS_SCALAR: bool = false;
    /// Whether it can load and store part of a vector at full speed.
    const HAS_MASKS: bool = cfg!(target_arch = "x86_64") && size_of::<Self::f32s>() == 64;

    /// # Safety
    /// This processor must have the instruction set. `with_isa!` names only such a one.
    unsafe fn assume() -> Self;
}

/// 32 of them, where AVX2 has 16.
pub(super) const fn has_many_registers<S: Isa, T: Float>() -> bool {
    cfg!(target_arch = "aarch64") || size_of::<Vector<S, T>>() == 64
}

impl Isa for Fallback {
    const IS_SCALAR: bool = true;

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
        match *$crate::cpu::vector::LEVEL {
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

/// Compiles the plain loops of `work`, which must be `#[inline(always)]`, for the instruction set in use.
#[inline(always)]
pub(super) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: `with_isa` names the instruction set in use.
    with_isa!(S => unsafe { S::assume() }.vectorize(work))
}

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

#[inline(always)]
pub(super) fn can_stream<S: Isa, T: Float>(to: *mut T) -> bool {
    cfg!(target_arch = "x86_64") && !S::IS_SCALAR && to.addr().is_multiple_of(size_of::<Vector<S, T>>())
}

/// Stores straight to memory, which spares the cache reading what it is about to replace.
///
/// # Safety
/// As for `store`, where `can_stream`. This thread must call `finish_streaming` before anything else touches the numbers.
#[inline(always)]
pub(super) unsafe fn stream<S: Isa, T: Float>(to: *mut T, vector: Vector<S, T>) {
    // SAFETY: the caller's promise; and the size of the vector tells the instruction set.
    unsafe {
        match size_of_val(&vector) {
            #[cfg(target_arch = "x86_64")]
            64 => x86::_mm512_stream_ps(to.cast(), std::mem::transmute_copy(&vector)),
            #[cfg(target_arch = "x86_64")]
            32 => x86::_mm256_stream_ps(to.cast(), std::mem::transmute_copy(&vector)),
            _ => store(to, vector),
        }
    }
}

pub(super) fn finish_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has it.
    unsafe {
        x86::_mm_sfence()
    };
}

/// Copies fewer than `width` numbers, in pieces of fixed size: before AVX-512, masked stores are often slow.
///
/// # Safety
/// `count` numbers must be readable at `from` and writable at `to`, apart from each other.
#[inline(always)]
unsafe fn copy_few<T>(from: *const T, to: *mut T, count: usize, width: usize) {
    let mut done = 0;
    for piece in [4, 2, 1] {
        if piece < width && count & piece != 0 {
            // SAFETY: the pieces add up to `count`.
            unsafe { to.add(done).copy_from_nonoverlapping(from.add(done), piece) };
            done += piece;
        }
    }
}

/// A bit for each four bytes of `count` numbers.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn mask_of<T>(count: usize) -> u16 {
    ((1u32 << (count * size_of::<T>() / 4)) - 1) as u16
}

/// Stores the first `count` lanes, and touches nothing after them.
///
/// # Safety
/// `count` numbers, a vector's at most, must be writable at `to`.
#[inline(always)]
pub(super) unsafe fn store_first<S: Isa, V: SimdBase<S>>(to: *mut V::Element, vector: V, count: usize) {
    // One number is often read again at once, and a load must wait for a masked store to finish.
    if count == 1 {
        // SAFETY: the caller's promise.
        return unsafe { to.write(vector.as_slice()[0]) };
    }
    #[cfg(target_arch = "x86_64")]
    if S::HAS_MASKS {
        let mask = mask_of::<V::Element>(count);
        // SAFETY: the caller's promise; `S` is AVX-512, so the vector is 64 bytes.
        return unsafe { x86::_mm512_mask_storeu_ps(to.cast(), mask, std::mem::transmute_copy(&vector)) };
    }
    // SAFETY: the caller's promise.
    unsafe {
        if count == V::LEN {
            store(to, vector)
        } else {
            copy_few(vector.as_slice().as_ptr(), to, count, V::LEN)
        }
    }
}

/// The first `count` numbers, then zeros. It reads nothing after them, where another thread may be writing.
///
/// # Safety
/// `count` numbers, a vector's at most, must be readable at `from`.
#[inline(always)]
pub(super) unsafe fn load_only<S: Isa, V: SimdBase<S>>(simd: S, from: *const V::Element, count: usize) -> V {
    #[cfg(target_arch = "x86_64")]
    if S::HAS_MASKS {
        let mask = mask_of::<V::Element>(count);
        // SAFETY: the caller's promise; `S` is AVX-512, so the vector is 64 bytes.
        return unsafe { std::mem::transmute_copy(&x86::_mm512_maskz_loadu_ps(mask, from.cast())) };
    }
    // SAFETY: the caller's promise; and `held` is as long as any vector.
    unsafe {
        if count == V::LEN {
            return load(simd, from);
        }
        let mut held = [V::Element::default(); WIDEST];
        copy_few(from, held.as_mut_ptr(), count, V::LEN);
        load(simd, held.as_ptr())
    }
}

/// Like `load_only`, but it may read the whole vector, which is quicker without masks.
///
/// # Safety
/// A whole vector must be readable at `from`.
#[inline(always)]
pub(super) unsafe fn load_first<S: Isa, T: Float>(simd: S, from: *const T, count: usize) -> Vector<S, T> {
    let zero = Vector::<S, T>::splat(simd, T::default());
    // SAFETY: the caller's promise.
    unsafe {
        if S::HAS_MASKS {
            load_only(simd, from, count)
        } else {
            first_lanes::<S, T, Vector<S, T>>(simd, count).select(load(simd, from), zero)
        }
    }
}

/// Asks for a line that will be needed soon, into the second-level cache, where it evicts nothing in use. Any address will do.
#[inline(always)]
pub(super) fn prefetch<T>(_at: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has it.
    unsafe {
        x86::_mm_prefetch::<{ x86::_MM_HINT_T1 }>(_at.cast())
    };
}

/// Writes `$body` out for each index below a constant. Arrays stay in registers only if their indices are constant,
/// and the compiler will not always unroll a loop.
macro_rules! unrolled {
    ($index:ident in [$($value:literal)*] below $count:expr => $body:expr) => {{$(
        if const { $value < $count } {
            let $index: usize = $value;
            $body;
        }
    )*}};
}
pub(super) use unrolled;

/// True in the first `count` lanes.
#[inline(always)]
pub(super) fn first_lanes<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(simd: S, count: usize) -> V::Mask {
    V::from_slice(simd, &T::LANE_NUMBERS[..V::LEN]).simd_lt(V::splat(simd, T::from(count as u8)))
}

/// Transposes a square of numbers: `write(i, ..)` gets lane `i` of every `read(..)`.
#[inline(always)]
pub(super) fn transpose<S: Simd, V: SimdBase<S>>(read: impl Fn(usize) -> V, mut write: impl FnMut(usize, V)) {
    let mut rows = [read(0); WIDEST];
    unrolled!(i in [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] below V::LEN => rows[i] = read(i));
    unrolled!(_round in [0 1 2 3] below V::LEN.ilog2() => {
        let before = rows;
        unrolled!(i in [0 1 2 3 4 5 6 7] below V::LEN / 2 => {
            (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + V::LEN / 2]);
        });
    });
    unrolled!(i in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] below V::LEN => write(i, rows[i]));
}

/// True where neither is NaN. Spelled so, it is one instruction.
#[inline(always)]
pub(super) fn are_numbers<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V::Mask {
    a.simd_eq(a) & b.simd_eq(b)
}

/// The larger of each pair, or NaN if either is.
#[inline(always)]
pub(super) fn larger<S: Simd, V: SimdFloat<S, Element: Float>>(a: V, b: V) -> V {
    are_numbers(a, b).select(a.max(b), V::splat(a.token(), V::Element::NAN))
}

/// The smaller of each pair, or NaN if either is.
#[inline(always)]
pub(super) fn smaller<S: Simd, V: SimdFloat<S, Element: Float>>(a: V, b: V) -> V {
    are_numbers(a, b).select(a.min(b), V::splat(a.token(), V::Element::NAN))
}

/// `floor` in place of each number that is not above it. NaN stays.
#[inline(always)]
pub(super) fn rectified<S: Simd, V: SimdFloat<S>>(x: V, floor: V) -> V {
    x.simd_le(floor).select(floor, x)
}

/// Horner's rule, highest power first. In a long one, the high powers go in two runs that need not wait for each other.
#[inline(always)]
pub(super) fn polynomial<S: Simd, V: SimdFloat<S>, const N: usize>(
    simd: S,
    x: V,
    coefficients: [V::Element; N],
) -> V {
    let (mut sum, mut done) = (V::splat(simd, coefficients[0]), 1);
    if const { N >= 10 } {
        let (square, mut other) = (x * x, V::splat(simd, coefficients[1]));
        done = (N - 2) / 2 * 2;
        for pair in coefficients[2..done].as_chunks::<2>().0 {
            (sum, other) = (sum.mul_add(square, pair[0]), other.mul_add(square, pair[1]));
        }
        sum = sum.mul_add(x, other);
    }
    for coefficient in &coefficients[done..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}
