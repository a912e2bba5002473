//! A written-out loop in the form that is quickest to interpret.
//!
//! A jump for each step would be mispredicted, so sums, differences and products all become `a * b + c`, and a run of
//! those is one plain loop. With factors of 1 and terms of -0 that changes no bit.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Address, Program, Register, Start, Step};
use crate::ir::{DType, Func, Kind, Scalar};

/// The register that is set, and then `a`, `b` and `c`.
pub(super) type MulAdd = [u16; 4];

/// The register that is set, or stored, comes first.
pub(super) enum Order {
    Doubles(Vec<MulAdd>),
    Singles(Vec<MulAdd>),
    Copy([Register; 2]),
    Load(Register, Address, DType),
    Store(Register, Address, DType),
    Point(Register, Address),
    /// The arguments are of the first kind, and the result of the second.
    Apply(Register, Func, [Register; 3], [Kind; 2]),
    Loop {
        turns: usize,
        goes_on: Option<Register>,
        body: Vec<Order>,
    },
}

struct Arranger<'a> {
    registers: &'a [Start],
    /// How many steps that matter read each register.
    readers: Vec<usize>,
    /// The registers of 1, -1 and -0.
    neutral: [Register; 3],
}

/// It adds the registers that the orders need. `None` if there are then too many.
pub(super) fn orders_for(steps: Vec<Step>, registers: &mut Vec<Start>) -> Option<Vec<Order>> {
    let neutral = [0, 1, 2].map(|k| registers.len() + k);
    registers.extend([1.0, -1.0, -0.0].map(|x| Start::Number(Scalar::of(DType::F64, x))));
    u16::try_from(registers.len()).ok()?;
    let mut arranger = Arranger { registers, readers: vec![0; registers.len()], neutral };
    let steps = arranger.needed(steps);
    Some(arranger.orders(steps))
}

impl Step {
    fn reads(&self) -> Vec<Register> {
        match *self {
            Step::Apply { args, .. } => args.into_iter().dedup().collect(),
            Step::Copy { from, .. }
            | Step::Load { from: (from, _), .. }
            | Step::Point { at: (from, _), .. } => vec![from],
            Step::Store { to: (base, _), from } => vec![base, from],
            Step::Loop { goes_on, .. } => goes_on.into_iter().collect(),
        }
    }
}

impl Arranger<'_> {
    /// The steps without those that nobody reads. It counts the readers.
    fn needed(&mut self, steps: Vec<Step>) -> Vec<Step> {
        let mut kept = Vec::with_capacity(steps.len());
        for mut step in steps.into_iter().rev() {
            match &mut step {
                Step::Apply { to, .. } | Step::Load { to, .. } if self.readers[*to] == 0 => continue,
                Step::Loop { body, .. } => *body = self.needed(std::mem::take(body)),
                _ => {}
            }
            step.reads().into_iter().for_each(|register| self.readers[register] += 1);
            kept.push(step);
        }
        kept.reverse();
        kept
    }

    /// Steps that need not wait for each other become neighbours, so that the processor overlaps them.
    fn orders(&self, steps: Vec<Step>) -> Vec<Order> {
        let (mut ready, mut last, mut floor) = (FxHashMap::<Register, usize>::default(), 0, 0);
        let mut timed = Vec::with_capacity(steps.len());
        for (step, mul_add) in self.fused(steps) {
            let reads = mul_add.map_or_else(|| step.reads(), |all| all[1..].to_vec());
            let earliest =
                reads.iter().filter_map(|register| ready.get(register)).fold(floor, |a, &b| a.max(b)) + 1;
            let time = match step {
                Step::Apply { to, .. } | Step::Load { to, .. } => *ready.entry(to).or_insert(earliest),
                // What changes a register or memory keeps its place, and so does all that follows it.
                Step::Copy { .. } | Step::Point { .. } | Step::Loop { .. } | Step::Store { .. } => {
                    floor = last + 1;
                    floor
                }
            };
            last = last.max(time);
            timed.push((time, self.order(step, mul_add)));
        }
        timed.sort_by_key(|(time, order)| {
            (*time, matches!(order, Order::Doubles(_)), matches!(order, Order::Singles(_)))
        });
        let mut orders = Vec::new();
        for (_, order) in timed {
            match (orders.last_mut(), order) {
                (Some(Order::Doubles(run)), Order::Doubles(more))
                | (Some(Order::Singles(run)), Order::Singles(more)) => run.extend(more),
                (_, order) => orders.push(order),
            }
        }
        orders
    }

    /// Each step, as `to = a * b + c` if it can be. A product that only a sum reads joins that.
    fn fused(&self, steps: Vec<Step>) -> impl Iterator<Item = (Step, Option<[Register; 4]>)> {
        let [one, minus_one, nothing] = self.neutral;
        let (mut all, mut products) = (Vec::new(), FxHashMap::default());
        for step in steps {
            let mut joined = |term: Register, other: Register| {
                let (index, [a, b]) = products.remove(&term).filter(|_| term != other)?;
                all[index] = None;
                Some([a, b, other])
            };
            let mul_add = match step {
                Step::Apply { to, ref func, args: [a, b, _] } => match func {
                    Func::Add => joined(a, b).or_else(|| joined(b, a)).or(Some([a, one, b])),
                    Func::Sub => Some([b, minus_one, a]),
                    Func::Mul | Func::Sqr => Some([a, b, nothing]),
                    Func::Neg => Some([a, minus_one, nothing]),
                    _ => None,
                }
                .map(|[a, b, c]| [to, a, b, c]),
                Step::Copy { to, from } if Program::dtype(self.registers, to) != DType::I64 => {
                    Some([to, from, one, nothing])
                }
                _ => None,
            };
            if let (Step::Apply { .. }, Some([to, a, b, c])) = (&step, mul_add)
                && c == nothing
                && self.readers[to] == 1
            {
                products.insert(to, (all.len(), [a, b]));
            }
            all.push(Some((step, mul_add)));
        }
        all.into_iter().flatten()
    }

    fn order(&self, step: Step, mul_add: Option<[Register; 4]>) -> Order {
        let dtype = |register: Register| Program::dtype(self.registers, register);
        match (step, mul_add.map(|all| (dtype(all[0]), vec![all.map(|register| register as u16)]))) {
            (_, Some((DType::F32, run))) => Order::Singles(run),
            (_, Some((_, run))) => Order::Doubles(run),
            (Step::Apply { to, func, args }, _) => {
                Order::Apply(to, func, args, [args[0], to].map(|register| dtype(register).into()))
            }
            (Step::Copy { to, from }, _) => Order::Copy([to, from]),
            (Step::Load { to, from }, _) => Order::Load(to, from, dtype(to)),
            (Step::Store { to, from }, _) => Order::Store(from, to, dtype(from)),
            (Step::Point { to, at }, _) => Order::Point(to, at),
            (Step::Loop { turns, goes_on, body }, _) => {
                Order::Loop { turns, goes_on, body: self.orders(body) }
            }
        }
    }
}
