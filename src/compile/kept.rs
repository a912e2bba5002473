//! Which values of a compiled function are kept from the way forwards, for the way back.
//!
//! Cheap maps are not: computed again, they fuse into their readers, and they might be far too large to keep.

use crate::ir::{Graph, Op, Reads, Source};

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
        let Source::Step(op, args) = &node.source else {
            // A loop runs again on the way back.
            node.source
                .args()
                .iter()
                .for_each(|&arg| is_needed[arg] |= is_needed[index] || is_followed[index]);
            continue;
        };
        let reads = if is_followed[index] { op.reads() } else { Reads::Nothing };
        let wanted = args.iter().filter(|&&arg| is_followed[arg]).count();
        let is_costly = match op {
            Op::Product(_) | Op::Reduce { .. } | Op::Sort(_) | Op::Search { .. } | Op::Matrix(_) => true,
            Op::View(_) | Op::Reshape(_) | Op::Detach | Op::Custom(_) => false,
            Op::Map(func) if func.is_exact() => false,
            _ => is_searched[index] || node.ty.shape.size() <= largest,
        };
        let is_read = is_needed[index] || reads.result();
        let is_kept = is_read && (is_costly || is_stored[index]);
        kept.extend(is_kept.then_some(index));
        let searches = reads == Reads::All && matches!(op, Op::Reduce { .. });
        for &arg in args {
            is_needed[arg] |= reads.argument(is_followed[arg], wanted) || (is_read && !is_kept);
            is_searched[arg] |= searches || (is_searched[index] && !is_kept);
        }
    }
    kept.reverse();
    kept
}
