//! A list of kernels with their memory planned: the safe way in to everything else here.
//!
//! Building a routine checks each access against its slot, and running one checks the inputs,
//! so the kernels need no bounds checks of their own.

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::index::Indexer;
use super::memory::{LINE, with_scratch};
use super::product::{self, Product};
use super::sweep::{self, Sweep};
use super::task::{Access, LineTask, Task};
use super::{Buffer, Element, Pointers, Slots, lines, random, with_element};
use crate::error::Result;
use crate::op::{DType, Draw, Scalar};

/// What a routine reads or gives: one number, or a buffer with the offset of a tensor's first element.
pub(crate) enum Datum<B> {
    Number(Scalar),
    Buffer(B, usize),
}

impl Datum<Buffer> {
    #[inline]
    pub fn borrowed(&self) -> Datum<&Buffer> {
        match self {
            Datum::Number(number) => Datum::Number(*number),
            Datum::Buffer(buffer, offset) => Datum::Buffer(buffer, *offset),
        }
    }
}

/// The inputs that count a routine's turns.
pub(crate) type Clocks = [Scalar; 2];

/// How to run a routine again on its own results, as training does.
pub(crate) struct Feedback<'a> {
    /// For each of the first inputs, the result that takes its place. The clocks are the inputs after these.
    pub carried: &'a [usize],
    /// Sees each turn's results, and gives the clocks if there is to be another.
    pub again: &'a mut dyn FnMut(&[Datum<Buffer>]) -> Option<Clocks>,
}

enum Kernel {
    Sweep(Sweep),
    Product(Box<Product>),
    Lines(LineTask),
    Take(Indexer),
    Put(Indexer),
    Draw(std::sync::Arc<Draw>, [Access; 2], Access),
}

/// Where a slot lives.
#[derive(Clone, Copy)]
enum Home {
    /// An input, of which the routine reads from the first to the last element named.
    Input {
        reach: Option<(isize, isize)>,
    },
    /// So many bytes into the workspace.
    Workspace(usize),
    Result,
}

pub(crate) struct Routine {
    kernels: Vec<Kernel>,
    slots: Slots,
    homes: Vec<Home>,
    inputs: usize,
    /// Each result's slot. One of a single element is computed in the workspace, and given as a number.
    results: Vec<usize>,
    /// The workspace holds a line for each input that comes as a number, then slots, then the kernels' scratch.
    scratch_at: usize,
    workspace_bytes: usize,
}

impl Routine {
    /// The first `inputs` slots are inputs. `results` are others, each named once.
    pub fn new(tasks: Vec<Task>, mut slots: Slots, inputs: usize, results: Vec<usize>) -> Routine {
        let mut reaches = vec![None; inputs];
        let mut kernels = Vec::with_capacity(tasks.len());
        for task in tasks {
            if check(&task, &slots, &mut reaches) {
                push_kernels(task, &mut slots, &mut kernels);
            }
        }
        let mut homes: Vec<_> = reaches.into_iter().map(|reach| Home::Input { reach }).collect();
        homes.resize(slots.0.len(), Home::Workspace(0));
        results.iter().filter(|&&slot| slots.len(slot) != 1).for_each(|&slot| homes[slot] = Home::Result);
        let scratch_at = share_workspace(&kernels, &slots, &results, &mut homes, inputs * LINE);
        let workspace_bytes =
            scratch_at.saturating_add(kernels.iter().map(Kernel::scratch_bytes).max().unwrap_or(0));
        Routine { kernels, slots, homes, inputs, results, scratch_at, workspace_bytes }
    }

    /// Roughly the memory that keeping this routine costs.
    pub fn bytes(&self) -> usize {
        let tables = |kernel: &Kernel| match kernel {
            Kernel::Product(product) => product.table_bytes(),
            Kernel::Take(indexer) | Kernel::Put(indexer) => indexer.table_bytes(),
            _ => 0,
        };
        self.kernels.iter().map(|kernel| 2048 + tables(kernel)).sum()
    }

    /// The memory that holds what kernels hand to each other, if all of it were alive at once.
    pub fn temporary_bytes(&self) -> usize {
        let mut used: Vec<usize> = self.kernels.iter().flat_map(Kernel::slots).collect();
        used.sort_unstable();
        used.dedup();
        used.retain(|slot| *slot >= self.inputs && !self.results.contains(slot));
        used.iter().map(|&slot| self.slots.len(slot) * self.slots.0[slot].0.bytes()).sum()
    }

