//! A few rows by a large matrix whose numbers lie along the depth, as when a language model takes one token.
//!
//! Each number of the matrix is used so seldom that reading it is all the cost. So it is read once, in order, where
//! it lies, and vectors run along the depth.

use fearless_simd::prelude::*;

use super::groups::{BIAS, Group, Groups, LEFT, OUT, Offsets, RIGHT, each};
use crate::cpu::Pointers;
use crate::cpu::memory::LINE;
use crate::cpu::threads::{self, for_each, parts_for, share_of};
use crate::cpu::vector::{Float, Isa, Vector, load, prefetch, unrolled, with_isa};
use crate::cpu::widen::Widens;
use crate::ir::DType;
use crate::ir::task::{Access, ProductTask, Summand};

pub(super) const MOST_ROWS: usize = 8;
/// With a shorter depth, adding up each vector's lanes costs more than packing. A longer sum is split.
const DEPTHS: std::ops::Range<usize> = 64..1 << 17;
/// So many columns are read side by side.
const COLUMNS: usize = 4;
/// The most numbers of the depth that are summed before the lanes are, so that no sum drifts.
const STRETCH: usize = 2048;

pub(in crate::cpu) struct Dots {
    slots: [usize; 4],
    start: Offsets,
    bytes: Offsets,
    batch: Group,
    rows: Vec<Offsets>,
    columns: Group,
    depth: usize,
    has_bias: bool,
    rectify: bool,
    parts: usize,
    run_part: unsafe fn(&Dots, [*mut u8; 4], usize),
}

impl Dots {
    pub fn suiting(task: &ProductTask) -> Option<Dots> {
        let [a, b] = &task.operands;
        let is_plain = task.summand == Summand::Product && !task.add_into;
        is_plain.then(|| Dots::new(task, a, b).or_else(|| Dots::new(task, b, a))).flatten()
    }

    fn new(task: &ProductTask, few: &Access, many: &Access) -> Option<Dots> {
        let Groups { accesses, batch, rows, columns, depth, .. } = Groups::new(task, few, many);
        let is_along_depth = depth.single_strides().is_some_and(|strides| strides[..2] == [1, 1]);
        let is_thin =
            rows.len <= MOST_ROWS && columns.len >= rows.len.max(COLUMNS) && DEPTHS.contains(&depth.len);
        if !is_along_depth || !is_thin || few.dtype.is_half() {
            return None;
        }
        let wanted = parts_for([batch.len, columns.len, depth.len, rows.len + 1]);
        Some(Dots {
            slots: accesses.map(|access| access.slot),
            start: accesses.map(|access| access.offset),
            bytes: accesses.map(|access| access.dtype.bytes() as isize),
            rows: rows.walk(0).take(rows.len).collect(),
            depth: depth.len,
            has_bias: task.bias.is_some(),
            rectify: task.rectify,
            // Each part starts with nothing on its way from memory, so they are few unless they are long.
            parts: wanted.min(threads::count().max(wanted / 4)),
            run_part: with_isa!(S => match many.dtype {
                DType::F32 => run_part::<S, f32, f32>,
                DType::F64 => run_part::<S, f64, f64>,
                DType::BF16 => run_part::<S, f32, half::bf16>,
                DType::F16 => run_part::<S, f32, half::f16>,
                DType::I64 => unreachable!("products of integers are sweeps"),
            }),
            batch,
            columns,
        })
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.into_iter()
    }

    /// # Safety
    /// Each slot must hold all that the task accesses.
    pub unsafe fn run(&self, slots: Pointers<'_>) {
        for_each(self.parts, |part| {
            let bases = each(|i| slots.get(self.slots[i]).wrapping_offset(self.start[i] * self.bytes[i]));
            // SAFETY: the caller's promise; and no two parts have one column.
            unsafe { (self.run_part)(self, bases, part) }
        });
    }
}

