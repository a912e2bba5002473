//! Runs a written-out loop one number at a time, with its registers in scratch memory.

use super::orders::{Order, orders_for};
use super::{Address, Program, Register, Start};
use crate::cpu::Pointers;
use crate::ir::task::{Task, Term, Work};
use crate::ir::{DType, Func, Kind, Scalar};

/// A call of an inner loop takes about as long as so many steps here.
const STEPS_IN_A_CALL: usize = 8;

/// Single precision is held widened, and rounded after each step.
#[derive(Clone, Copy)]
union Held {
    float: f64,
    integer: i64,
    address: *mut u8,
}

pub(in crate::cpu) struct Interpreter {
    orders: Vec<Order>,
    /// Those registers that start with something.
    starts: Vec<(Register, Start)>,
    /// Where in scratch memory the registers lie.
    registers_at: usize,
    pub scratch_bytes: usize,
    pub slots: Vec<usize>,
}

/// How many steps on single numbers some work is, and how many calls of inner loops.
fn costs(work: &Work) -> [usize; 2] {
    let of_task = |task: &Task| match task {
        Task::Sweep(sweep) => {
            let calls = sweep.terms.iter().map(Term::cost).sum::<usize>() + sweep.writes.len();
            [sweep.space.size() * calls, calls]
        }
        Task::Loop(inner) => costs(&inner.body).map(|cost| cost.saturating_mul(inner.turns.min(1 << 10))),
        _ => unreachable!("it can be written out"),
    };
    work.tasks.iter().map(of_task).fold([0; 2], |sums, own| [0, 1].map(|k| sums[k].saturating_add(own[k])))
}

impl Interpreter {
    /// Whether it would be quicker than vectors, on a `body` that can be written out.
    pub fn suits(body: &Work) -> bool {
        let [numbers, calls] = costs(body);
        numbers <= calls.saturating_mul(STEPS_IN_A_CALL)
    }

    /// `None` if it has too many registers.
    pub fn new(Program { mut registers, steps, scratch_bytes, slots }: Program) -> Option<Interpreter> {
        let orders = orders_for(steps, &mut registers)?;
        let is_set = |(_, start): &(Register, Start)| !matches!(start, Start::Unset(_) | Start::UnsetAddress);
        Some(Interpreter {
            orders,
            starts: registers.iter().copied().enumerate().filter(is_set).collect(),
            registers_at: scratch_bytes,
            scratch_bytes: scratch_bytes + registers.len() * size_of::<Held>(),
            slots,
        })
    }

    /// # Safety
    /// Each slot must hold all that the loop accesses; `scratch`, `scratch_bytes`.
    pub unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) {
        let registers = scratch.wrapping_add(self.registers_at).cast::<Held>();
        for &(register, start) in &self.starts {
            let mut held = Held { integer: 0 };
            match start {
                Start::Number(number) if let Some(integer) = number.as_integer() => held.integer = integer,
                Start::Number(number) => held.float = number.to_f64(),
                Start::Slot(slot) => held.address = slots.get(slot),
                _ => held.address = scratch,
            }
            // SAFETY: the caller's promise.
            unsafe { registers.add(register).write(held) };
        }
        // SAFETY: the caller's promise.
        unsafe { follow(&self.orders, registers) }
    }
}

/// # Safety
/// As for `run`, with the registers started. Each is read as what it holds, and only verified addresses are touched.
unsafe fn follow(orders: &[Order], registers: *mut Held) {
    let at = |register: Register| registers.wrapping_add(register);
    let single = |x: f64| f64::from(x as f32);
    for order in orders {
        // SAFETY: the caller's promise.
        unsafe {
            let float = |register: Register| (*at(register)).float;
            let address = |(base, bytes): Address| (*at(base)).address.wrapping_offset(bytes);
            match *order {
                Order::Doubles(ref run) => {
                    for step in run {
                        let [to, a, b, c] = step.map(usize::from);
                        (*at(to)).float = float(a) * float(b) + float(c);
                    }
                }
                Order::Singles(ref run) => {
                    for step in run {
                        let [to, a, b, c] = step.map(usize::from);
                        (*at(to)).float = single(single(float(a) * float(b)) + float(c));
                    }
                }
                Order::Copy([to, from]) => (*at(to)).integer = (*at(from)).integer,
                Order::Load(to, from, DType::F32) => {
                    (*at(to)).float = address(from).cast::<f32>().read().into()
                }
                Order::Load(to, from, _) => (*at(to)).integer = *address(from).cast(),
                Order::Store(from, to, DType::F32) => *address(to).cast() = float(from) as f32,
                Order::Store(from, to, _) => *address(to).cast() = (*at(from)).integer,
                Order::Point(to, place) => (*at(to)).address = address(place),
                Order::Apply(to, ref func, args, kinds) => {
                    (*at(to)).float = match (func, kinds) {
                        (_, [Kind::I64, Kind::F32]) => ((*at(args[0])).integer as f32).into(),
                        (_, [Kind::I64, _]) => (*at(args[0])).integer as f64,
                        (Func::Cast(_), [_, kind]) => Scalar::float(kind, float(args[0])).to_f64(),
                        (_, [kind, _]) => func
                            .on_floats(args.map(|arg| Scalar::float(kind, float(arg))))
                            .map_or(f64::NAN, Scalar::to_f64),
                    }
                }
                Order::Loop { turns, goes_on, ref body } => {
                    (0..turns)
                        .take_while(|_| goes_on.is_none_or(|register| float(register) != 0.0))
                        .for_each(|_| follow(body, registers));
                }
            }
        }
    }
}
