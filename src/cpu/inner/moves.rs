//! Copies between any strides.

use fearless_simd::prelude::*;

use super::sparse::Sparse;
use super::{Tile, vectors};
use crate::cpu::memory::LINE;
use crate::cpu::vector::{Float, Isa, Vector, load, prefetch, store, transpose};
use crate::cpu::widen::Widens;

const RUNS_AHEAD: isize = 32;

/// # Safety
/// The contract of all inner loops.
pub(super) unsafe fn copy<S: Isa, T: Float>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use, and only elements of the tile are touched.
    unsafe {
        let ((to, to_row, to_col), (from, from_row, from_col)) = (tile.operand::<T>(0), tile.operand::<T>(1));
        if to_col == 1 && (from_col == 0 || from_col == 1) {
            return vectors::map::<S, T, 1, 4>(tile, rows, cols, |_, [x]| x);
        }
        let (simd, width) = (S::assume(), Vector::<S, T>::LEN as isize);
        let mut sides = [(rows as isize, to_row, from_row), (cols as isize, to_col, from_col)];
        if to_row == 1 && rows > 1 {
            sides.reverse();
        }
        let [(rows, to_row, from_row), (cols, to_col, from_col)] = sides;
        let is_sparse = to_col == 1 && Sparse::<S, T>::suits(from_col);
        let is_backwards = to_col == 1 && from_col == -1;
        let is_transpose = from_row == 1 && to_col == 1 && !is_sparse && !is_backwards;
        let (square_rows, square_cols) = if is_transpose { (rows / width, cols / width) } else { (0, 0) };
        let (quick_rows, quick_cols) =
            (if is_sparse || is_backwards { rows } else { square_rows * width }, cols / width * width);
        simd.vectorize(
            #[inline(always)]
            || {
                if const { !S::IS_SCALAR } && is_sparse {
                    gather::<S, T>(
                        simd,
                        [(to, to_row), (from, from_row)],
                        from_col as usize,
                        rows,
                        quick_cols,
                    );
                }
                for row in (0..rows).filter(|_| is_backwards) {
                    let (to, from) = (to.offset(row * to_row), from.offset(row * from_row));
                    for col in (0..quick_cols / width).map(|vector| vector * width) {
                        store(
                            to.offset(col),
                            load::<S, Vector<S, T>>(simd, from.offset(1 - width - col)).reverse(),
                        );
                    }
                }
                for col in (0..square_cols).map(|square| square * width) {
                    // Each run of the source is too short for the processor to foresee, so later ones are asked for.
                    for later in col + RUNS_AHEAD..col + RUNS_AHEAD + width {
                        for row in (0..quick_rows).step_by(LINE / size_of::<T>()) {
                            prefetch(from.wrapping_offset(row + later * from_col));
                        }
                    }
                    for row in (0..square_rows).map(|square| square * width) {
                        transpose::<S, Vector<S, T>>(
                            #[inline(always)]
                            |i| load(simd, from.offset(row + (col + i as isize) * from_col)),
                            #[inline(always)]
                            |i, vector| store(to.offset((row + i as isize) * to_row + col), vector),
                        );
                    }
                }
            },
        );
        for row in 0..rows {
            let first = if row < quick_rows { quick_cols } else { 0 };
            for col in first..cols {
                *to.offset(row * to_row + col * to_col) = *from.offset(row * from_row + col * from_col);
            }
        }
    }
    true
}

/// Copies whole vectors of numbers that lie `apart`.
///
/// # Safety
/// As for `copy`, given each side's first number and row stride. `apart` must suit `Sparse`.
#[inline(always)]
unsafe fn gather<S: Isa, T: Float>(
    simd: S,
    [(to, to_row), (from, from_row)]: [(*mut T, isize); 2],
    apart: usize,
    rows: isize,
    cols: isize,
) {
    let sparse = Sparse::<S, T>::new(simd);
    for row in 0..rows {
        for col in (0..cols as usize).step_by(Vector::<S, T>::LEN) {
            // SAFETY: the last vector that is loaded starts no later than the last number that is wanted.
            unsafe {
                let [first, ..] = sparse.columns(simd, from.offset(row * from_row).add(col * apart), apart);
                store(to.offset(row * to_row).add(col), first);
            }
        }
    }
}

/// Copies half floats as `f32`.
///
/// # Safety
/// The contract of all inner loops.
pub(super) unsafe fn widen<S: Isa, Half: Widens<f32>>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: only elements of the tile are touched.
        || unsafe {
            let (to, to_row, to_col) = tile.operand::<f32>(0);
            let (from, from_row, from_col) = tile.operand::<Half>(1);
            let width = S::f32s::LEN;
            let whole = if to_col == 1 && from_col == 1 { cols / width * width } else { 0 };
            for row in 0..rows as isize {
                let (to, from) = (to.offset(row * to_row), from.offset(row * from_row));
                for col in (0..whole).step_by(width) {
                    store(to.add(col), Half::load(simd, from.add(col)));
                }
                for col in whole as isize..cols as isize {
                    *to.offset(col * to_col) = from.offset(col * from_col).read().widened();
                }
            }
        },
    );
    true
}
