//! The shaders of one graph, ready to launch.

use std::sync::Arc;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::device::{Check, Device, Launch, Memory, Pipeline};
use super::kernels::{Kernel, Kernels, words_of};
use super::turns::Turns;
use crate::error::Result;
use crate::ir::Scalar;
use crate::ir::task::{Slots, Task, Work};

/// What a slot holds during one run.
#[derive(Clone)]
pub(crate) enum Operand {
    /// It reaches a shader among its words.
    Number(Scalar),
    /// It begins so many elements into its buffer.
    Stored(Arc<Memory>, usize),
}

pub(crate) struct Routine {
    /// Each with the slots that nothing needs after it.
    steps: Vec<(Step, Vec<usize>)>,
    /// For each input, whether anything reads it.
    pub is_read: Vec<bool>,
    pub(super) slots: Slots,
    pub(super) results: Vec<usize>,
}

enum Step {
    Launch(Kernel, Arc<Pipeline>),
    Loop(Turns),
}

impl Routine {
    /// Compiles the shaders. Each input `is_number`, or else is stored on the device.
    pub fn new(work: Work, is_number: &[bool], device: &Device) -> Result<Routine> {
        let is_read = work.verify().iter().map(Option::is_some).collect();
        Ok(Routine { is_read, ..Routine::of_verified(work, is_number, &[], device)? })
    }

    /// The slots that are `lent` are given their memory by the caller.
    pub(super) fn of_verified(
        work: Work,
        is_number: &[bool],
        lent: &[usize],
        device: &Device,
    ) -> Result<Routine> {
        let Work { tasks, mut slots, results, .. } = work;
        let mut kernels =
            Kernels { abilities: device.abilities, is_number, slots: &mut slots, list: Vec::new() };
        // Each with the number of kernels that come before it.
        let mut loops = Vec::new();
        for task in tasks.into_iter().filter(|task| !task.is_idle()) {
            match task {
                Task::Loop(looped) => loops.push(Turns::new(*looped, lent, &mut kernels, device)?),
                task => kernels.add(task)?,
            }
        }
        let compile = |mut kernel: Kernel| {
            let pipeline = device.pipeline(&std::mem::take(&mut kernel.source), &kernel.is_written)?;
            Ok((Step::Launch(kernel, pipeline), Vec::new()))
        };
        let mut steps = kernels.list.into_par_iter().map(compile).collect::<Result<Vec<_>>>()?;
        for (place, turns) in loops.into_iter().rev() {
            steps.insert(place, (Step::Loop(turns), Vec::new()));
        }
        (0..slots.count()).try_for_each(|slot| device.admit(slots.bytes(slot)))?;
        let mut is_needed = vec![false; slots.count()];
        results.iter().for_each(|&slot| is_needed[slot] = true);
        for (step, finished) in steps.iter_mut().rev() {
            let mut finish = |slot: usize| {
                finished.extend((!std::mem::replace(&mut is_needed[slot], true)).then_some(slot))
            };
            match step {
                Step::Launch(kernel, _) => kernel.slots().for_each(&mut finish),
                Step::Loop(turns) => turns.slots().for_each(&mut finish),
            }
        }
        Ok(Routine { steps, is_read: Vec::new(), slots, results })
    }

    /// Roughly the memory that keeping it costs.
    pub fn bytes(&self) -> usize {
        let bytes =
            |(step, _): &(Step, _)| if let Step::Loop(turns) = step { turns.body.bytes() } else { 1024 };
        self.steps.iter().map(bytes).sum()
    }

    /// Whether it holds a loop that must ask the device when to stop.
    pub(super) fn may_wait(&self) -> bool {
        self.steps.iter().any(|(step, _)| matches!(step, Step::Loop(turns) if turns.may_wait()))
    }

    /// Queues its work, and gives its results. `check` is that of the inputs, and becomes that of the results.
    pub fn run(&self, device: &Device, inputs: Vec<Operand>, check: &mut Check) -> Result<Vec<Operand>> {
        let mut frame = self.frame(inputs);
        self.run_in(device, &mut frame, check)?;
        self.results.iter().map(|&slot| self.room(device, &mut frame, slot).cloned()).collect()
    }

    pub(super) fn frame(&self, inputs: impl IntoIterator<Item = Operand>) -> Vec<Option<Operand>> {
        inputs.into_iter().map(Some).chain(std::iter::repeat(None)).take(self.slots.count()).collect()
    }

    /// What a slot holds. It gets its memory when it is first asked for.
    pub(super) fn room<'a>(
        &self,
        device: &Device,
        frame: &'a mut [Option<Operand>],
        slot: usize,
    ) -> Result<&'a Operand> {
        if frame[slot].is_none() {
            frame[slot] = Some(Operand::Stored(device.allocate(self.slots.bytes(slot))?.into(), 0));
        }
        Ok(frame[slot].as_ref().expect("it has just been filled"))
    }

    pub(super) fn run_in(
        &self,
        device: &Device,
        frame: &mut [Option<Operand>],
        check: &mut Check,
    ) -> Result<()> {
        for (step, finished) in &self.steps {
            match step {
                Step::Launch(kernel, pipeline) => {
                    kernel.buffers.iter().try_for_each(|&slot| self.room(device, frame, slot).map(drop))?;
                    launch(kernel, pipeline, device, frame, check)?;
                }
                Step::Loop(turns) => turns.run(self, device, frame, check)?,
            }
            finished.iter().for_each(|&slot| frame[slot] = None);
        }
        Ok(())
    }
}

fn launch(
    kernel: &Kernel,
    pipeline: &Arc<Pipeline>,
    device: &Device,
    frame: &[Option<Operand>],
    check: &mut Check,
) -> Result<()> {
    let memory = |&slot: &usize| match &frame[slot] {
        Some(Operand::Stored(memory, _)) => &**memory,
        _ => unreachable!("a number is not bound"),
    };
    let buffers: SmallVec<_, 8> = kernel.buffers.iter().map(memory).collect();
    device.launch(
        Launch { pipeline, buffers: &buffers, groups: kernel.groups, funcs: &kernel.funcs },
        check,
        |all| {
            let first = all.len();
            all.extend_from_slice(&kernel.words);
            for &(word, slot) in &kernel.blanks {
                let words = &mut all[first + word..];
                match frame[slot].as_ref().expect("it is still needed") {
                    Operand::Stored(_, start) => words[0] = words[0].wrapping_add(*start as u32),
                    Operand::Number(number) => words[..2].copy_from_slice(&words_of(*number)),
                }
            }
        },
    )
}