    /// Runs the kernels, and pushes the results on `results`. With `feedback`, it may run them many times.
    #[inline]
    pub fn run<'a, const N: usize>(
        &self,
        inputs: impl ExactSizeIterator<Item = Datum<&'a Buffer>>,
        results: &mut SmallVec<[Datum<Buffer>; N]>,
        feedback: Option<Feedback<'_>>,
    ) -> Result<()> {
        assert!(
            inputs.len() == self.inputs && results.is_empty(),
            "a routine gets the inputs that it was built for"
        );
        with_scratch(self.workspace_bytes, |workspace| {
            let mut pointers: SmallVec<[*mut u8; 64]> = SmallVec::new();
            pointers.reserve(self.homes.len());
            for (slot, input) in inputs.enumerate() {
                pointers.push(self.admit(slot, input, workspace));
            }
            pointers.extend(self.homes[self.inputs..].iter().map(|home| match home {
                Home::Workspace(offset) => workspace.wrapping_add(*offset),
                _ => workspace,
            }));
            for &slot in &self.results {
                let (dtype, len) = self.slots.0[slot];
                results.push(if len == 1 {
                    Datum::Number(Scalar::of(dtype, 0.0))
                } else {
                    let buffer = Buffer::new(dtype, len)?;
                    pointers[slot] = buffer.start();
                    Datum::Buffer(buffer, 0)
                });
            }
            // SAFETY: every access was checked against its slot, and every slot is followed by a spare line.
            unsafe {
                self.turn(&pointers, workspace, results)?;
                feedback.map_or(Ok(()), |feedback| self.repeat(feedback, &mut pointers, workspace, results))
            }
        })
        .flatten()
    }

    /// # Safety
    /// `pointers` must lead to admitted inputs, to the workspace as it was planned, and to `results`.
    #[inline]
    unsafe fn turn(
        &self,
        pointers: &[*mut u8],
        workspace: *mut u8,
        results: &mut [Datum<Buffer>],
    ) -> Result<()> {
        for kernel in &self.kernels {
            // SAFETY: the caller's promise.
            unsafe { kernel.run(Pointers(pointers), workspace.wrapping_add(self.scratch_at))? };
        }
        for (result, &slot) in results.iter_mut().zip(&self.results) {
            if let Datum::Number(number) = result {
                // SAFETY: the slot holds one number of its type.
                *number = with_element!(self.slots.0[slot].0, T => unsafe { *pointers[slot].cast::<T>() }.to_scalar());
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
        pointers: &mut [*mut u8],
        workspace: *mut u8,
        results: &mut [Datum<Buffer>],
    ) -> Result<()> {
        let Some(mut clocks) = again(results) else { return Ok(()) };
        assert!(carried.iter().all_unique(), "each result feeds at most one input");
        let spare = |(input, &result): (usize, &usize)| match &results[result] {
            Datum::Buffer(buffer, _) if !self.may_overwrite(input, self.results[result]) => {
                Buffer::new(buffer.dtype(), buffer.len()).map(Some)
            }
            _ => Ok(None),
        };
        let mut spares = carried.iter().enumerate().map(spare).collect::<Result<Vec<_>>>()?;
        loop {
            for (input, (&result, spare)) in carried.iter().zip(&mut spares).enumerate() {
                pointers[input] = self.admit(input, results[result].borrowed(), workspace);
                if let (Datum::Buffer(buffer, _), Some(spare)) = (&mut results[result], spare) {
                    std::mem::swap(buffer, spare);
                    pointers[self.results[result]] = buffer.start();
                }
            }
            for (input, clock) in (carried.len()..self.inputs).zip(clocks) {
                pointers[input] = self.admit(input, Datum::Number(clock), workspace);
            }
            // SAFETY: the caller's promise; and a result shares an input's memory only where that is harmless.
            unsafe { self.turn(pointers, workspace, results)? };
            let Some(next) = again(results) else { return Ok(()) };
            clocks = next;
        }
    }

    /// Whether each element of slot `read` is read for the last time before that of `written` is written.
    fn may_overwrite(&self, read: usize, written: usize) -> bool {
        let last_read = self.kernels.iter().rposition(|kernel| kernel.slots().contains(&read));
        let first_write = self.kernels.iter().position(|kernel| kernel.slots().contains(&written));
        match last_read.zip(first_write) {
            Some((time, same)) if time == same => {
                matches!(&self.kernels[time], Kernel::Sweep(sweep) if sweep.may_overwrite(read, written))
            }
            _ => last_read < first_write,
        }
    }

    /// Checks an input against all that is read of it, and gives its first element.
    #[inline]
    fn admit(&self, slot: usize, input: Datum<&Buffer>, workspace: *mut u8) -> *mut u8 {
        let (Home::Input { reach: Some((first, last)) }, (dtype, _)) = (self.homes[slot], self.slots.0[slot])
        else {
            return workspace;
        };
        match input {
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
                let line = workspace.wrapping_add(slot * LINE);
                // SAFETY: the workspace begins with a line for each input.
                with_element!(dtype, T => unsafe { *line.cast::<T>() = T::from_scalar(number) });
                line
            }
        }
    }
}

