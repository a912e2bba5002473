//! Running products, and the recurrences that their derivatives are.

use super::threads::{for_each, parts_for, share_of};
use super::{Pointers, first_error};
use crate::error::Result;
use crate::ir::DType;
use crate::ir::failure;
use crate::ir::task::{Access, RecurrenceTask};
use crate::shape::offset_of;

/// So many rows advance together: each must wait for its own last product, but not for the others'.
const ABREAST: usize = 4;

/// # Safety
/// Each slot must hold all that the task accesses.
pub(super) unsafe fn run(task: &RecurrenceTask, slots: Pointers<'_>) -> Result<()> {
    // Floats run in double precision, so that single precision does not drift.
    let in_f32 = |y: f64, factor: f32, x: f32| {
        let y = y * f64::from(factor) + f64::from(x);
        Some((y, y as f32))
    };
    let in_f64 = |y: f64, factor: f64, x: f64| Some((y * factor + x, y * factor + x));
    let in_i64 = |y: i64, factor: i64, x: i64| y.checked_mul(factor)?.checked_add(x).map(|y| (y, y));
    // SAFETY: the caller's promise.
    unsafe {
        match task.to.dtype {
            DType::F32 => rows(task, slots, in_f32),
            DType::F64 => rows(task, slots, in_f64),
            DType::I64 => rows(task, slots, in_i64),
            DType::BF16 | DType::F16 => unreachable!("half floats are widened first"),
        }
    }
}

/// `next` gives the value to go on with and the one to store, unless an integer overflows.
///
/// # Safety
/// As for `run`, and `T` must be the task's type.
unsafe fn rows<T: Copy, Wide: Copy + From<u8>>(
    task: &RecurrenceTask,
    slots: Pointers<'_>,
    next: impl Fn(Wide, T, T) -> Option<(Wide, T)> + Sync,
) -> Result<()> {
    let (&len, outer) = task.space.split_last().expect("it runs along an axis");
    let (rows, accesses) = (task.space.size() / len, [&task.factors, &task.from, &task.to]);
    let (groups, steps) = (rows.div_ceil(ABREAST), accesses.map(|access| access.strides[outer.len()]));
    let parts = parts_for([task.space.size(), 8]).min(groups);
    let start = |access: &Access, row| {
        slots.start::<T>(access).wrapping_offset(offset_of(row, outer, &access.strides))
    };
    first_error(|report| {
        for_each(parts, |part| {
            for group in share_of(groups, part, parts) {
                // The last group is filled up with its last row, which gets the same numbers again.
                let starts: [_; ABREAST] = std::array::from_fn(|k| {
                    accesses.map(|access| start(access, (group * ABREAST + k).min(rows - 1)))
                });
                let mut held = [Wide::from(task.start); ABREAST];
                for i in 0..len as isize {
                    for (y, [factors, from, to]) in held.iter_mut().zip(starts) {
                        // SAFETY: the caller's promise; and each group has results of its own.
                        unsafe {
                            match next(*y, *factors.offset(i * steps[0]), *from.offset(i * steps[1])) {
                                Some(both) => (*y, *to.offset(i * steps[2])) = both,
                                None => return report(Err(failure(None, 0).named("cumprod"))),
                            }
                        }
                    }
                }
            }
        });
    })
}
