//! Joins neighbouring cheap instructions into chains, so that what they hand to each other stays in registers.

use super::instruction::{Extent, Instruction, SCRATCH};
use super::tiling::LONG_ROW;
use crate::cpu::inner::{Action, Link, Operands, Step, Strided, chain};

/// An operand is known by where it starts. Each register is written once.
fn is_same(a: &Strided, b: &Strided) -> bool {
    (a.base, a.offset) == (b.base, b.offset)
}

/// For tiles of this size. `streams` says whether results go past the caches.
pub(super) fn chained(
    instructions: Vec<Instruction>,
    [rows, cols]: [usize; 2],
    streams: bool,
) -> Vec<Instruction> {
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
    let (mut joined, mut done) = (Vec::with_capacity(instructions.len()), 0);
    for run in instructions.chunk_by(joins) {
        done += run.len();
        let first = &run[0];
        // A chain takes many short rows at once, where a plain loop would start again for each.
        let is_short = cols < LONG_ROW && rows >= 8 && first.extent == [Extent::Rows, Extent::Cols];
        // Over long rows that are in the cache, two plain loops are quicker than following links.
        let is_long = cols >= LONG_ROW && matches!(first.extent[1], Extent::Cols | Extent::All);
        let pays = streams || is_short || run.len() > 1 + usize::from(is_long);
        match chain(first.dtype) {
            Some(inner) if pays && is_cheap(first) => joined.push(Instruction {
                inner,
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
        all.push(Link::new(Step::Store, &step.operands.all[..1]));
        held = Some(step.operands.all[0]);
    }
    let mut read: Vec<Strided> = later.iter().flat_map(|step| step.operands.all).collect();
    read.extend(all.iter().filter(|link| link.step != Step::Store).flat_map(|link| link.operands));
    let needed = |link: Link| match (link.step, link.operands[0]) {
        (Step::Store, to) if read.iter().any(|from| is_same(from, &to)) => Some(link),
        (Step::Store, to) if to.base == SCRATCH => None,
        (Step::Store, _) if streams => Some(Link { step: Step::Stream, ..link }),
        _ => Some(link),
    };
    all.into_iter().filter_map(needed).collect()
}

/// The links that leave the result of `step` in the strip, which now has the numbers of `held`.
fn links(step: &Instruction, held: Option<Strided>) -> Option<impl Iterator<Item = Link>> {
    let [_, a, b, c, d] = step.operands.all;
    let is_held = |operand: Strided| held.is_some_and(|held| is_same(&held, &operand));
    let link = |step: Step, operands: &[Strided]| Some(Link::new(step, operands));
    let binary = |step: Step, a, b| match is_held(b) && !is_held(a) {
        true => (b, Some(Link { is_second: true, ..Link::new(step, &[a]) })),
        false => (a, link(step, &[b])),
    };
    let ((start, first), second) = match &step.action {
        Action::Copy => ((a, None), None),
        Action::MulAdd if is_held(c) => ((c, None), link(Step::AddProduct, &[a, b])),
        Action::MulAdd => (binary(Step::Mul, a, b), link(Step::Add, &[c])),
        Action::Blend if is_held(c) || is_held(d) => {
            (binary(Step::Mul, c, d), link(Step::AddProduct, &[a, b]))
        }
        Action::Blend => (binary(Step::Mul, a, b), link(Step::AddProduct, &[c, d])),
        Action::Clamp => (binary(Step::Max, a, b), link(Step::Min, &[c])),
        Action::Choose(compare) => (binary(Step::of(compare)?.0, a, b), link(Step::Select, &[c, d])),
        Action::Apply(func) => match Step::of(func)? {
            (step, 2) => (binary(step, a, b), None),
            (step, count) => ((a, link(step, &[b, c][..count - 1])), None),
        },
        Action::Across(_)
        | Action::Extremes
        | Action::Dot
        | Action::Down(_)
        | Action::DotDown
        | Action::Accumulate(_) => {
            return None;
        }
    };
    let load = link(Step::Load, &[start]).filter(|_| !is_held(start));
    Some([load, first, second].into_iter().flatten())
}
