//! The optimiser: from a recorded graph to a routine of fused kernels.
//!
//! `simplify` drops repeated steps, `lower` turns the live ones into loops, inlining maps into their readers,
//! and `fuse` joins loops that can share a pass. An eager operation is a graph of one step.

mod describe;
mod fuse;
mod lazy;
mod lower;
mod simplify;
mod sums;

use std::sync::Arc;

use itertools::Itertools;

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
    pub is_scalar: bool,
    /// An input with the same layout.
    pub laid_like: Option<usize>,
    /// No later output shows the same one of the routine's results.
    pub is_last: bool,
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

    /// The routine's results behind the outputs, if each output but the last can stand in for the input in its place.
    pub fn carried(&self, inputs: &[InputLayout]) -> Option<Vec<usize>> {
        let whole = |(index, output): (usize, &Output)| {
            let is_alike = index + 1 == self.outputs.len()
                || inputs[index]
                    .1
                    .as_ref()
                    .map_or(output.layout.shape.is_empty(), |layout| *layout == output.layout);
            match output.of {
                Origin::Computed(result) if is_alike && output.offset == 0 => Some(result),
                _ => None,
            }
        };
        let results: Vec<usize> = self.outputs.iter().enumerate().map(whole).collect::<Option<_>>()?;
        results.iter().all_unique().then_some(results)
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
