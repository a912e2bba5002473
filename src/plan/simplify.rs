//! Removes the steps that nobody reads, that repeat another, or that leave their argument as it is.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::prune::prune_loops;
use crate::ir::{Func, Graph, Op, Source};

pub(super) fn simplify(graph: &Graph) -> Graph {
    let mut graph = Cow::Borrowed(graph);
    if graph.nodes.iter().any(|node| matches!(node.source, Source::Loop(..))) {
        prune_loops(graph.to_mut());
    }
    let (mut simple, mut seen) = (Graph::default(), FxHashMap::default());
    let mut moved = vec![0; graph.nodes.len()];
    for (index, (node, _)) in
        graph.nodes.iter().zip(graph.readers()).enumerate().filter(|(_, (_, readers))| *readers > 0)
    {
        let source = node.source.renumbered(&moved);
        moved[index] = match &source {
            // These matter only to gradients, which have been taken by now.
            Source::Step(Op::Detach | Op::Custom(_), args) => args[0],
            Source::Step(Op::Map(Func::Cast(kind)), args)
                if kind.stored() == simple.nodes[args[0]].ty.kind.stored() =>
            {
                args[0]
            }
            _ => {
                *seen.entry(source).or_insert_with_key(|source| simple.push(node.ty.clone(), source.clone()))
            }
        };
    }
    simple.results = graph.results.iter().map(|&result| moved[result]).collect();
    simple
}
