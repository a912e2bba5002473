//! A recording stands for a function only if the function would do the same again. So it is asked to, now and then.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashSet;

use super::program::Program;
use crate::error::Error;
use crate::gradient::CustomRule;
use crate::ir::{Func, Graph, Op, Shared, Source};
use crate::tensor::Tensor;

/// How many calls a recording has served. The function is recorded again at call 2, 16, 128, 1024 and so on.
#[derive(Default)]
pub(super) struct Calls(AtomicU64);

/// Past this many calls, each thread counts only one call in `SAMPLE`, or threads would fight over the count.
const COUNTED_EXACTLY: u64 = 1024;
/// A prime, so that functions which take turns are all sampled.
const SAMPLE: u8 = 251;

#[inline(always)]
fn checks_within(calls: u64) -> u32 {
    (calls.bit_width() + 1) / 3
}

impl Calls {
    /// Counts so many more, and says whether a check is due among them.
    pub fn reach_a_check(&self, more: usize) -> bool {
        let before = self.0.fetch_add(more as u64, Ordering::Relaxed);
        checks_within(before + more as u64) > checks_within(before)
    }

    /// Counts so many more at little cost, unless a check is due: that is left for `reach_a_check`.
    #[inline(always)]
    pub fn leave_to_check(&self, more: usize) -> bool {
        thread_local!(static SKIPPED: Cell<u8> = const { Cell::new(0) });
        let (before, mut more) = (self.0.load(Ordering::Relaxed), more as u64);
        if before >= COUNTED_EXACTLY && more == 1 {
            if SKIPPED.replace(SKIPPED.get() + 1) + 1 < SAMPLE {
                return false;
            }
            SKIPPED.set(0);
            more = SAMPLE.into();
        }
        let (is_due, due_at) =
            (checks_within(before + more) > checks_within(before), 2 << (3 * checks_within(before)));
        // A count that is lost to another thread only puts a check off.
        self.0.store(if is_due { due_at - 1 } else { before + more }, Ordering::Relaxed);
        is_due
    }

    /// Makes a check due at the next call.
    pub fn start_over(&self) {
        self.0.store(1, Ordering::Relaxed);
    }
}

/// How two recordings compute their results differently, if they do. The order of their steps does not matter,
/// since a function may record on several threads.
pub(super) fn difference(arguments: usize, first: &Program, again: &Program) -> Option<&'static str> {
    let same_input = |a: usize, b: usize| match [a, b].map(|input| input.checked_sub(arguments)) {
        [Some(a), Some(b)] => same_tensor(&first.captures[a], &again.captures[b]),
        _ => a == b,
    };
    graph_difference(&first.graph, &again.graph, &mut { same_input })
}

pub(super) fn impure(what: &str) -> Error {
    Error::new(
        "compile",
        format!("the function reads something that changes: recorded again, it had {what}"),
        "what it captures is fixed when it is recorded, so pass what changes as an argument: \
         `compile_tree` takes keys too, and `fit_batches` gives a descent its batches",
    )
}

fn graph_difference(
    first: &Graph,
    again: &Graph,
    same_input: &mut dyn FnMut(usize, usize) -> bool,
) -> Option<&'static str> {
    if first.results.len() != again.results.len() {
        return Some("another number of results");
    }
    let mut pairs: Vec<(usize, usize)> =
        first.results.iter().copied().zip(again.results.iter().copied()).collect();
    let mut seen = FxHashSet::with_capacity_and_hasher(first.nodes.len(), Default::default());
    while let Some((a, b)) = pairs.pop() {
        if !seen.insert((a, b)) {
            continue;
        }
        let (a, b) = (&first.nodes[a], &again.nodes[b]);
        match (&a.source, &b.source) {
            _ if a.ty != b.ty => return Some("another shape or type"),
            (Source::Input(a), Source::Input(b)) if same_input(*a, *b) => {}
            (Source::Input(_), Source::Input(_)) => return Some("another tensor"),
            (Source::Number(a), Source::Number(b)) if a == b => {}
            (Source::Number(_), Source::Number(_)) => return Some("another number or key"),
            (Source::Step(op, args), Source::Step(other, others))
                if same_op(op, other) && args.len() == others.len() =>
            {
                pairs.extend(args.iter().copied().zip(others.iter().copied()));
            }
            (Source::Part { of, index }, Source::Part { of: other, index: same }) if index == same => {
                pairs.push((*of, *other))
            }
            (Source::Loop(Shared(a), args), Source::Loop(Shared(b), others))
                if (a.states, a.scanned, a.turns, a.stops) == (b.states, b.scanned, b.turns, b.stops) =>
            {
                // A body's captures are in the order in which it met them, so they are paired by what they are.
                let own = a.states + a.scanned;
                pairs.extend(args.iter().copied().zip(others.iter().copied()).take(own));
                let mut pair = |a: usize, b: usize| {
                    pairs.push((args[a], others[b]));
                    a == b || a.min(b) >= own
                };
                if let Some(what) = graph_difference(&a.body, &b.body, &mut pair) {
                    return Some(what);
                }
            }
            _ => return Some("other steps"),
        }
    }
    None
}

/// Closures cannot be compared, so a user's is known by where it was built.
fn same_op(a: &Op, b: &Op) -> bool {
    match (a, b) {
        (Op::Map(Func::Prim(a)), Op::Map(Func::Prim(b))) => a.0.built_at == b.0.built_at,
        (Op::Custom(a), Op::Custom(b)) => CustomRule::of(a).built_at == CustomRule::of(b).built_at,
        _ => a == b,
    }
}

/// For tensors of one type. A NaN is the same as itself, and a traced tensor is the same as no other.
fn same_tensor(a: &Tensor, b: &Tensor) -> bool {
    let are_plain = a.as_trace().is_none() && b.as_trace().is_none();
    let are_equal = || a == b || a.equal(b).maximum(a.not_equal(a) * b.not_equal(b)).min(..) == 1;
    a.identity() == b.identity() || (are_plain && are_equal())
}
