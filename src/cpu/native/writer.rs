//! Writes out a loop and the sweeps of its body, number by number.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{BlockArg, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::FunctionBuilder;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::functions::{is_known, type_of};
use crate::ir::task::{Access, LoopTask, Mode, SweepTask, Task, Term, Work};
use crate::ir::{DType, Fold, Func, Scalar};
use crate::shape::offsets;

/// With more numbers in a sweep, vector instructions win.
const WIDEST_SWEEP: usize = 24;
/// More would take longer to compile than most loops to run.
const MOST_STEPS: usize = 4000;
/// The most bytes of an inner loop's stacks, which lie on the thread's own.
const LARGEST_STACK: usize = 4096;

/// How many steps on single numbers some work is, if it can be written out.
pub(super) fn steps_in(work: &Work) -> Option<usize> {
    let of_task = |task: &Task| match task {
        _ if task.is_idle()
            || task.reads().iter().chain(&task.writes()).any(|access| access.dtype.is_half()) =>
        {
            None
        }
        Task::Sweep(sweep) => {
            let types = sweep.types();
            let is_known = |term: &Term| match term {
                Term::Apply(func, args) => is_known(func, types[args[0]]),
                Term::Across(how, arg) => is_known(&how.func(), types[*arg]),
                Term::Load(_) | Term::Number(_) => true,
            };
            let folds_floats =
                sweep.writes.iter().all(|write| write.mode == Mode::Store || types[write.term] != DType::I64);
            let size = sweep.space.size();
            (size <= WIDEST_SWEEP && folds_floats && sweep.terms.iter().all(is_known))
                .then(|| size * sweep.terms.len())
        }
        Task::Loop(inner) => steps_in(&inner.body),
        _ => None,
    };
    let steps = work.tasks.iter().map(of_task).sum::<Option<usize>>()?;
    let are_small = (work.inputs..work.slots.count()).all(|slot| work.slots.bytes(slot) <= LARGEST_STACK);
    let is_written = |slot: &usize| work.slots.len(*slot) > 0;
    (steps <= MOST_STEPS && are_small && work.results.iter().all(is_written)).then_some(steps)
}

/// Where the numbers of a slot are.
#[derive(Clone)]
enum Place {
    /// From this address on.
    Memory(Value),
    /// By their offsets.
    Values(FxHashMap<isize, Value>),
}

pub(super) struct Writer<'a> {
    pub code: FunctionBuilder<'a>,
    pub target: TargetFrontendConfig,
    #[expect(clippy::vec_box, reason = "they must not move")]
    pub called: Vec<Box<Func>>,
}

