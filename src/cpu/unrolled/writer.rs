//! Writes out a loop and the sweeps of its body, number by number.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Address, Program, Register, Start, Step};
use crate::ir::task::{Access, LoopTask, Mode, SweepTask, Task, Term, Work};
use crate::ir::{Fold, Func};
use crate::shape::{Shape, offsets};

/// Where the numbers of a slot are.
#[derive(Clone)]
enum Place {
    /// From this address on. Those that are fixed are loaded once, before all else.
    Memory { start: Address, is_fixed: bool },
    /// By their offsets.
    Registers(FxHashMap<isize, Register>),
}

type Places = FxHashMap<usize, Place>;

#[derive(Default)]
struct Writer {
    registers: Vec<Start>,
    /// Those of the innermost loop that is being written.
    steps: Vec<Step>,
    fixed: FxHashMap<Address, Register>,
    scratch_bytes: usize,
}

pub(super) fn written_out(task: &LoopTask) -> Program {
    let (mut writer, mut places) = (Writer::default(), Places::default());
    for (list, is_fixed) in [(&task.args, true), (&task.results, false)] {
        for (Access { slot, .. }, _) in list {
            places.entry(*slot).or_insert_with(|| Place::Memory {
                start: (writer.register(Start::Slot(*slot)), 0),
                is_fixed,
            });
        }
    }
    writer.looped(task, &mut places);
    let Writer { registers, steps, fixed, scratch_bytes } = writer;
    let loads = fixed.into_iter().sorted().map(|(from, to)| Step::Load { to, from });
    Program {
        registers,
        steps: loads.chain(steps).collect(),
        scratch_bytes,
        slots: places.into_keys().sorted().collect(),
    }
}

/// The address so many elements of `access` on.
fn moved((base, bytes): Address, access: &Access, by: isize) -> Address {
    (base, bytes + by * access.dtype.bytes() as isize)
}

/// Each number of some row-major tensors.
fn numbers_of(tensors: &[(Access, Shape)]) -> impl Iterator<Item = (usize, &Access, isize)> {
    tensors
        .iter()
        .enumerate()
        .flat_map(|(k, (access, shape))| (0..shape.size() as isize).map(move |offset| (k, access, offset)))
}

impl Writer {
    fn register(&mut self, start: Start) -> Register {
        self.registers.push(start);
        self.registers.len() - 1
    }

    fn copy_of(&mut self, from: Register) -> Register {
        let to = self.register(Start::Unset(Program::dtype(&self.registers, from)));
        self.steps.push(Step::Copy { to, from });
        to
    }

    fn apply(&mut self, func: &Func, args: &[Register]) -> Register {
        let dtype = if let Func::Cast(kind) = func {
            kind.stored()
        } else {
            Program::dtype(&self.registers, args[0])
        };
        let (to, args) = (self.register(Start::Unset(dtype)), [0, 1, 2].map(|k| args[k.min(args.len() - 1)]));
        self.steps.push(Step::Apply { to, func: func.clone(), args });
        to
    }

    fn get(&mut self, place: &Place, access: &Access, offset: isize) -> Register {
        let (from, is_fixed) = match *place {
            Place::Registers(ref registers) => return registers[&(access.offset + offset)],
            Place::Memory { start, is_fixed } => (moved(start, access, access.offset + offset), is_fixed),
        };
        if let Some(&known) = self.fixed.get(&from) {
            return known;
        }
        let to = self.register(Start::Unset(access.dtype));
        match is_fixed {
            true => _ = self.fixed.insert(from, to),
            false => self.steps.push(Step::Load { to, from }),
        }
        to
    }

    fn set(&mut self, places: &mut Places, access: &Access, offset: isize, from: Register) {
        match places.entry(access.slot).or_insert_with(|| Place::Registers(FxHashMap::default())) {
            Place::Registers(registers) => _ = registers.insert(access.offset + offset, from),
            Place::Memory { start, .. } => {
                self.steps.push(Step::Store { to: moved(*start, access, access.offset + offset), from })
            }
        }
    }

