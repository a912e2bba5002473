//! The inner loops: each applies one function to a tile of rows and columns.
//!
//! All share one contract, which the sweep's planner upholds. For each operand, every element of the tile
//! lies in initialised memory that may be read one vector further, and no other thread writes to it.
//! A vector loop needs a column stride of 1, or of 0 for an argument; `takes_any_strides` names the others.

mod chain;
mod folds;
mod moves;
mod scalars;
mod sparse;
mod vectors;

pub(super) use chain::{Link, Step};
pub(super) use folds::sum_of_run;
pub(super) use scalars::error_in;

use super::vector::{Isa, with_isa};
use crate::ir::{DType, Fold, Func};

/// Where an instruction finds a tile. Strides count elements.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Strided {
    /// Which of the sweep's base pointers it starts from, and how many bytes after it.
    pub base: usize,
    pub offset: usize,
    pub row: isize,
    pub col: isize,
}

/// An instruction's operands, the destination first.
#[derive(Clone, Debug, Default)]
pub(super) struct Operands {
    pub all: [Strided; 5],
    pub func: Option<Func>,
    /// Those of a chain, which has no others.
    pub links: Vec<Link>,
}

impl Operands {
    pub fn each_mut(&mut self) -> impl Iterator<Item = &mut Strided> {
        self.all.iter_mut().chain(self.links.iter_mut().flat_map(|link| &mut link.operands))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tile<'a> {
    pub operands: &'a Operands,
    pub bases: *const *mut u8,
}

impl Tile<'_> {
    /// An operand's first element, its row stride and its column stride.
    ///
    /// # Safety
    /// The operand's base pointer must be set.
    #[inline(always)]
    unsafe fn operand<T>(self, index: usize) -> (*mut T, isize, isize) {
        // SAFETY: the caller's promise.
        unsafe { self.locate(&self.operands.all[index]) }
    }

    /// # Safety
    /// As for `operand`.
    #[inline(always)]
    unsafe fn locate<T>(self, &Strided { base, offset, row, col }: &Strided) -> (*mut T, isize, isize) {
        // SAFETY: the caller's promise.
        (unsafe { *self.bases.add(base) }.wrapping_add(offset).cast(), row, col)
    }
}

/// Runs on so many rows and columns. False if an integer had no right answer.
pub(super) type InnerLoop = unsafe fn(Tile<'_>, usize, usize) -> bool;

/// The loop that follows `links`, where there is one.
pub(super) fn chain(dtype: DType) -> Option<InnerLoop> {
    with_isa!(S => match dtype {
        _ if const { S::IS_SCALAR } => None,
        DType::I64 | DType::BF16 | DType::F16 => None,
        DType::F32 => Some(chain::run::<S, f32>),
        DType::F64 => Some(chain::run::<S, f64>),
    })
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Apply(Func),
    /// `a * b + c`, rounded twice as the two steps would be.
    MulAdd,
    /// `a * b + c * d`.
    Blend,
    /// `minimum(maximum(a, b), c)`.
    Clamp,
    /// `select(compare(a, b), c, d)`, for `Less`, `LessEqual` or `Equal`.
    Choose(Func),
    Copy,
    /// Folds each row into one number.
    Across(Fold),
    /// The least number of each row, and into the third operand its largest. A row fills a vector.
    Extremes,
    /// Sums the products of each pair of rows.
    Dot,
    /// Folds the rows into one row.
    Down(Fold),
    /// Sums the products of two tiles into one row. The second may have one number for each row.
    DotDown,
    /// Folds the tile into its destination, whose elements may overlap.
    Accumulate(Fold),
}

impl Action {
    pub fn takes_any_strides(&self, dtype: DType) -> bool {
        dtype == DType::I64
            || matches!(self, Action::Copy | Action::Accumulate(_))
            || matches!(self, Action::Apply(Func::Cast(_) | Func::Whole | Func::Prim(_)))
    }

    /// The loop for arguments of type `dtype`.
    pub fn inner_loop(&self, dtype: DType) -> InnerLoop {
        with_isa!(S => match (self, dtype) {
            (Action::Copy, DType::F32) => moves::copy::<S, f32>,
            // Moving the bits of an integer as a float changes none of them.
            (Action::Copy, DType::F64 | DType::I64) => moves::copy::<S, f64>,
            (Action::Apply(Func::Cast(kind)), _) => scalars::cast::<S>(dtype, kind.stored()),
            // Half floats are only cast or copied.
            (_, DType::BF16 | DType::F16) => scalars::cast::<S>(dtype, dtype),
            (_, DType::I64) => scalars::integer::<S>(self),
            (_, DType::F32) => vectors::float::<S, f32>(self),
            (_, DType::F64) => vectors::float::<S, f64>(self),
        })
    }
}
