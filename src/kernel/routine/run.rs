//! Runs a routine, once or on its own results. A small one takes tens of nanoseconds, so every instruction counts.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Datum, Input, Outcome, Routine, Step};
use crate::error::Result;
use crate::kernel::memory::Scratch;
use crate::kernel::sweep::{CONSTANTS, FIRST_STREAM, SCRATCH};
use crate::kernel::{Buffer, Element, Pointers, with_element};
use crate::op::Scalar;

/// The inputs that count a routine's turns.
pub(crate) type Clocks = [Scalar; 2];

/// How to run a routine again on its own results, as training does.
pub(crate) struct Feedback<'a> {
    /// For each of the first inputs, the result that takes its place. The clocks are the inputs after these.
    pub carried: &'a [usize],
    /// Sees each turn's results, and gives the clocks if there is to be another.
    pub again: &'a mut dyn FnMut(&[Datum<Buffer>]) -> Option<Clocks>,
}

/// A routine's workspace, while it runs.
struct Run<'a> {
    routine: &'a Routine,
    workspace: Scratch,
}

impl Routine {
    /// Runs the kernels, and pushes the results on `results`. With `feedback`, it may run them many times.
    #[inline(always)]
    pub fn run<'a, const N: usize>(
        &self,
        input: impl Fn(usize) -> Datum<&'a Buffer>,
        results: &mut SmallVec<Datum<Buffer>, N>,
        feedback: Option<Feedback<'_>>,
    ) -> Result<()> {
        assert!(results.is_empty(), "a routine makes its own results");
        let run = Run::start(self, input)?;
        for outcome in &self.results {
            results.push(run.room_for(outcome)?);
        }
        // SAFETY: each result has its room.
        unsafe {
            run.turn(results)?;
            match feedback {
                Some(feedback) => run.repeat(feedback, results),
                None => Ok(()),
            }
        }
    }

    /// `run`, for a routine with one result.
    #[inline(always)]
    pub fn run_for_one<'a>(&self, input: impl Fn(usize) -> Datum<&'a Buffer>) -> Result<Datum<Buffer>> {
        let [outcome] = &self.results[..] else { unreachable!("it has one result") };
        let run = Run::start(self, input)?;
        let room = run.room_for(outcome)?;
        // SAFETY: the result has its room.
        unsafe { run.steps()? };
        Ok(if outcome.len == 1 { Datum::Number(run.number(outcome)) } else { room })
    }
}

impl<'r> Run<'r> {
    /// Sets every pointer but those of the results.
    #[inline(always)]
    fn start<'a>(routine: &'r Routine, input: impl Fn(usize) -> Datum<&'a Buffer>) -> Result<Run<'r>> {
        let run = Run { routine, workspace: Scratch::new(routine.workspace_bytes)? };
        run.set_base(CONSTANTS, routine.constants.as_ptr().cast_mut().cast());
        run.set_base(SCRATCH, run.at(routine.scratch_at));
        for expected in &routine.inputs {
            run.admit(expected, input(expected.slot));
        }
        for &(slot, offset) in &routine.placed {
            run.set_base(FIRST_STREAM + slot, run.at(offset));
        }
        Ok(run)
    }

    #[inline(always)]
    fn at(&self, offset: usize) -> *mut u8 {
        self.workspace.start().wrapping_add(offset)
    }

    #[inline(always)]
    fn bases(&self) -> *mut *mut u8 {
        self.workspace.start().cast()
    }

    #[inline(always)]
    fn set_base(&self, index: usize, pointer: *mut u8) {
        // SAFETY: the workspace begins with the table, and this file names only the routine's own slots.
        unsafe { self.bases().add(index).write(pointer) }
    }

    /// Checks an input against all that is read of it, and points its slot at its first element.
    #[inline(always)]
    fn admit(&self, &Input { slot, dtype, reach: (first, last), line }: &Input, input: Datum<&Buffer>) {
        let start = match input {
            Datum::Buffer(buffer, offset) => {
                let fits = offset as isize + first >= 0 && offset as isize + last < buffer.len() as isize;
                assert!(
                    fits && buffer.dtype() == dtype,
                    "an input has the type and layout that were planned for"
                );
                buffer.start().wrapping_add(offset * dtype.bytes())
            }
            Datum::Number(number) => {
                assert!((first, last) == (0, 0), "a number is read as one element");
                // SAFETY: the workspace has a line for each input of which one element is read.
                with_element!(dtype, T => unsafe { *self.at(line).cast::<T>() = T::from_scalar(number) });
                self.at(line)
            }
        };
        self.set_base(FIRST_STREAM + slot, start);
    }

