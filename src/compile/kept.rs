//! Which values of a compiled function are kept from the way forwards, for the way back.
//!
//! Cheap maps are not: computed again, they fuse into their readers, and they might be far too large to keep.

use crate::gradient::values_read;
use crate::op::{Graph, Op, Source};

/// For each node, whether a gradient can flow from it to an input that is `wanted`.
pub(super) fn followed(graph: &Graph, wanted: &[bool]) -> Vec<bool> {
    let mut is_followed = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        is_followed.push(match &node.source {
            Source::Input(input) => wanted[*input],
            Source::Number(_) => false,
            Source::Step(op, args) => {
                op.passes_gradient(node.ty.kind) && args.iter().any(|&arg| is_followed[arg])
            }
        });
    }
    is_followed
}

/// In order, the steps that the way back needs, and that are costly or are stored anyway.
pub(super) fn worth_keeping(graph: &Graph, is_followed: &[bool]) -> Vec<usize> {
    let mut is_stored: Vec<bool> =
        graph.nodes.iter().map(|node| matches!(node.source, Source::Input(_))).collect();
    graph.results.iter().for_each(|&result| is_stored[result] = true);
    let stored = graph.nodes.iter().zip(&is_stored).filter(|(_, is_stored)| **is_stored);
    let largest = stored.map(|(node, _)| node.ty.shape.size()).max().unwrap_or(0);
    let (readers, mut is_needed, mut kept) = (graph.readers(), vec![false; graph.nodes.len()], Vec::new());
    // The way back looks for an extreme among these, so they must have the bits that they had.
    let mut is_searched = vec![false; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate().rev().filter(|(index, _)| readers[*index] > 0) {
        let Source::Step(op, args) = &node.source else { continue };
        let (reads_args, reads_result) = if is_followed[index] { values_read(op) } else { (false, false) };
        let is_costly = match op {
            Op::Product(_) | Op::Reduce { .. } => true,
            Op::View(_) | Op::Reshape(_) | Op::Detach | Op::Custom(_) => false,
            Op::Map(func) if func.is_exact() => false,
            _ => is_searched[index] || node.ty.shape.size() <= largest,
        };
        let is_read = is_needed[index] || reads_result;
        let is_kept = is_read && (is_costly || is_stored[index]);
        kept.extend(is_kept.then_some(index));
        let searches = reads_args && matches!(op, Op::Reduce { .. });
        for &arg in args {
            is_needed[arg] |= reads_args || (is_read && !is_kept);
            is_searched[arg] |= searches || (is_searched[index] && !is_kept);
        }
    }
    kept.reverse();
    kept
}
