//! Runs a loop, by queueing its body again and again.
//!
//! A wait at each turn, to learn whether the loop stops, would cost more than the turn. So many turns are made on
//! trust. If they went too far, the right number are made again from the state before them, which nothing has changed.

use super::device::{Check, Device};
use super::kernels::Kernels;
use super::routine::{Operand, Routine};
use crate::error::Result;
use crate::ir::task::{Access, LoopTask};

/// The most turns that are made on trust.
const MOST_TRUSTED: usize = 256;

pub(super) struct Turns {
    pub body: Routine,
    states: usize,
    scanned: usize,
    turns: usize,
    stops: bool,
    args: Vec<Access>,
    results: Vec<Access>,
}

impl Turns {
    /// The loop, and how many of the `kernels` come before it. The last states cannot be left in a slot that is `lent`.
    pub fn new(
        task: LoopTask,
        lent: &[usize],
        kernels: &mut Kernels<'_>,
        device: &Device,
    ) -> Result<(usize, Turns)> {
        let LoopTask { body, states, scanned, turns, stops, mut args, mut results } = task;
        for (start, shape) in &mut args[..states] {
            if kernels.is_number(start.slot) {
                let stored = kernels.row_major(start.dtype, shape);
                kernels.copy(shape, &std::mem::replace(start, stored.clone()), &stored)?;
            }
        }
        let place = kernels.list.len();
        for (end, shape) in results[..states].iter_mut().filter(|(end, _)| lent.contains(&end.slot)) {
            let own = kernels.row_major(end.dtype, shape);
            kernels.copy(shape, &own, &std::mem::replace(end, own.clone()))?;
        }
        let is_number: Vec<bool> = args.iter().map(|(arg, _)| kernels.is_number(arg.slot)).collect();
        let stacked = body.results[states..].to_vec();
        let body = Routine::of_verified(body, &is_number, &stacked, device)?;
        let [args, results] =
            [args, results].map(|list| list.into_iter().map(|(access, _)| access).collect());
        Ok((place, Turns { body, states, scanned, turns, stops, args, results }))
    }

    pub fn may_wait(&self) -> bool {
        self.stops || self.body.may_wait()
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.args.iter().chain(&self.results).map(|access| access.slot)
    }

    pub fn run(
        &self,
        outer: &Routine,
        device: &Device,
        frame: &mut [Option<Operand>],
        check: &mut Check,
    ) -> Result<()> {
        let mut operand = |access: &Access| Ok(moved(outer.room(device, frame, access.slot)?, access.offset));
        let args = self.args.iter().map(&mut operand).collect::<Result<Vec<_>>>()?;
        let stacks = self.results[self.states..].iter().map(&mut operand).collect::<Result<Vec<_>>>()?;
        let run = Run { looped: self, device, args: &args, stacks: &stacks };
        let start = args[..self.states].to_vec();
        let last = if self.stops {
            run.until_it_stops(start, check)?
        } else {
            run.turns(0..self.turns, start, check, |_| {})?
        };
        self.results.iter().zip(last).for_each(|(end, state)| frame[end.slot] = Some(state));
        Ok(())
    }
}

fn moved(operand: &Operand, by: isize) -> Operand {
    match operand {
        Operand::Number(number) => Operand::Number(*number),
        Operand::Stored(memory, start) => Operand::Stored(memory.clone(), start.wrapping_add_signed(by)),
    }
}

struct Run<'a> {
    looped: &'a Turns,
    device: &'a Device,
    args: &'a [Operand],
    stacks: &'a [Operand],
}

impl Run<'_> {
    /// The states after these turns. `seen` is shown those that each turn gives.
    fn turns(
        &self,
        turns: std::ops::Range<usize>,
        mut states: Vec<Operand>,
        check: &mut Check,
        mut seen: impl FnMut(&[Operand]),
    ) -> Result<Vec<Operand>> {
        let Turns { body, states: count, scanned, args, results, .. } = self.looped;
        for turn in turns {
            let at_turn =
                |operand: &Operand, access: &Access| moved(operand, turn as isize * access.strides[0]);
            let elements = (*count..count + scanned).map(|k| at_turn(&self.args[k], &args[k]));
            let fixed = self.args[count + scanned..].iter().cloned();
            let mut frame = body.frame(states.into_iter().chain(elements).chain(fixed));
            for (k, stack) in (*count..).zip(self.stacks) {
                frame[body.results[k]] = Some(at_turn(stack, &results[k]));
            }
            body.run_in(self.device, &mut frame, check)?;
            let next =
                body.results[..*count].iter().map(|&slot| body.room(self.device, &mut frame, slot).cloned());
            states = next.collect::<Result<_>>()?;
            seen(&states);
        }
        Ok(states)
    }

    fn until_it_stops(&self, mut states: Vec<Operand>, check: &mut Check) -> Result<Vec<Operand>> {
        let most = self.looped.turns;
        // After a turn too many, an inner loop might never end.
        if self.looped.body.may_wait() {
            for turn in 0..most {
                if self.first_zero(&states[..1], check)?.is_some() {
                    break;
                }
                states = self.turns(turn..turn + 1, states, check, |_| {})?;
            }
            return Ok(states);
        }
        // A loop with few turns is expected to make them all.
        let (mut done, mut trusted) = (0, if most <= MOST_TRUSTED { most } else { 1 });
        while done < most {
            let (end, mut flags, mut later) =
                (most.min(done + trusted), vec![states[0].clone()], check.clone());
            let next =
                self.turns(done..end, states.clone(), &mut later, |next| flags.push(next[0].clone()))?;
            let stop = self.first_zero(&flags, check)?.map(|turns| done + turns);
            if let Some(stop) = stop.filter(|&stop| stop < end) {
                return self.turns(done..stop, states, check, |_| {});
            }
            (states, *check) = (next, later);
            if stop.is_some() {
                break;
            }
            (done, trusted) = (end, MOST_TRUSTED.min(2 * trusted));
        }
        Ok(states)
    }

    /// It fails with `check`, so that a loop which a fault has misled does not go on for ever.
    fn first_zero(&self, flags: &[Operand], check: &Check) -> Result<Option<usize>> {
        let runs = flags.iter().map(|flag| match flag {
            Operand::Stored(memory, start) => (&**memory, 8 * start..8 * start + 8),
            Operand::Number(_) => unreachable!("a state is stored"),
        });
        let find =
            |bytes: &[u8]| bytes.as_chunks().0.iter().position(|&flag| f64::from_le_bytes(flag) == 0.0);
        self.device.download(&runs.collect::<Vec<_>>(), check, find)
    }
}