/// # Safety
/// `bases` must hold all that the product accesses, and `S` be in use.
unsafe fn run_part<S: Isa, T: Float, Stored: Widens<T>>(dots: &Dots, bases: [*mut u8; 4], part: usize) {
    // SAFETY: the caller's promise.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the caller's promise; each offset is that of a position in the product's space.
        || unsafe {
            let [left, _, out, bias] = bases.map(|base| base.cast::<T>());
            let (len, floor) = (dots.columns.len, if dots.rectify { T::default() } else { T::NAN });
            let ahead = 2 * COLUMNS as isize * dots.columns.innermost_stride(RIGHT);
            let mut share = share_of(dots.batch.len * len, part, dots.parts);
            while !share.is_empty() {
                let (batch, first) = (dots.batch.walk(share.start / len).step(), share.start % len);
                let (mut walk, count) = (dots.columns.walk(first), share.len().min(len - first));
                share.start += count;
                for done in (0..count).step_by(COLUMNS) {
                    // Spare columns repeat the first, and are not stored.
                    let (mut columns, real) = ([walk.step(); COLUMNS], COLUMNS.min(count - done));
                    columns[1..real].fill_with(|| walk.step());
                    let rights =
                        each(|c| bases[RIGHT].cast::<Stored>().offset(batch[RIGHT] + columns[c][RIGHT]));
                    for rows in dots.rows.chunks(2) {
                        let row = |r: usize| left.offset(batch[LEFT] + rows[r][LEFT]);
                        let sums = match rows.len() {
                            1 => [sums::<S, T, Stored, 1>(simd, [row(0)], rights, dots.depth, ahead)[0]; 2],
                            _ => sums::<S, T, Stored, 2>(simd, [row(0), row(1)], rights, dots.depth, ahead),
                        };
                        for (row, sums) in rows.iter().zip(sums) {
                            for (column, mut sum) in columns[..real].iter().zip(sums) {
                                if dots.has_bias {
                                    sum += *bias.offset(batch[BIAS] + row[BIAS] + column[BIAS]);
                                }
                                *out.offset(batch[OUT] + row[OUT] + column[OUT]) =
                                    if sum <= floor { floor } else { sum };
                            }
                        }
                    }
                }
            }
        },
    )
}

/// The dot of each row with each column. It asks for the numbers that lie so far `ahead` of each column.
///
/// # Safety
/// Each row and each column must hold `depth` numbers.
#[inline(always)]
unsafe fn sums<S: Isa, T: Float, Stored: Widens<T>, const ROWS: usize>(
    simd: S,
    rows: [*mut T; ROWS],
    columns: [*mut Stored; COLUMNS],
    depth: usize,
    ahead: isize,
) -> [[T; COLUMNS]; ROWS] {
    let (width, line) = (Vector::<S, T>::LEN, LINE / size_of::<Stored>());
    let (mut totals, mut done, whole) = ([[T::default(); COLUMNS]; ROWS], 0, depth / line * line);
    while done < whole {
        let mut sums = [[Vector::<S, T>::splat(simd, T::default()); COLUMNS]; ROWS];
        let end = whole.min(done + STRETCH);
        while done < end {
            unrolled!(c in [0 1 2 3] below COLUMNS => prefetch(columns[c].wrapping_offset(done as isize + ahead)));
            for at in (0..line / width).map(|vector| done + vector * width) {
                // SAFETY: the caller's promise; a vector's width divides a line.
                unrolled!(c in [0 1 2 3] below COLUMNS => unsafe {
                    let column = Stored::load(simd, columns[c].add(at));
                    for (sums, row) in sums.iter_mut().zip(rows) {
                        sums[c] = load::<S, Vector<S, T>>(simd, row.add(at)).mul_add(column, sums[c]);
                    }
                });
            }
            done += line;
        }
        for (totals, sums) in totals.iter_mut().zip(sums) {
            unrolled!(c in [0 1 2 3] below COLUMNS => totals[c] += sums[c].reduce_sum());
        }
    }
    for at in whole..depth {
        for (totals, row) in totals.iter_mut().zip(rows) {
            // SAFETY: the caller's promise.
            unrolled!(c in [0 1 2 3] below COLUMNS => totals[c] += unsafe { *row.add(at) * (*columns[c].add(at)).widened() });
        }
    }
    totals
}