impl<'a> Writer<'a> {
    pub fn new(code: FunctionBuilder<'a>, target: TargetFrontendConfig) -> Writer<'a> {
        Writer { code, target, called: Vec::new() }
    }

    /// The function's one argument is the table of its slots' addresses.
    pub fn whole(&mut self, task: &LoopTask) {
        let (entry, word) = (self.code.create_block(), self.target.pointer_type());
        self.code.append_block_params_for_function_params(entry);
        self.code.switch_to_block(entry);
        let (table, mut places) = (self.code.block_params(entry)[0], FxHashMap::default());
        for (Access { slot, .. }, _) in task.args.iter().chain(&task.results) {
            let address = self.code.ins().load(
                word,
                MemFlagsData::trusted(),
                table,
                (slot * word.bytes() as usize) as i32,
            );
            places.insert(*slot, Place::Memory(address));
        }
        self.looped(task, &mut places);
    }

    /// The address so many elements of `access` on.
    fn moved(&mut self, address: Value, access: &Access, by: isize) -> Value {
        let bytes =
            self.code.ins().iconst(self.target.pointer_type(), (by * access.dtype.bytes() as isize) as i64);
        self.code.ins().iadd(address, bytes)
    }

    fn get(&mut self, place: &Place, access: &Access, offset: isize) -> Value {
        match place {
            Place::Values(values) => values[&(access.offset + offset)],
            Place::Memory(start) => {
                let address = self.moved(*start, access, access.offset + offset);
                self.code.ins().load(type_of(access.dtype), MemFlagsData::trusted(), address, 0)
            }
        }
    }

    fn set(&mut self, places: &mut FxHashMap<usize, Place>, access: &Access, offset: isize, value: Value) {
        match places.entry(access.slot).or_insert_with(|| Place::Values(FxHashMap::default())) {
            Place::Values(values) => _ = values.insert(access.offset + offset, value),
            Place::Memory(start) => {
                let address = self.moved(*start, access, access.offset + offset);
                self.code.ins().store(MemFlagsData::trusted(), value, address, 0);
            }
        }
    }

    fn looped(&mut self, task: &LoopTask, outer: &mut FxHashMap<usize, Place>) {
        let (LoopTask { body, states, scanned, turns, stops, args, results }, word) =
            (task, self.target.pointer_type());
        let (mut carried, mut inner) = (vec![self.code.ins().iconst(word, 0)], FxHashMap::default());
        for (start, shape) in &args[..*states] {
            carried.extend(
                (0..shape.size() as isize).map(|offset| self.get(&outer[&start.slot], start, offset)),
            );
        }
        let [head, turn, done] = [(); 3].map(|()| self.code.create_block());
        let passed = |values: &[Value]| values.iter().copied().map(BlockArg::Value).collect_vec();
        self.code.ins().jump(head, &passed(&carried));
        for value in &mut carried {
            *value = self.code.append_block_param(head, self.code.func.dfg.value_type(*value));
        }
        self.code.switch_to_block(head);
        let end = self.code.ins().iconst(word, *turns as i64);
        let mut goes_on = self.code.ins().icmp(IntCC::NotEqual, carried[0], end);
        if *stops {
            let zero = self.number(Scalar::ZERO);
            let holds = self.code.ins().fcmp(FloatCC::NotEqual, carried[1], zero);
            goes_on = self.code.ins().band(goes_on, holds);
        }
        self.code.ins().brif(goes_on, turn, &[], done, &[]);

        self.code.switch_to_block(turn);
        let mut values = carried[1..].iter().copied();
        for (input, (_, shape)) in args[..*states].iter().enumerate() {
            inner.insert(input, Place::Values((0..shape.size() as isize).zip(&mut values).collect()));
        }
        let stacks = body
            .results
            .iter()
            .copied()
            .zip(results)
            .skip(*states)
            .map(|(slot, (access, _))| (slot, access, true));
        let given = args
            .iter()
            .enumerate()
            .skip(*states)
            .map(|(input, (access, _))| (input, access, input < states + scanned));
        for (slot, access, moves) in given.chain(stacks) {
            let place = match outer.get(&access.slot) {
                Some(&Place::Memory(start)) => {
                    let apart = if moves { access.strides[0] * access.dtype.bytes() as isize } else { 0 };
                    let apart = self.code.ins().iconst(word, apart as i64);
                    let (first, skipped) =
                        (self.moved(start, access, access.offset), self.code.ins().imul(carried[0], apart));
                    Place::Memory(self.code.ins().iadd(first, skipped))
                }
                Some(Place::Values(values)) => {
                    Place::Values(values.iter().map(|(at, &value)| (at - access.offset, value)).collect())
                }
                // It is empty.
                None => continue,
            };
            inner.insert(slot, place);
        }
        self.work(body, &mut inner);
        let one = self.code.ins().iconst(word, 1);
        let mut next = vec![self.code.ins().iadd(carried[0], one)];
        for (slot, (end, shape)) in body.results.iter().zip(results).take(*states) {
            next.extend((0..shape.size() as isize).map(|offset| self.get(&inner[slot], end, offset)));
        }
        self.code.ins().jump(head, &passed(&next));

        self.code.switch_to_block(done);
        let ends = results[..*states]
            .iter()
            .flat_map(|(end, shape)| (0..shape.size() as isize).map(move |offset| (end, offset)));
        ends.zip(&carried[1..]).for_each(|((end, offset), &value)| self.set(outer, end, offset, value));
    }

    fn work(&mut self, work: &Work, places: &mut FxHashMap<usize, Place>) {
        // What an inner loop walks through needs an address.
        for task in &work.tasks {
            let Task::Loop(inner) = task else { continue };
            for (Access { slot, .. }, _) in
                inner.args[inner.states..][..inner.scanned].iter().chain(&inner.results[inner.states..])
            {
                if !matches!(places.get(slot), Some(Place::Memory(_))) {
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

    /// Gives a slot room on the stack, with the values that it has so far.
    fn spill(&mut self, slot: usize, work: &Work, places: &mut FxHashMap<usize, Place>) {
        let values = if let Some(Place::Values(values)) = places.remove(&slot) {
            values
        } else {
            FxHashMap::default()
        };
        let (first, last) =
            values.keys().copied().minmax().into_option().unwrap_or((0, work.slots.len(slot) as isize - 1));
        let access = Access { slot, dtype: work.slots.dtype(slot), offset: 0, strides: [].into() };
        let bytes = (last - first + 1) as usize * access.dtype.bytes();
        let room = self.code.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            bytes as u32,
            3,
        ));
        let start = self.code.ins().stack_addr(self.target.pointer_type(), room, 0);
        places.insert(slot, Place::Memory(self.moved(start, &access, -first)));
        values.into_iter().for_each(|(offset, value)| self.set(places, &access, offset, value));
    }

    fn sweep(
        &mut self,
        SweepTask { space, terms, writes, .. }: &SweepTask,
        places: &mut FxHashMap<usize, Place>,
    ) {
        // For each term, its value at each position.
        let mut values = Vec::<Vec<Value>>::with_capacity(terms.len());
        for term in terms {
            let own = match term {
                Term::Load(load) => offsets(space, &load.strides)
                    .map(|offset| self.get(&places[&load.slot], load, offset))
                    .collect(),
                Term::Number(number) => vec![self.number(*number); space.size()],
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
    fn fold(&mut self, how: Fold, values: &[Value]) -> Value {
        values
            .iter()
            .copied()
            .tree_reduce(|a, b| self.apply(&how.func(), &[a, b]))
            .expect("no sweep is empty")
    }
}