    fn looped(&mut self, task: &LoopTask, outer: &mut Places) {
        let (LoopTask { body, states, scanned, turns, stops, args, results }, mut inner) =
            (task, Places::default());
        let mut carried = Vec::new();
        for (input, start, offset) in numbers_of(&args[..*states]) {
            let first = self.get(&outer[&start.slot], start, offset);
            carried.push(self.copy_of(first));
            self.set(
                &mut inner,
                &Access { slot: input, offset: 0, ..start.clone() },
                offset,
                carried[carried.len() - 1],
            );
        }
        let stacks =
            body.results.iter().zip(results).skip(*states).map(|(&slot, (access, _))| (slot, access, true));
        let given = args
            .iter()
            .enumerate()
            .skip(*states)
            .map(|(input, (access, _))| (input, access, input < states + scanned));
        let mut advances = Vec::new();
        for (slot, access, moves) in given.chain(stacks) {
            let place = match outer.get(&access.slot) {
                Some(&Place::Memory { start, .. }) if moves => {
                    let to = self.register(Start::UnsetAddress);
                    self.steps.push(Step::Point { to, at: moved(start, access, access.offset) });
                    advances.push(Step::Point { to, at: moved((to, 0), access, access.strides[0]) });
                    Place::Memory { start: (to, 0), is_fixed: false }
                }
                Some(&Place::Memory { start, is_fixed }) => {
                    Place::Memory { start: moved(start, access, access.offset), is_fixed }
                }
                Some(Place::Registers(registers)) => Place::Registers(
                    registers.iter().map(|(at, &register)| (at - access.offset, register)).collect(),
                ),
                // It is empty.
                None => continue,
            };
            inner.insert(slot, place);
        }

        let before = std::mem::take(&mut self.steps);
        self.work(body, &mut inner);
        let mut next = Vec::new();
        for (state, end, offset) in numbers_of(&results[..*states]) {
            let value = self.get(&inner[&body.results[state]], end, offset);
            // A state that takes another's number must get it before that changes.
            next.push(if carried.contains(&value) { self.copy_of(value) } else { value });
        }
        self.steps
            .extend(carried.iter().zip(next).map(|(&to, from)| Step::Copy { to, from }).chain(advances));
        let body = std::mem::replace(&mut self.steps, before);
        self.steps.push(Step::Loop { turns: *turns, goes_on: stops.then(|| carried[0]), body });
        numbers_of(&results[..*states])
            .zip(carried)
            .for_each(|((_, end, offset), last)| self.set(outer, end, offset, last));
    }

    fn work(&mut self, work: &Work, places: &mut Places) {
        // What an inner loop walks through needs an address.
        for task in &work.tasks {
            let Task::Loop(inner) = task else { continue };
            for (Access { slot, .. }, _) in
                inner.args[inner.states..][..inner.scanned].iter().chain(&inner.results[inner.states..])
            {
                if !matches!(places.get(slot), Some(Place::Memory { .. })) {
                    self.spill(*slot, work, places);
                }
            }
        }
        for task in &work.tasks {
            match task {
                Task::Sweep(sweep) => self.sweep(sweep, places),
                Task::Loop(inner) => self.looped(inner, places),
                _ => unreachable!("`steps_in` has refused it"),
            }
        }
    }

    /// Gives a slot room in scratch memory, with the numbers that it has so far.
    fn spill(&mut self, slot: usize, work: &Work, places: &mut Places) {
        let held =
            if let Some(Place::Registers(held)) = places.remove(&slot) { held } else { FxHashMap::default() };
        let (first, last) =
            held.keys().copied().minmax().into_option().unwrap_or((0, work.slots.len(slot) as isize - 1));
        let access = Access { slot, dtype: work.slots.dtype(slot), offset: 0, strides: [].into() };
        let room = (self.register(Start::Scratch), self.scratch_bytes as isize);
        self.scratch_bytes += ((last - first + 1) as usize * access.dtype.bytes()).next_multiple_of(8);
        places.insert(slot, Place::Memory { start: moved(room, &access, -first), is_fixed: false });
        held.into_iter().for_each(|(offset, register)| self.set(places, &access, offset, register));
    }

    fn sweep(&mut self, SweepTask { space, terms, writes, .. }: &SweepTask, places: &mut Places) {
        // For each term, its register at each position.
        let mut values = Vec::<Vec<Register>>::with_capacity(terms.len());
        for term in terms {
            let own = match term {
                Term::Load(load) => {
                    let mut known = FxHashMap::default();
                    offsets(space, &load.strides)
                        .map(|offset| {
                            *known
                                .entry(offset)
                                .or_insert_with(|| self.get(&places[&load.slot], load, offset))
                        })
                        .collect()
                }
                Term::Number(number) => vec![self.register(Start::Number(*number)); space.size()],
                Term::Apply(func, args) => {
                    // What is the same along a row is computed once.
                    let mut known = FxHashMap::default();
                    let mut at = |position: usize| {
                        let args = args.iter().map(|&arg| values[arg][position]).collect_vec();
                        *known.entry(args).or_insert_with_key(|args| self.apply(func, args))
                    };
                    (0..space.size()).map(&mut at).collect()
                }
                Term::Across(how, arg) => {
                    let rows = values[*arg].chunks(space[space.len() - 1]);
                    rows.flat_map(|row| vec![self.fold(*how, row); row.len()]).collect()
                }
            };
            values.push(own);
        }
        for write in writes {
            let by_place =
                offsets(space, &write.to.strides).zip(values[write.term].iter().copied()).into_group_map();
            for (offset, mut met) in by_place.into_iter().sorted_by_key(|(offset, _)| *offset) {
                let value = match write.mode {
                    Mode::Store => met[0],
                    Mode::Fold(how) => self.fold(how, &met),
                    Mode::AddInto => {
                        met.push(self.get(&places[&write.to.slot], &write.to, offset));
                        self.fold(Fold::Sum, &met)
                    }
                };
                self.set(places, &write.to, offset, value);
            }
        }
    }

    /// In a tree, whose branches the processor can work on side by side.
    fn fold(&mut self, how: Fold, values: &[Register]) -> Register {
        values
            .iter()
            .copied()
            .tree_reduce(|a, b| self.apply(&how.func(), &[a, b]))
            .expect("no sweep is empty")
    }
}
