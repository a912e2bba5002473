//! Turns a sweep's terms into instructions on tiles.
//!
//! A value that does not change along rows or columns is computed once for them.
//! Loads are read where they lie, and a term that is stored is computed straight into its place.

use itertools::Itertools;
use smallvec::SmallVec;

use super::actions::Actions;
use super::chains::chained;
use super::instruction::{CONSTANTS, Extent, FIRST_STREAM, Instruction, SCRATCH, assign_registers};
use super::tiling::{LONG_ROW, Tiling};
use crate::cpu::inner::{Action, Operands, Strided};
use crate::cpu::memory::LINE;
use crate::cpu::{Element, with_element};
use crate::ir::task::{Access, Mode, SweepTask, Term, Write};
use crate::ir::{DType, Fold, Func};

#[derive(Default)]
pub(super) struct Script {
    pub instructions: Vec<Instruction>,
    pub constants: Vec<u64>,
    pub scratch_bytes: usize,
    /// Its results are too large for the caches.
    pub bypasses_caches: bool,
    /// For each stream, the first and the last instruction that touch it, before they are chained.
    times: Vec<[usize; 2]>,
}

/// A tile of numbers. Until registers are assigned, the offset of one in scratch memory is its serial number.
#[derive(Clone, Copy)]
struct Value {
    at: Strided,
    dtype: DType,
}

/// Whether a value changes from row to row, and from column to column.
type Varies = [bool; 2];

impl Value {
    fn varies(self) -> Varies {
        [self.at.row != 0, self.at.col != 0]
    }
}

struct Builder<'a> {
    tiling: &'a Tiling,
    script: Script,
    /// The bytes of each register.
    registers: SmallVec<usize, 8>,
}

impl Script {
    pub fn new(task: &SweepTask, tiling: &Tiling) -> Script {
        let mut builder = Builder {
            tiling,
            script: Script { bypasses_caches: should_stream(task), ..Script::default() },
            registers: SmallVec::new(),
        };
        let mut streams = task.accesses().enumerate().map(|(index, access)| builder.stream(index, access));
        let mut values: Vec<Option<Value>> = task
            .terms
            .iter()
            .map(|term| matches!(term, Term::Load(_)).then(|| streams.next()).flatten())
            .collect();
        let targets: SmallVec<Value, 4> = streams.collect();
        let actions = Actions::new(task);
        let may_read_back = may_read_what_it_writes(task, tiling);
        for (index, term) in task.terms.iter().enumerate().filter(|(index, _)| actions.readers[*index] > 0) {
            let mut writes = task.writes.iter().zip(&targets).filter(|(write, _)| write.term == index);
            let value = match (term, actions.of(index)) {
                (Term::Number(number), _) => builder.constant(*number),
                (Term::Load(_), _) => {
                    let loaded = values[index].expect("each load has a stream");
                    if actions.readers[index] > 1 { builder.contiguous(loaded) } else { loaded }
                }
                (_, None) => continue,
                (_, Some((action, args))) => {
                    let args: SmallVec<Value, 4> =
                        args.iter().map(|&arg| values[arg].expect("terms are in order")).collect();
                    let place =
                        writes.clone().find(|(write, _)| write.mode == Mode::Store).map(|(_, to)| *to);
                    builder.emit(
                        action,
                        &args,
                        place.filter(|_| may_read_back || actions.readers[index] == 1),
                    )
                }
            };
            values[index] = Some(value);
            writes.by_ref().for_each(|(write, to)| builder.write(write, &[value], *to));
        }
        for (write, to) in task.writes.iter().zip(&targets).filter(|(write, _)| values[write.term].is_none())
        {
            let factors = actions.factors(write.term).map(|arg| values[arg].expect("factors are computed"));
            builder.write(write, &factors, *to);
        }
        builder.finish(task.accesses().count())
    }

