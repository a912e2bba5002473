//! Runs a routine. A small one takes tens of nanoseconds, so every instruction counts.

use smallvec::SmallVec;

use super::in_place::predecessors;
use super::{Call, Datum, InputSlot, ResultSlot, Routine};
use crate::cpu::memory::Scratch;
use crate::cpu::sweep::{CONSTANTS, FIRST_STREAM, SCRATCH};
use crate::cpu::{Buffer, Element, Pointers, with_element};
use crate::error::Result;

/// A routine in its workspace.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    routine: &'a Routine,
    start: *mut u8,
}

/// The results of a routine that has run.
pub(crate) struct Finished<'a> {
    frame: Frame<'a>,
    /// One of a single element has none, and lies in the workspace.
    buffers: &'a mut [Option<Buffer>],
}

impl Routine {
    /// Runs the kernels, and lends `read` the results. Up to `N` of them take no list on the heap.
    /// An input that `is_spent` is never read again by its caller, so a result may overwrite it.
    #[inline(always)]
    pub fn run<'a, const N: usize, R>(
        &self,
        input: impl Fn(usize) -> Datum<&'a Buffer>,
        is_spent: &[bool],
        read: impl FnOnce(&mut Finished<'_>) -> Result<R>,
    ) -> Result<R> {
        let (workspace, mut buffers) = (Scratch::new(self.workspace_bytes)?, SmallVec::<_, N>::new());
        // SAFETY: the workspace outlives the frame, the routine names only its own slots, and each gets its memory.
        let frame = unsafe {
            let frame = Frame::new(self, workspace.start());
            for expected in &self.inputs {
                frame.admit(expected, input(expected.slot));
            }
            for &ResultSlot { slot, dtype, len } in &self.results {
                let buffer = if len == 1 {
                    None
                } else if !is_spent.is_empty()
                    && let Some(room) = self.room_for(buffers.len(), &input, is_spent)
                {
                    Some(room)
                } else {
                    Some(Buffer::new(dtype, len)?)
                };
                buffer.iter().for_each(|buffer| frame.point(slot, buffer.start()));
                buffers.push(buffer);
            }
            frame.run()?;
            frame
        };
        read(&mut Finished { frame, buffers: &mut buffers })
    }

    /// The buffer of a spent input, if it has no other owner and result number `index` can take its place.
    fn room_for<'a>(
        &self,
        index: usize,
        input: &dyn Fn(usize) -> Datum<&'a Buffer>,
        is_spent: &[bool],
    ) -> Option<Buffer> {
        let slot = self.predecessors.get_or_init(|| predecessors(self))[index]?;
        let Datum::Buffer(buffer, 0) = input(slot) else { return None };
        let fits = buffer.len() == self.results[index].len && buffer.is_alone();
        (fits && is_spent.get(slot) == Some(&true)).then(|| buffer.clone())
    }
}

impl Finished<'_> {
    /// One of the results. If this `is_last`, it may not be asked for again.
    #[inline(always)]
    pub fn result(&mut self, index: usize, is_last: bool) -> Datum<Buffer> {
        let ResultSlot { slot, dtype, len } = self.frame.routine.results[index];
        if len == 1 {
            // SAFETY: its slot is in the workspace, and holds one number of its type.
            let number =
                unsafe { with_element!(dtype, T => self.frame.slot(slot).cast::<T>().read().to_scalar()) };
            return Datum::Number(number);
        }
        let buffer = if is_last { self.buffers[index].take() } else { self.buffers[index].clone() };
        Datum::Buffer(buffer.expect("a result is taken at its last use"), 0)
    }
}

impl<'a> Frame<'a> {
    /// Sets every pointer but those of the inputs and the results.
    ///
    /// # Safety
    /// The routine's `workspace_bytes` must lie at `start`, on a cache line, for as long as the frame is used.
    #[inline(always)]
    pub unsafe fn new(routine: &'a Routine, start: *mut u8) -> Frame<'a> {
        let frame = Frame { routine, start };
        // SAFETY: the workspace begins with the table, which has a place for each slot.
        unsafe {
            frame.table().add(CONSTANTS).write(routine.constants.as_ptr().cast_mut().cast());
            frame.table().add(SCRATCH).write(start.wrapping_add(routine.scratch_at));
            for &(slot, offset) in &routine.placed {
                frame.point(slot, start.wrapping_add(offset));
            }
        }
        frame
    }

    #[inline(always)]
    fn table(self) -> *mut *mut u8 {
        self.start.cast()
    }

    /// # Safety
    /// `slot` must be one of the routine's.
    #[inline(always)]
    pub unsafe fn point(self, slot: usize, at: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.table().add(FIRST_STREAM + slot).write(at) }
    }

    /// # Safety
    /// `slot` must have been pointed somewhere.
    #[inline(always)]
    pub unsafe fn slot(self, slot: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { *self.table().add(FIRST_STREAM + slot) }
    }

    /// Checks an input against all that is read of it, and points its slot at its first element.
    ///
    /// # Safety
    /// It must be one of the routine's inputs.
    #[inline(always)]
    unsafe fn admit(
        self,
        &InputSlot { slot, dtype, reach: (first, last), line }: &InputSlot,
        input: Datum<&Buffer>,
    ) {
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
                let line = self.start.wrapping_add(line);
                // SAFETY: the workspace has a line for each input of which one element is read.
                with_element!(dtype, T => unsafe { *line.cast::<T>() = T::from_scalar(number) });
                line
            }
        };
        // SAFETY: the caller's promise.
        unsafe { self.point(slot, start) };
    }

    /// # Safety
    /// Each input and each result must point at memory that holds it, and one more vector.
    #[inline(always)]
    pub unsafe fn run(self) -> Result<()> {
        for call in &self.routine.calls {
            // SAFETY: every access was verified against its slot, and every slot is followed by a spare line.
            unsafe {
                match call {
                    Call::Inner(call) => call.run(self.table())?,
                    Call::Kernel(index) => self.kernel(*index)?,
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for `run`.
    #[inline(never)]
    unsafe fn kernel(self, index: usize) -> Result<()> {
        let Routine { kernels, slots, scratch_at, .. } = self.routine;
        // SAFETY: the caller's promise, and nothing writes to the table while a kernel runs.
        unsafe {
            let pointers = std::slice::from_raw_parts(self.table().add(FIRST_STREAM), slots.count());
            kernels[index].run(Pointers(pointers), self.start.wrapping_add(*scratch_at))
        }
    }
}
