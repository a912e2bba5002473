//! Reading the numbers of a buffer as the floats that kernels compute with.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;
#[cfg(target_arch = "x86_64")]
use std::mem::transmute_copy;

use fearless_simd::prelude::*;
use half::{bf16, f16};

use super::Element;
use super::vector::{Float, Isa, Vector, WIDEST, load};
use crate::ir::task::{Access, Mode, Slots, SweepTask, Task, Term};
use crate::ir::{DType, Func};
use crate::shape::Shape;

/// A stored number that reads as a `T`, exactly.
pub(super) trait Widens<T: Float>: Element {
    fn widened(self) -> T;

    /// # Safety
    /// As many numbers as a vector of `T` has must be readable at `from`.
    unsafe fn load<S: Isa>(simd: S, from: *const Self) -> Vector<S, T>;
}

impl<T: Float> Widens<T> for T {
    #[inline(always)]
    fn widened(self) -> T {
        self
    }

    #[inline(always)]
    unsafe fn load<S: Isa>(simd: S, from: *const T) -> Vector<S, T> {
        // SAFETY: the caller's promise.
        unsafe { load(simd, from) }
    }
}

macro_rules! halves {
    ($($half:ty: |$x:ident| $one:expr, avx512: $sixteen:expr, avx2: $eight:expr;)*) => {$(
        impl Widens<f32> for $half {
            #[inline(always)]
            fn widened(self) -> f32 {
                let $x = self;
                $one
            }

            #[inline(always)]
            unsafe fn load<S: Isa>(simd: S, from: *const $half) -> S::f32s {
                // SAFETY: the caller's promise; and the size of the vector tells the instruction set.
                unsafe {
                    match size_of::<S::f32s>() {
                        #[cfg(target_arch = "x86_64")]
                        64 => {
                            let $x = x86::_mm256_loadu_si256(from.cast());
                            transmute_copy(&$sixteen)
                        }
                        #[cfg(target_arch = "x86_64")]
                        32 => {
                            let $x = x86::_mm_loadu_si128(from.cast());
                            transmute_copy(&$eight)
                        }
                        _ => {
                            let mut lanes = [0.0; WIDEST];
                            (0..S::f32s::LEN).for_each(|lane| lanes[lane] = from.add(lane).read().widened());
                            load(simd, lanes.as_ptr())
                        }
                    }
                }
            }
        }
    )*};
}

halves! {
    bf16: |x| f32::from_bits(u32::from(x.to_bits()) << 16),
        avx512: x86::_mm512_slli_epi32::<16>(x86::_mm512_cvtepu16_epi32(x)),
        avx2: x86::_mm256_slli_epi32::<16>(x86::_mm256_cvtepu16_epi32(x));
    f16: |x| x.to_f32(), avx512: x86::_mm512_cvtph_ps(x), avx2: x86::_mm256_cvtph_ps(x);
}

/// Points `operand` at a copy of all that it reaches in `space`, in a wider type. It gives the task that makes that.
pub(super) fn widen(operand: &mut Access, space: &Shape, dtype: DType, slots: &mut Slots) -> Task {
    let (first, last) = operand.reach(space);
    let (len, from) = (last.abs_diff(first) + 1, run(operand.slot, operand.dtype, first));
    (operand.slot, operand.dtype, operand.offset) = (slots.add(dtype, len), dtype, operand.offset - first);
    cast(len, from, run(operand.slot, dtype, 0), Mode::Store)
}

pub(super) fn run(slot: usize, dtype: DType, offset: isize) -> Access {
    Access { slot, dtype, offset, strides: [1].into() }
}

pub(super) fn cast(len: usize, from: Access, to: Access, mode: Mode) -> Task {
    let mut types = vec![from.dtype, from.dtype.widened(), to.dtype];
    types.dedup();
    let casts =
        types[1..].iter().enumerate().map(|(arg, &to)| Term::Apply(Func::Cast(to.into()), [arg].into()));
    let terms = [Term::Load(from)].into_iter().chain(casts).collect();
    Task::Sweep(SweepTask::new(Shape::of(&[len]), terms, to, mode))
}
