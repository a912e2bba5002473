//! One inner loop of a sweep, and where in scratch memory the results of such loops go.

use std::ops::Range;

use smallvec::SmallVec;

use crate::cpu::inner::{Action, InnerLoop, Operands, Strided, Tile, error_in};
use crate::error::Result;
use crate::ir::DType;

// The base pointers that operands start from.
pub(in crate::cpu) const CONSTANTS: usize = 0;
pub(in crate::cpu) const SCRATCH: usize = 1;
pub(in crate::cpu) const FIRST_STREAM: usize = 2;

/// How many rows or columns an instruction runs over, in terms of the tile's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    One,
    Rows,
    Cols,
    All,
}

impl Extent {
    #[inline(always)]
    pub fn lengths(rows: usize, cols: usize) -> [usize; 4] {
        [1, rows, cols, rows * cols]
    }
}

#[derive(Clone)]
pub(super) struct Instruction {
    pub inner: InnerLoop,
    pub extent: [Extent; 2],
    pub operands: Operands,
    /// A base pointer, and the bytes after it to ask the cache for first.
    pub ahead: (usize, Range<usize>),
    /// What the inner loop does first, and the type of its arguments.
    pub action: Action,
    pub dtype: DType,
}

impl Instruction {
    fn registers(&mut self) -> impl Iterator<Item = &mut Strided> {
        self.operands.each_mut().filter(|operand| operand.base == SCRATCH)
    }
}

/// An instruction whose tile is always the same.
pub(in crate::cpu) struct InnerCall {
    pub inner: InnerLoop,
    pub operands: Operands,
    pub rows: usize,
    pub cols: usize,
}

impl InnerCall {
    /// # Safety
    /// The contract of all inner loops.
    #[inline(always)]
    pub unsafe fn run(&self, bases: *const *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { run_inner(self.inner, Tile { operands: &self.operands, bases }, self.rows, self.cols) }
    }
}

/// # Safety
/// The contract of all inner loops.
#[inline(always)]
pub(super) unsafe fn run_inner(inner: InnerLoop, tile: Tile<'_>, rows: usize, cols: usize) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { if inner(tile, rows, cols) { Ok(()) } else { Err(error_in(tile, rows, cols)) } }
}

/// Turns each register's serial number into a place in scratch memory, reusing those that are no longer read.
/// `registers` has the bytes of each, and the answer is the bytes of all.
pub(super) fn assign_registers(instructions: &mut [Instruction], registers: &[usize]) -> usize {
    let mut last_use: SmallVec<usize, 8> = SmallVec::from_elem(0, registers.len());
    for (time, instruction) in instructions.iter_mut().enumerate() {
        instruction.registers().for_each(|operand| last_use[operand.offset] = time);
    }
    let mut places: SmallVec<Option<usize>, 8> = SmallVec::from_elem(None, registers.len());
    // Each place, with the register that held it last.
    let (mut holders, mut end) = (SmallVec::<(usize, usize), 8>::new(), 0);
    for (time, instruction) in instructions.iter_mut().enumerate() {
        for operand in instruction.registers() {
            let (register, bytes) = (operand.offset, registers[operand.offset]);
            operand.offset = *places[register].get_or_insert_with(|| {
                let is_free = |(_, holder): &&mut (usize, usize)| {
                    last_use[*holder] < time && registers[*holder] == bytes
                };
                if let Some((place, holder)) = holders.iter_mut().find(is_free) {
                    *holder = register;
                    return *place;
                }
                holders.push((end, register));
                end += bytes;
                end - bytes
            });
        }
    }
    end
}