    /// A buffer that the result's slot now points at, or a number to overwrite.
    #[inline(always)]
    fn room_for(&self, &Outcome { slot, dtype, len }: &Outcome) -> Result<Datum<Buffer>> {
        if len == 1 {
            return Ok(Datum::BLANK);
        }
        let buffer = Buffer::new(dtype, len)?;
        self.set_base(FIRST_STREAM + slot, buffer.start());
        Ok(Datum::Buffer(buffer, 0))
    }

    /// A result of one element.
    #[inline(always)]
    fn number(&self, &Outcome { slot, dtype, .. }: &Outcome) -> Scalar {
        // SAFETY: its slot is in the workspace, and holds one number of its type.
        with_element!(dtype, T => unsafe { *(*self.bases().add(FIRST_STREAM + slot)).cast::<T>() }.to_scalar())
    }

    /// # Safety
    /// Each result's slot must point at its room.
    #[inline(always)]
    unsafe fn steps(&self) -> Result<()> {
        for step in &self.routine.steps {
            // SAFETY: every access was checked against its slot, and every slot is followed by a spare line.
            unsafe {
                match step {
                    Step::Lane(call) => call.run(self.bases())?,
                    Step::Kernel(index) => self.kernel(*index)?,
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for `steps`.
    #[inline(never)]
    unsafe fn kernel(&self, index: usize) -> Result<()> {
        let Routine { kernels, slots, scratch_at, .. } = self.routine;
        // SAFETY: the caller's promise, and nothing writes to the table while a kernel runs.
        unsafe {
            let pointers = std::slice::from_raw_parts(self.bases().add(FIRST_STREAM), slots.count());
            kernels[index].run(Pointers(pointers), self.at(*scratch_at))
        }
    }

    /// # Safety
    /// As for `steps`, and `results` must be that room.
    #[inline(always)]
    unsafe fn turn(&self, results: &mut [Datum<Buffer>]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.steps()? };
        for (result, outcome) in results.iter_mut().zip(&self.routine.results) {
            if let Datum::Number(number) = result {
                *number = self.number(outcome);
            }
        }
        Ok(())
    }

    /// The turns after the first. Nobody else has seen its results, so they can be overwritten.
    ///
    /// # Safety
    /// As for `turn`.
    unsafe fn repeat(
        &self,
        Feedback { carried, again }: Feedback<'_>,
        results: &mut [Datum<Buffer>],
    ) -> Result<()> {
        let Some(mut clocks) = again(results) else { return Ok(()) };
        assert!(carried.iter().all_unique(), "each result feeds at most one input");
        let Routine { inputs, results: outcomes, .. } = self.routine;
        let (state, counters) = inputs.split_at(inputs.partition_point(|input| input.slot < carried.len()));
        let spare = |input: &Input| match outcomes[carried[input.slot]] {
            Outcome { slot, dtype, len } if len != 1 && !self.routine.may_overwrite(input.slot, slot) => {
                Buffer::new(dtype, len).map(Some)
            }
            _ => Ok(None),
        };
        let mut spares = state.iter().map(spare).collect::<Result<Vec<_>>>()?;
        loop {
            for (input, spare) in state.iter().zip(&mut spares) {
                let result = carried[input.slot];
                self.admit(input, results[result].borrowed());
                if let (Datum::Buffer(buffer, _), Some(spare)) = (&mut results[result], spare) {
                    std::mem::swap(buffer, spare);
                    self.set_base(FIRST_STREAM + outcomes[result].slot, buffer.start());
                }
            }
            for input in counters {
                if let Some(clock) = clocks.get(input.slot - carried.len()) {
                    self.admit(input, Datum::Number(*clock));
                }
            }
            // SAFETY: the caller's promise; and a result shares an input's memory only where that is harmless.
            unsafe { self.turn(results)? };
            let Some(next) = again(results) else { return Ok(()) };
            clocks = next;
        }
    }
}
