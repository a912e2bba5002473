//! Runs a written-out loop one number at a time, with its registers in scratch memory.

use super::{Address, Program, Register, Start, Step};
use crate::cpu::Pointers;
use crate::ir::task::{Task, Term, Work};
use crate::ir::{DType, Func, Kind, Scalar};

/// A call of an inner loop takes about as long as so many steps here.
const STEPS_IN_A_CALL: usize = 5;

/// Single precision is held widened, and rounded after each step.
#[derive(Clone, Copy)]
union Held {
    float: f64,
    integer: i64,
    address: *mut u8,
}

/// A step, in a form that one jump tells apart. The register that it sets comes first.
enum Order {
    Add([u32; 3]),
    Sub([u32; 3]),
    Mul([u32; 3]),
    Div([u32; 3]),
    AddSingle([u32; 3]),
    SubSingle([u32; 3]),
    MulSingle([u32; 3]),
    Neg([u32; 2]),
    Copy([u32; 2]),
    /// These three have a number or an address, an address, and so many bytes after that.
    Load([u32; 2], isize),
    Store([u32; 2], isize),
    Point([u32; 2], isize),
    LoadSingle([u32; 2], isize),
    StoreSingle([u32; 2], isize),
    /// The arguments are of the first kind, and the result of the second.
    Apply(Box<(Func, [Kind; 2], [u32; 4])>),
    Loop(Box<(usize, Option<u32>, Vec<Order>)>),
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
            let (size, cost) =
                (
                    sweep.space.size(),
                    |term: &Term| if let Term::Apply(func, _) = term { func.cost() } else { 0 },
                );
            let calls = sweep.terms.iter().map(cost).sum::<usize>() + sweep.writes.len();
            [size * calls, calls]
        }
        Task::Loop(inner) => costs(&inner.body).map(|cost| cost.saturating_mul(inner.turns.min(1 << 10))),
        _ => unreachable!("it has been written out"),
    };
    work.tasks.iter().map(of_task).fold([0; 2], |sums, own| [0, 1].map(|k| sums[k].saturating_add(own[k])))
}

fn orders_for(steps: Vec<Step>, registers: &[Start]) -> Vec<Order> {
    let dtype = |register: Register| Program::dtype(registers, register);
    let with = |register: Register, (base, _): Address| [register as u32, base as u32];
    let order = |step: Step| match step {
        Step::Apply { to, func, args } => {
            let all @ [to, a, b, _] = [to, args[0], args[1], args[2]].map(|register| register as u32);
            match (func, dtype(args[0])) {
                (Func::Add, DType::F64) => Order::Add([to, a, b]),
                (Func::Sub, DType::F64) => Order::Sub([to, a, b]),
                (Func::Mul | Func::Sqr, DType::F64) => Order::Mul([to, a, b]),
                (Func::Div, DType::F64) => Order::Div([to, a, b]),
                (Func::Add, _) => Order::AddSingle([to, a, b]),
                (Func::Sub, _) => Order::SubSingle([to, a, b]),
                (Func::Mul | Func::Sqr, _) => Order::MulSingle([to, a, b]),
                (Func::Neg, _) => Order::Neg([to, a]),
                (func, from) => Order::Apply((func, [from, dtype(to as usize)].map(Kind::from), all).into()),
            }
        }
        Step::Copy { to, from } => Order::Copy([to as u32, from as u32]),
        Step::Load { to, from } if dtype(to) == DType::F32 => Order::LoadSingle(with(to, from), from.1),
        Step::Load { to, from } => Order::Load(with(to, from), from.1),
        Step::Store { to, from } if dtype(from) == DType::F32 => Order::StoreSingle(with(from, to), to.1),
        Step::Store { to, from } => Order::Store(with(from, to), to.1),
        Step::Point { to, at } => Order::Point(with(to, at), at.1),
        Step::Loop { turns, goes_on, body } => {
            Order::Loop((turns, goes_on.map(|register| register as u32), orders_for(body, registers)).into())
        }
    };
    steps.into_iter().map(order).collect()
}

impl Interpreter {
    /// Whether it would be quicker than vectors on a body that has been written out.
    pub fn suits(body: &Work) -> bool {
        let [steps, calls] = costs(body);
        steps <= calls.saturating_mul(STEPS_IN_A_CALL)
    }

    pub fn new(Program { registers, steps, scratch_bytes, slots }: Program) -> Interpreter {
        let is_set = |(_, start): &(Register, Start)| !matches!(start, Start::Unset(_) | Start::UnsetAddress);
        Interpreter {
            orders: orders_for(steps, &registers),
            starts: registers.iter().copied().enumerate().filter(is_set).collect(),
            registers_at: scratch_bytes,
            scratch_bytes: scratch_bytes + registers.len() * size_of::<Held>(),
            slots,
        }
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
    let at = |register: u32| registers.wrapping_add(register as usize);
    let single = |x: f64| f64::from(x as f32);
    for order in orders {
        // SAFETY: the caller's promise.
        unsafe {
            let (float, address) =
                (|register| (*at(register)).float, |base, bytes| (*at(base)).address.wrapping_offset(bytes));
            match *order {
                Order::Add([to, a, b]) => (*at(to)).float = float(a) + float(b),
                Order::Sub([to, a, b]) => (*at(to)).float = float(a) - float(b),
                Order::Mul([to, a, b]) => (*at(to)).float = float(a) * float(b),
                Order::Div([to, a, b]) => (*at(to)).float = float(a) / float(b),
                Order::AddSingle([to, a, b]) => (*at(to)).float = single(float(a) + float(b)),
                Order::SubSingle([to, a, b]) => (*at(to)).float = single(float(a) - float(b)),
                Order::MulSingle([to, a, b]) => (*at(to)).float = single(float(a) * float(b)),
                Order::Neg([to, x]) => (*at(to)).float = -float(x),
                Order::Copy([to, from]) => (*at(to)).integer = (*at(from)).integer,
                Order::Load([to, base], bytes) => (*at(to)).integer = *address(base, bytes).cast(),
                Order::Store([from, base], bytes) => *address(base, bytes).cast() = (*at(from)).integer,
                Order::Point([to, base], bytes) => (*at(to)).address = address(base, bytes),
                Order::LoadSingle([to, base], bytes) => {
                    (*at(to)).float = address(base, bytes).cast::<f32>().read().into()
                }
                Order::StoreSingle([from, base], bytes) => *address(base, bytes).cast() = float(from) as f32,
                Order::Apply(ref step) => {
                    let (func, kinds, [to, args @ ..]) = &**step;
                    (*at(*to)).float = match (func, kinds) {
                        (_, [Kind::I64, Kind::F32]) => ((*at(args[0])).integer as f32).into(),
                        (_, [Kind::I64, _]) => (*at(args[0])).integer as f64,
                        (Func::Cast(_), [_, kind]) => Scalar::float(*kind, float(args[0])).to_f64(),
                        (_, [kind, _]) => func
                            .on_floats(args.map(|arg| Scalar::float(*kind, float(arg))))
                            .map_or(f64::NAN, Scalar::to_f64),
                    }
                }
                Order::Loop(ref looped) => {
                    let (turns, goes_on, body) = &**looped;
                    (0..*turns)
                        .take_while(|_| goes_on.is_none_or(|register| float(register) != 0.0))
                        .for_each(|_| follow(body, registers));
                }
            }
        }
    }
}
