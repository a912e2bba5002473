//! Work that runs along a line in order: running sums, and the positions of extremes.

use fearless_simd::prelude::*;

use super::threads::{for_each, parts_for, share_of};
use super::vector::{Float, Isa, Vector, larger, load, with_isa};
use super::{Element, Pointers, with_element};
use crate::error::Result;
use crate::ir::failure;
use crate::ir::task::{Access, RunningTask};
use crate::ir::{DType, Fold, Kind, Scalar};
use crate::shape::offsets;

/// # Safety
/// Each slot must hold all that the task accesses.
pub(super) unsafe fn run(task: &RunningTask, slots: Pointers<'_>) -> Result<()> {
    let last = task.space.len() - 1;
    let (len, from_step, to_step) = (task.space[last], task.from.strides[last], task.to.strides[last]);
    // Threads share the longest of the other axes.
    let shared = (0..last).max_by_key(|&axis| task.space[axis]);
    let parts = shared.map_or(1, |axis| parts_for([task.space.size(), 4]).min(task.space[axis]));
    super::first_error(|report| {
        for_each(parts, |part| {
            let (mut lines, mut first) = (task.space.clone(), 0);
            if let Some(axis) = shared {
                let range = share_of(task.space[axis], part, parts);
                (lines.0[axis], first) = (range.len(), range.start as isize);
            }
            let starts = |access: &Access| {
                let skipped = access.offset + shared.map_or(0, |axis| first * access.strides[axis]);
                let bytes = access.dtype.bytes() as isize;
                (slots.get(access.slot).wrapping_offset(skipped * bytes), bytes)
            };
            let ((from, from_bytes), (to, to_bytes)) = (starts(&task.from), starts(&task.to));
            let walk = |access| offsets(&lines[..last], access);
            for (i, j) in walk(&task.from.strides).zip(walk(&task.to.strides)) {
                let (from, to) = (from.wrapping_offset(i * from_bytes), to.wrapping_offset(j * to_bytes));
                // SAFETY: the caller's promise; and each line has results of its own.
                unsafe {
                    if task.how != Fold::Sum {
                        *to.cast::<i64>() =
                            extreme(task.from.dtype, from, from_step, len, task.how == Fold::Max) as i64;
                    } else if !with_element!(task.to.dtype, T => running_sum::<T>(from.cast(), from_step, to.cast(), to_step, len))
                    {
                        return report(Err(failure(None, 0).named("cumsum")));
                    }
                }
            }
        });
    })
}

/// False if an integer overflowed.
///
/// # Safety
/// Both lines must hold `len` numbers.
unsafe fn running_sum<T: Element>(
    from: *const T,
    from_step: isize,
    to: *mut T,
    to_step: isize,
    len: usize,
) -> bool {
    // Floats are summed in double precision, so that single precision does not drift.
    let (mut float, mut whole) = (0f64, 0i64);
    for i in 0..len as isize {
        // SAFETY: the caller's promise.
        let x = unsafe { *from.offset(i * from_step) }.to_scalar();
        let total = if let Some(x) = x.as_integer() {
            let Some(sum) = whole.checked_add(x) else { return false };
            whole = sum;
            Scalar::integer(Kind::I64, whole)
        } else {
            float += x.to_f64();
            Scalar::float(Kind::F64, float)
        };
        // SAFETY: the caller's promise.
        unsafe { *to.offset(i * to_step) = T::from_scalar(total) };
    }
    true
}

/// The position of the first NaN, or else of the first largest or smallest number.
///
/// # Safety
/// The line must hold `len` numbers, at least one.
#[inline(always)]
unsafe fn extreme(dtype: DType, line: *const u8, step: isize, len: usize, largest: bool) -> usize {
    // SAFETY: the caller's promise; `with_isa` names the instruction set in use.
    unsafe {
        match dtype {
            DType::F32 if step == 1 && len >= 64 => {
                with_isa!(S => by_vectors::<S, f32>(line.cast(), len, largest))
            }
            DType::F64 if step == 1 && len >= 64 => {
                with_isa!(S => by_vectors::<S, f64>(line.cast(), len, largest))
            }
            _ => with_element!(dtype, T => one_by_one::<T>(line.cast(), step, len, largest)),
        }
    }
}

/// # Safety
/// As for `extreme`.
unsafe fn one_by_one<T: Element>(line: *const T, step: isize, len: usize, largest: bool) -> usize {
    // SAFETY: the caller's promise.
    let at = |i: usize| unsafe { *line.offset(i as isize * step) };
    let (mut best, mut found) = (at(0), 0);
    for i in 0..len {
        let x = at(i);
        if x.partial_cmp(&x).is_none() {
            return i;
        }
        if if largest { x > best } else { x < best } {
            (best, found) = (x, i);
        }
    }
    found
}

/// Finds the stretch of four vectors that holds the answer, and searches only that.
///
/// # Safety
/// As for `extreme`, for a contiguous line of at least four vectors, and `S` must be in use.
unsafe fn by_vectors<S: Isa, T: Float>(line: *const T, len: usize, largest: bool) -> usize {
    // SAFETY: the caller's promise.
    let simd = unsafe { S::assume() };
    let (width, sign) = (Vector::<S, T>::LEN, T::from(if largest { 1i8 } else { -1 }));
    let start = simd.vectorize(
        #[inline(always)]
        || {
            let (mut best, mut found) = (Vector::<S, T>::splat(simd, -T::INFINITY), 0);
            for stretch in 0..len.div_ceil(4 * width) {
                // The last stretch overlaps the one before, where nothing is better than `best`.
                let start = (stretch * 4 * width).min(len - 4 * width);
                let mut four = [best; 4];
                for (i, vector) in four.iter_mut().enumerate() {
                    // SAFETY: the stretch lies within the line.
                    *vector = unsafe { load::<S, Vector<S, T>>(simd, line.add(start + i * width)) } * sign;
                }
                let top = larger(larger(four[0], four[1]), larger(four[2], four[3]));
                if !top.simd_le(best).all_true() {
                    if top.is_nan().any_true() {
                        return start;
                    }
                    (best, found) = (Vector::<S, T>::splat(simd, top.reduce_max()), start);
                }
            }
            found
        },
    );
    // SAFETY: the stretch lies within the line.
    start + unsafe { one_by_one(line.add(start), 1, 4 * width, largest) }
}
