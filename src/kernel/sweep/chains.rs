//! Joins neighbouring cheap instructions into chains, so that what they hand to each other stays in registers.

use super::instruction::{Extent, Instruction, SCRATCH};
use super::tiling::LONG_ROW;
use crate::kernel::lanes::{Action, Binary, Link, Operand, Operands, Unary, chain};
use crate::op::Func;

/// An operand is known by where it starts. Each register is written once.
fn is_same(a: &Operand, b: &Operand) -> bool {
    (a.base, a.offset) == (b.base, b.offset)
}

/// `cols` is the width of a tile, and `streams` says whether results go past the caches.
pub(super) fn chained(instructions: Vec<Instruction>, cols: usize, streams: bool) -> Vec<Instruction> {
    const ONE_RUN: [Extent; 2] = [Extent::One, Extent::All];
    let is_cheap = |step: &Instruction| {
        let [to, args @ ..] = &step.operands.all;
        let fits = to.col == 1 && args.iter().all(|arg| matches!(arg.col, 0 | 1));
        fits && chain(step.dtype).is_some() && links(step, None).is_some()
    };
    // Rows of whole vectors lose nothing by being walked one at a time.
    let walk = |step: &Instruction| match step.extent {
        ONE_RUN if cols.is_multiple_of(16) => [Extent::Rows, Extent::Cols],
        extent => extent,
    };
    let joins = |a: &Instruction, b: &Instruction| {
        (a.dtype, walk(a)) == (b.dtype, walk(b)) && is_cheap(a) && is_cheap(b)
    };
    let (mut joined, mut done) = (Vec::new(), 0);
    for run in instructions.chunk_by(joins) {
        done += run.len();
        let first = &run[0];
        // Over long rows that are in the cache, two plain loops are quicker than following links.
        let is_long = cols >= LONG_ROW && matches!(first.extent[1], Extent::Cols | Extent::All);
        let pays = streams || run.len() > 1 + usize::from(is_long);
        match chain(first.dtype) {
            Some(lane) if pays && is_cheap(first) => joined.push(Instruction {
                lane,
                extent: if run.iter().all(|step| step.extent == ONE_RUN) { ONE_RUN } else { walk(first) },
                operands: Operands {
                    links: links_of_run(run, &instructions[done..], streams),
                    ..Operands::default()
                },
                ..first.clone()
            }),
            _ => joined.extend_from_slice(run),
        }
    }
    joined
}

/// The links of all of `run`, which store only what is read from memory, there or `later`.
fn links_of_run(run: &[Instruction], later: &[Instruction], streams: bool) -> Vec<Link> {
    let (mut all, mut held) = (Vec::new(), None);
    for step in run {
        all.extend(links(step, held).expect("it is cheap"));
        all.push(Link::Store(step.operands.all[0]));
        held = Some(step.operands.all[0]);
    }
    let mut read: Vec<Operand> = later.iter().flat_map(|step| step.operands.all).collect();
    for link in all.iter_mut().filter(|link| !matches!(link, Link::Store(_))) {
        read.extend(link.operands_mut().map(|operand| *operand));
    }
    let needed = |link| match link {
        Link::Store(to) if read.iter().any(|from| is_same(from, &to)) => Some(link),
        Link::Store(to) if to.base == SCRATCH => None,
        Link::Store(to) if streams => Some(Link::Stream(to)),
        _ => Some(link),
    };
    all.into_iter().filter_map(needed).collect()
}

/// The links that leave the result of `step` in the strip, which now has the numbers of `held`.
fn links(step: &Instruction, held: Option<Operand>) -> Option<impl Iterator<Item = Link>> {
    let [_, a, b, c, d] = step.operands.all;
    let is_held = |operand: Operand| held.is_some_and(|held| is_same(&held, &operand));
    let held_first = |a, b| if is_held(b) && !is_held(a) { (b, a, true) } else { (a, b, false) };
    let binary = |first: Binary, second: Binary, a, b| {
        let (start, other, is_swapped) = held_first(a, b);
        (start, Some(Link::With(if is_swapped { second } else { first }, other)))
    };
    let either_way = |func: Binary, a, b| binary(func, func, a, b);
    let unary = |func: Unary| ((a, Some(Link::Alone(func))), None);
    let ((start, first), second) = match &step.action {
        Action::Copy => ((a, None), None),
        Action::MulAdd if is_held(c) => ((c, None), Some(Link::AddProduct(a, b))),
        Action::MulAdd => (either_way(Binary::Mul, a, b), Some(Link::With(Binary::Add, c))),
        Action::Blend if is_held(c) || is_held(d) => {
            (either_way(Binary::Mul, c, d), Some(Link::AddProduct(a, b)))
        }
        Action::Blend => (either_way(Binary::Mul, a, b), Some(Link::AddProduct(c, d))),
        Action::Clamp => (either_way(Binary::Max, a, b), Some(Link::With(Binary::Min, c))),
        Action::Apply(func) => match func {
            Func::Neg => unary(Unary::Neg),
            Func::Abs => unary(Unary::Abs),
            Func::Sqr => unary(Unary::Sqr),
            Func::Cube => unary(Unary::Cube),
            Func::Sqrt => unary(Unary::Sqrt),
            Func::Rectify => unary(Unary::Rectify),
            Func::Flush => unary(Unary::Flush),
            Func::Add => (either_way(Binary::Add, a, b), None),
            Func::Mul => (either_way(Binary::Mul, a, b), None),
            Func::Max => (either_way(Binary::Max, a, b), None),
            Func::Min => (either_way(Binary::Min, a, b), None),
            Func::Equal => (either_way(Binary::Equal, a, b), None),
            Func::NotEqual => (either_way(Binary::NotEqual, a, b), None),
            Func::Sub => (binary(Binary::Sub, Binary::SubSecond, a, b), None),
            Func::Div => (binary(Binary::Div, Binary::DivSecond, a, b), None),
            Func::Less => (binary(Binary::Less, Binary::LessSecond, a, b), None),
            Func::LessEqual => (binary(Binary::LessEqual, Binary::LessEqualSecond, a, b), None),
            Func::Gate => (binary(Binary::Gate, Binary::GateSecond, a, b), None),
            Func::Select => ((a, Some(Link::Select(b, c))), None),
            _ => return None,
        },
        _ => return None,
    };
    let load = (!is_held(start)).then_some(Link::Load(start));
    Some([load, first, second].into_iter().flatten())
}