/// Asserts that `task` stays within its slots, notes what it reads of inputs, and says whether it has work to do.
fn check(task: &Task, slots: &Slots, inputs: &mut [Option<(isize, isize)>]) -> bool {
    let footprint = task.footprint();
    if footprint.iter().any(|(_, space)| space.contains(&0)) {
        return false;
    }
    for (access, space) in footprint {
        let (first, last) = access.reach(&space);
        assert_eq!(access.dtype, slots.0[access.slot].0, "a slot is accessed in its own type");
        match inputs.get_mut(access.slot) {
            Some(reach) => *reach = Some(reach.map_or((first, last), |(a, b)| (a.min(first), b.max(last)))),
            None => assert!(
                first >= 0 && last < slots.len(access.slot) as isize,
                "an access stays within its slot"
            ),
        }
    }
    let reads = task.reads();
    let is_private = |to: &&Access| to.slot >= inputs.len() && reads.iter().all(|from| from.slot != to.slot);
    assert!(task.writes().iter().all(is_private), "a task writes to no input, and to nothing that it reads");
    true
}

fn push_kernels(task: Task, slots: &mut Slots, kernels: &mut Vec<Kernel>) {
    match task {
        Task::Sweep(task) => kernels.extend(sweep::plan(task, slots).into_iter().map(Kernel::Sweep)),
        Task::Product(task) => {
            let (product, finish) = product::plan(&task, slots);
            kernels.push(Kernel::Product(Box::new(product)));
            kernels.extend(finish.into_iter().map(Kernel::Sweep));
        }
        Task::Lines(task) => kernels.push(Kernel::Lines(task)),
        Task::Take(task) => kernels.push(Kernel::Take(Indexer::new(task))),
        Task::Put(task) => kernels.push(Kernel::Put(Indexer::new(task))),
        Task::Draw { draw, key, to } => kernels.push(Kernel::Draw(draw, key, to)),
    }
}

/// Places the slots that live in the workspace, from `start` on, and gives their end.
/// A slot takes over the memory of one that is no longer needed.
fn share_workspace(
    kernels: &[Kernel],
    slots: &Slots,
    results: &[usize],
    homes: &mut [Home],
    start: usize,
) -> usize {
    let mut last_use = vec![0; homes.len()];
    for (time, kernel) in kernels.iter().enumerate() {
        kernel.slots().into_iter().for_each(|slot| last_use[slot] = time);
    }
    results.iter().for_each(|&slot| last_use[slot] = usize::MAX);
    let (mut end, mut places) = (start.saturating_add(LINE), vec![None; homes.len()]);
    // The offset and size of each free stretch, the most recently used last.
    let mut free: Vec<(usize, usize)> = Vec::new();
    for (time, kernel) in kernels.iter().enumerate() {
        let mut used = kernel.slots();
        used.retain(|slot| matches!(homes[*slot], Home::Workspace(_)));
        for &slot in &used {
            let (dtype, len) = slots.0[slot];
            let bytes = len.saturating_mul(dtype.bytes()).min(usize::MAX / 2).next_multiple_of(LINE) + LINE;
            let (offset, size) = *places[slot].get_or_insert_with(|| {
                let fit =
                    free.iter().rposition(|&(_, size)| (bytes..=bytes.saturating_mul(4)).contains(&size));
                fit.map(|index| free.remove(index)).unwrap_or_else(|| {
                    let place = (end, bytes);
                    end = end.saturating_add(bytes);
                    place
                })
            });
            // Two threads start from opposite ends, so in the middle of a stretch each meets memory that it has cached.
            homes[slot] = Home::Workspace(offset.saturating_add((size - bytes) / 2 / LINE * LINE));
        }
        free.extend(
            used.iter().filter(|&&slot| last_use[slot] == time).filter_map(|&slot| places[slot].take()),
        );
    }
    end
}

impl Kernel {
    fn slots(&self) -> SmallVec<[usize; 8]> {
        match self {
            Kernel::Sweep(sweep) => sweep.slots().collect(),
            Kernel::Product(product) => product.slots().collect(),
            Kernel::Lines(task) => smallvec![task.from.slot, task.to.slot],
            Kernel::Take(indexer) | Kernel::Put(indexer) => {
                let task = indexer.task();
                smallvec![task.table.slot, task.positions.0.slot, task.selection.slot]
            }
            Kernel::Draw(_, key, to) => smallvec![key[0].slot, key[1].slot, to.slot],
        }
    }

    fn scratch_bytes(&self) -> usize {
        match self {
            Kernel::Sweep(sweep) => sweep.scratch_bytes(),
            Kernel::Product(product) => product.scratch_bytes(),
            _ => 0,
        }
    }

    /// # Safety
    /// Each slot must hold all that the kernel accesses, and one more vector; `scratch`, its `scratch_bytes`.
    unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Kernel::Sweep(sweep) => return sweep.run(slots, scratch),
                Kernel::Product(product) => return product.run(slots, scratch),
                Kernel::Lines(task) => return lines::run(task, slots),
                Kernel::Take(indexer) => {
                    with_element!(indexer.task().table.dtype, T => indexer.take::<T>(slots))
                }
                Kernel::Put(indexer) => match indexer.task().table.dtype {
                    DType::F32 => indexer.put::<f32>(slots),
                    DType::F64 => indexer.put::<f64>(slots),
                    DType::I64 => unreachable!("only gradients are put, and they are floats"),
                },
                Kernel::Draw(draw, key, to) => random::run(draw, key, to, slots),
            }
        }
        Ok(())
    }
}