    /// Spreads requests for the next tile over the instructions, so that memory works while they compute.
    /// Each of `next_tiles` is a stream, how far ahead its next tile lies, and its bytes.
    pub fn fetch_ahead(&mut self, next_tiles: &[(usize, usize, usize)]) {
        let pieces = self.instructions.len() / next_tiles.len().max(1);
        // One or two instructions keep memory busy by themselves.
        if self.instructions.len() < 3 || next_tiles.iter().any(|&(.., bytes)| bytes > 16 << 10) {
            return;
        }
        let piece = |&(stream, ahead, bytes): &(usize, usize, usize)| {
            let len = bytes.div_ceil(pieces.max(1)).next_multiple_of(LINE);
            (0..bytes)
                .step_by(len)
                .map(move |start| (FIRST_STREAM + stream, ahead + start..ahead + bytes.min(start + len)))
        };
        for (instruction, ahead) in self.instructions.iter_mut().zip(next_tiles.iter().flat_map(piece)) {
            instruction.ahead = ahead;
        }
    }

    /// Whether no instruction reads one stream after another has been written.
    pub fn reads_before_writing(&self, read: usize, written: usize) -> bool {
        self.times[read][1] <= self.times[written][0]
    }
}

/// Whether a map touches so much memory that its results would leave the caches before anyone reads them.
fn should_stream(task: &SweepTask) -> bool {
    const LARGE_CACHE: u64 = 40 << 20;
    let bytes = |access: &Access| access.met_in(&task.space) as u64 * access.dtype.bytes() as u64;
    let is_once =
        |write: &Write| write.mode == Mode::Store && write.to.met_in(&task.space) == task.space.size();
    !task.whole_rows
        && task.writes.iter().all(is_once)
        && task.accesses().map(bytes).sum::<u64>() > LARGE_CACHE
}

/// A read goes one vector too far, which must not be where another thread is writing.
pub(super) fn may_read_what_it_writes(task: &SweepTask, tiling: &Tiling) -> bool {
    let cols = task.space[task.space.len() - 1];
    tiling.parts == 1 || cols.is_multiple_of(16) || task.space.size() == cols
}

/// One pass for the least and the largest number of the same long rows.
#[allow(clippy::result_large_err, reason = "`coalesce` asks for it")]
fn both_extremes(a: Instruction, b: Instruction) -> Result<Instruction, (Instruction, Instruction)> {
    let are_alike = a.operands.all[1] == b.operands.all[1]
        && a.extent == b.extent
        && a.extent[1] == Extent::Cols
        && a.dtype != DType::I64;
    let (least, largest) = match (&a.action, &b.action) {
        (Action::Across(Fold::Min), Action::Across(Fold::Max)) if are_alike => (a, b),
        (Action::Across(Fold::Max), Action::Across(Fold::Min)) if are_alike => (b, a),
        _ => return Err((a, b)),
    };
    let mut both =
        Instruction { inner: Action::Extremes.inner_loop(least.dtype), action: Action::Extremes, ..least };
    both.operands.all[2] = largest.operands.all[0];
    Ok(both)
}

