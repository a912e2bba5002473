//! The optimiser: from a recorded graph to a routine of fused kernels.
//!
//! `simplify` drops repeated steps, `lower` turns the live ones into loops, inlining maps into their readers,
//! and `fuse` joins loops that can share a pass. An eager operation is a graph of one step.

mod describe;
mod fuse;
mod lazy;
mod lower;
mod simplify;

use std::sync::Arc;

pub(crate) use describe::describe;

use crate::kernel::Routine;
use crate::op::{DType, Graph, Kind, Scalar};
use crate::shape::Layout;

/// How an input lies in memory. A single number has no layout.
pub(crate) type InputLayout = (DType, Option<Arc<Layout>>);

pub(crate) struct Plan {
    pub routine: Routine,
    pub outputs: Vec<Output>,
}

/// A result of the graph, as a view.
pub(crate) struct Output {
    pub of: Origin,
    pub offset: isize,
    pub layout: Arc<Layout>,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Input(usize),
    /// One of the routine's results.
    Computed(usize),
    Number(Scalar),
}

impl Plan {
    pub fn new(graph: &Graph, inputs: &[InputLayout]) -> Plan {
        let lower::Lowered { tasks, slots, results, outputs } = optimised(graph, inputs);
        Plan { routine: Routine::new(tasks, slots, inputs.len(), results), outputs }
    }
}

fn optimised(graph: &Graph, inputs: &[InputLayout]) -> lower::Lowered {
    let mut lowered = lower::lower(&simplify::simplify(graph), inputs);
    // Simplifying may have merged a plain number with its typed twin.
    for (output, &result) in lowered.outputs.iter_mut().zip(&graph.results) {
        output.kind = graph.nodes[result].ty.kind;
    }
    if lowered.tasks.len() > 1 {
        lowered.tasks = fuse::fuse(lowered.tasks, &lowered.slots, &lowered.results);
    }
    lowered
}
