//! The optimiser: from a recorded graph to fused tasks, which any back end can run.
//!
//! `simplify` drops repeated and unread steps, `lower` turns the others into tasks, inlining maps into their readers,
//! and `fuse` joins tasks that can share a pass. An eager operation is a graph of one step.

mod again;
mod describe;
mod finish;
mod fuse;
mod gather;
mod index;
mod lazy;
mod loops;
mod lower;
mod outputs;
mod prune;
mod simplify;
#[cfg(feature = "gpu")]
mod split;
mod sums;
mod whole;

use std::sync::Arc;

pub(crate) use describe::describe;
pub(crate) use outputs::{Origin, Output};
#[cfg(feature = "gpu")]
pub(crate) use split::{Split, split};

use crate::ir::task::{MOST_ACCESSES, Work};
use crate::ir::{DType, Graph};
use crate::shape::Layout;

/// How an input lies in memory. A single number has no layout.
pub(crate) type InputLayout = (DType, Option<Arc<Layout>>);

/// What a back end allows in one kernel.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// Loads and writes together.
    pub accesses: usize,
    /// The cost of its functions, counted once more for each fold. Past this, nothing more joins it.
    pub cost: usize,
    /// Whether a put can add one entry at several positions.
    pub repeats_entries: bool,
}

impl Limits {
    pub const WIDEST: Limits = Limits { accesses: MOST_ACCESSES, cost: usize::MAX, repeats_entries: true };
}

/// The work that computes a graph, and where each of its results then lies.
pub(crate) fn plan(graph: &Graph, inputs: &[InputLayout], limits: Limits) -> (Work, Vec<Output>) {
    let (lowering, values) = lower::lower(&rewritten(simplify::simplify(graph)), inputs, limits, false);
    // Simplifying may have merged a plain number with its typed twin, so the kinds are those of `graph`.
    let kinds = graph.results.iter().map(|&result| graph.nodes[result].ty.kind);
    let (results, outputs) = outputs::outputs_of(values.iter().zip(kinds), inputs);
    (fuse::fuse(Work { results, ..lowering.work }, limits), outputs)
}

/// A simplified graph, in the form that is best to lower.
fn rewritten(graph: Graph) -> Graph {
    again::with_less_kept(gather::with_windows_gathered(graph))
}
