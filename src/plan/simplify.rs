//! Removes the steps that repeat another, or that leave their argument as it is.

use rustc_hash::FxHashMap;

use crate::op::{Func, Graph, Op, Source};

pub(super) fn simplify(graph: &Graph) -> Graph {
    let (mut simple, mut seen) = (Graph::default(), FxHashMap::default());
    let mut moved: Vec<usize> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let mut source = node.source.clone();
        if let Source::Step(op, args) = &mut source {
            args.iter_mut().for_each(|arg| *arg = moved[*arg]);
            let changes_nothing = match op {
                // These matter only to gradients, which have been taken by now.
                Op::Detach | Op::Custom(_) => true,
                Op::Map(Func::Cast(kind)) => kind.stored() == simple.nodes[args[0]].ty.kind.stored(),
                _ => false,
            };
            if changes_nothing {
                moved.push(args[0]);
                continue;
            }
        }
        moved.push(
            *seen.entry(source).or_insert_with_key(|source| simple.push(node.ty.clone(), source.clone())),
        );
    }
    simple.results = graph.results.iter().map(|&result| moved[result]).collect();
    simple
}