impl Builder<'_> {
    /// What it means in this tiling to change along both rows and columns.
    fn everywhere(&self) -> Varies {
        self.tiling.tile.map(|len| len > 1)
    }

    fn stream(&self, index: usize, access: &Access) -> Value {
        let [.., row, col] = access.strides[..] else { unreachable!("a tiled space has two axes") };
        let [many_rows, many_cols] = self.everywhere().map(isize::from);
        let at =
            Strided { base: FIRST_STREAM + index, offset: 0, row: row * many_rows, col: col * many_cols };
        Value { at, dtype: access.dtype }
    }

    fn constant(&mut self, number: crate::ir::Scalar) -> Value {
        let (dtype, mut word) = (number.kind.stored(), [0u64]);
        with_element!(dtype, T => bytemuck::cast_slice_mut::<u64, T>(&mut word)[0] = T::from_scalar(number));
        let offset = size_of_val(&self.script.constants[..]);
        self.script.constants.extend(word);
        Value { at: Strided { base: CONSTANTS, offset, row: 0, col: 0 }, dtype }
    }

    fn register(&mut self, dtype: DType, [by_row, by_col]: Varies) -> Value {
        let [rows, cols] = self.tiling.tile;
        let (rows, cols) = (if by_row { rows } else { 1 }, if by_col { cols } else { 1 });
        // Long rows each start on a cache line. Short ones lie end to end, so that they can be run as one.
        let cols = if cols >= LONG_ROW { cols.next_multiple_of(16) } else { cols };
        self.registers.push((rows * cols * dtype.bytes()).next_multiple_of(LINE));
        let (row, col) = (if by_row { cols as isize } else { 0 }, isize::from(by_col));
        Value { at: Strided { base: SCRATCH, offset: self.registers.len() - 1, row, col }, dtype }
    }

    fn copied(&mut self, value: Value, varies: Varies) -> Value {
        let to = self.register(value.dtype, varies);
        self.push_map(Action::Copy, to, &[value], varies);
        to
    }

    /// The value with neighbouring columns next to each other.
    fn contiguous(&mut self, value: Value) -> Value {
        if matches!(value.at.col, 0 | 1) { value } else { self.copied(value, value.varies()) }
    }

    /// Computes `action`, into `place` if it can go straight there.
    fn emit(&mut self, action: Action, args: &[Value], place: Option<Value>) -> Value {
        if matches!(action, Action::Across(_) | Action::Dot) {
            return self.across(action, args, place);
        }
        let varies = [0, 1].map(|side| args.iter().any(|arg| arg.varies()[side]));
        let dtype = if let Action::Apply(Func::Cast(kind)) = action { kind.stored() } else { args[0].dtype };
        // A value with one number for each row is computed as a single row.
        let inner = |value: &Value| if varies[1] { value.at.col } else { value.at.row };
        let fits = |value: &Value| matches!(inner(value), 0 | 1) || action.takes_any_strides(args[0].dtype);
        let args: SmallVec<Value, 4> =
            args.iter().map(|arg| if fits(arg) { *arg } else { self.copied(*arg, arg.varies()) }).collect();
        let place = place.filter(|place| place.varies() == varies && fits(place));
        let to = place.unwrap_or_else(|| self.register(dtype, varies));
        self.push_map(action, to, &args, varies);
        to
    }

    fn across(&mut self, action: Action, args: &[Value], place: Option<Value>) -> Value {
        let (by_row, many_cols) = (args.iter().any(|arg| arg.varies()[0]), self.everywhere()[1]);
        // With one column the inner loop still loads a vector, which it may not do from a constant.
        let spread = |arg: &Value| {
            if arg.at.col == 1 { *arg } else { self.copied(*arg, [arg.varies()[0], many_cols]) }
        };
        let args: SmallVec<Value, 2> = args.iter().map(spread).collect();
        let place = place.filter(|place| place.varies() == [by_row, false]);
        let to = place.unwrap_or_else(|| self.register(args[0].dtype, [by_row, false]));
        self.push(action, to, &args, [if by_row { Extent::Rows } else { Extent::One }, Extent::Cols]);
        to
    }

    fn down(&mut self, how: Fold, value: Value, place: Option<Value>) -> Value {
        let by_col = value.varies()[1];
        let is_ready = if by_col { value.at.col == 1 } else { value.at.row == 1 };
        let mut value = if is_ready { value } else { self.copied(value, [true, by_col]) };
        let place = place.filter(|place| place.at.row == 0 && place.at.col == isize::from(by_col));
        let to = place.unwrap_or_else(|| self.register(value.dtype, [false, by_col]));
        if by_col {
            self.push(Action::Down(how), to, &[value], [Extent::Rows, Extent::Cols]);
        } else {
            (value.at.row, value.at.col) = (0, 1);
            self.push(Action::Across(how), to, &[value], [Extent::One, Extent::Rows]);
        }
        to
    }

    /// The first factor changes from column to column.
    fn dot_down(&mut self, factors: [Value; 2], place: Option<Value>) -> Value {
        let factors = factors.map(|factor| self.contiguous(factor));
        let to = place
            .filter(|place| place.at.col == 1)
            .unwrap_or_else(|| self.register(factors[0].dtype, [false, true]));
        self.push(Action::DotDown, to, &factors, [Extent::Rows, Extent::Cols]);
        to
    }

    /// Writes one value, or the product of two.
    fn write(&mut self, write: &Write, factors: &[Value], to: Value) {
        let mut value = factors[0];
        let accumulates = match write.mode {
            Mode::Store => None,
            Mode::Fold(how) if self.tiling.visits(&write.to) > 1 => Some(how),
            Mode::Fold(_) => None,
            Mode::AddInto => Some(Fold::Sum),
        };
        if write.mode != Mode::Store {
            let how = if let Mode::Fold(how) = write.mode { how } else { Fold::Sum };
            let [folds_rows, folds_cols] = [0, 1].map(|side| self.everywhere()[side] && !to.varies()[side]);
            let place = (accumulates.is_none() && to.dtype == value.dtype).then_some(to);
            if let (&[a, b], true) = (factors, to.varies()[1]) {
                value = self.dot_down(if a.varies()[1] { [a, b] } else { [b, a] }, place);
            } else {
                if folds_cols || factors.len() > 1 {
                    let action = if factors.len() > 1 { Action::Dot } else { Action::Across(how) };
                    value = self.across(action, factors, place.filter(|_| !folds_rows));
                }
                if folds_rows {
                    value = self.down(how, value, place);
                }
            }
        }
        if value.dtype != to.dtype {
            value = self.emit(Action::Apply(Func::Cast(to.dtype.into())), &[value], None);
        }
        if value.at != to.at {
            self.push_map(accumulates.map_or(Action::Copy, Action::Accumulate), to, &[value], to.varies());
        }
    }

    /// An instruction that pairs elements, run as one long row where it can be.
    fn push_map(&mut self, action: Action, to: Value, args: &[Value], varies: Varies) {
        let mut values: SmallVec<Value, 5> = [to].iter().chain(args).copied().collect();
        let cols = self.tiling.tile[1] as isize;
        let is_one_run =
            !self.tiling.cuts_columns() && values.iter().all(|value| value.at.row == value.at.col * cols);
        let extent = match varies {
            [true, true] if is_one_run => [Extent::One, Extent::All],
            [true, true] => [Extent::Rows, Extent::Cols],
            [false, true] => [Extent::One, Extent::Cols],
            [true, false] => {
                values.iter_mut().for_each(|value| value.at.col = value.at.row);
                [Extent::One, Extent::Rows]
            }
            [false, false] => {
                values[0].at.col = 1;
                [Extent::One, Extent::One]
            }
        };
        self.push(action, values[0], &values[1..], extent);
    }

    fn push(&mut self, action: Action, to: Value, args: &[Value], extent: [Extent; 2]) {
        let mut operands = Operands::default();
        operands.all.iter_mut().zip([to].iter().chain(args)).for_each(|(operand, value)| *operand = value.at);
        let (dtype, inner) = (args[0].dtype, action.inner_loop(args[0].dtype));
        if let Action::Apply(func) = &action {
            operands.func = Some(func.clone());
        }
        self.script.instructions.push(Instruction {
            inner,
            extent,
            operands,
            ahead: (0, 0..0),
            action,
            dtype,
        });
    }

    fn finish(self, streams: usize) -> Script {
        let Builder { mut script, registers, tiling } = self;
        if tiling.tile[1] >= LONG_ROW && !tiling.cuts_columns() {
            script.instructions = script.instructions.into_iter().coalesce(both_extremes).collect();
        }
        script.times = vec![[usize::MAX, 0]; streams];
        for (time, instruction) in script.instructions.iter().enumerate() {
            for stream in instruction.operands.all.iter().filter_map(|at| at.base.checked_sub(FIRST_STREAM)) {
                script.times[stream] = [script.times[stream][0].min(time), time];
            }
        }
        script.instructions = chained(script.instructions, tiling.tile, script.bypasses_caches);
        script.scratch_bytes = assign_registers(&mut script.instructions, &registers);
        script
    }
}
