//! Takes out of each loop what nobody reads, the states that never change, and the stacks that repeat others.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::simplify::simplify;
use crate::ir::{Graph, Loop, Op, Shared, Source};

/// It goes backwards, because what one loop drops may be all that read a stack of an earlier one.
pub(super) fn prune_loops(graph: &mut Graph) {
    let mut is_live = vec![false; graph.nodes.len()];
    graph.results.iter().for_each(|&result| is_live[result] = true);
    // For each loop, the nodes of its live parts, each with its index among the results.
    let mut parts = FxHashMap::<usize, Vec<(usize, usize)>>::default();
    for node in (0..graph.nodes.len()).rev() {
        match graph.nodes[node].source.clone() {
            _ if !is_live[node] => continue,
            Source::Part { of, index } => parts.entry(of).or_default().push((node, index)),
            Source::Loop(looped, args) => {
                let &Loop { ref body, states, scanned, .. } = &*looped.0;
                let (mut first_stacks, mut own) = (FxHashMap::default(), parts[&node].clone());
                own.retain_mut(|(part, index)| match body.nodes[body.results[*index]].source {
                    _ if *index < states => true,
                    Source::Input(input) if (states..states + scanned).contains(&input) => {
                        is_live[args[input]] = true;
                        graph.nodes[*part].source = Source::Step(Op::Detach, [args[input]].into());
                        false
                    }
                    _ => {
                        *index = *first_stacks.entry(body.results[*index]).or_insert(*index);
                        true
                    }
                });
                let (pruned, inputs, results) =
                    pruned(&looped.0, own.iter().map(|(_, index)| *index), args.len());
                for (part, index) in own {
                    graph.nodes[part].source = match results.binary_search(&index) {
                        Ok(index) => Source::Part { of: node, index },
                        Err(_) => {
                            is_live[args[index]] = true;
                            Source::Step(Op::Detach, [args[index]].into())
                        }
                    };
                }
                graph.nodes[node].source =
                    Source::Loop(Shared(Arc::new(pruned)), inputs.iter().map(|&input| args[input]).collect());
            }
            _ => {}
        }
        graph.nodes[node].source.args().iter().for_each(|&arg| is_live[arg] = true);
    }
}

/// The loop that gives the `wanted` results, with the arguments and the results that it has kept.
/// A wanted result that it has not kept is the state that it started with.
fn pruned(
    looped: &Loop,
    wanted: impl Iterator<Item = usize>,
    arguments: usize,
) -> (Loop, Vec<usize>, Vec<usize>) {
    let &Loop { ref body, states, scanned, stops, .. } = looped;
    let is_flag = |index: usize| stops && index == 0;
    let changes = |index: usize| {
        index >= states || is_flag(index) || body.nodes[body.results[index]].source != Source::Input(index)
    };
    let mut is_kept = (0..body.results.len()).map(is_flag).collect_vec();
    wanted.for_each(|index| is_kept[index] = changes(index));
    let mut is_read = vec![false; arguments];
    loop {
        let readers =
            body.readers_for(is_kept.iter().positions(|&kept| kept).map(|index| body.results[index]));
        for (node, _) in body.nodes.iter().zip(readers).filter(|(_, readers)| *readers > 0) {
            if let Source::Input(input) = node.source {
                is_read[input] = true;
            }
        }
        let needed =
            (0..states).filter(|&state| is_read[state] && changes(state) && !is_kept[state]).collect_vec();
        if needed.is_empty() {
            break;
        }
        needed.into_iter().for_each(|state| is_kept[state] = true);
    }
    let results = is_kept.iter().positions(|&kept| kept).collect_vec();
    let mut inputs = results.iter().copied().take_while(|&index| index < states).collect_vec();
    let kept_states = inputs.len();
    inputs.extend((states..states + scanned).filter(|&input| is_read[input]));
    let kept_scanned = inputs.len() - kept_states;
    inputs.extend(
        (0..states)
            .filter(|&state| !is_kept[state])
            .chain(states + scanned..arguments)
            .filter(|&input| is_read[input]),
    );
    let mut moved = vec![0; arguments];
    inputs.iter().enumerate().for_each(|(new, &old)| moved[old] = new);
    let mut kept = Graph {
        nodes: body.nodes.clone(),
        results: results.iter().map(|&index| body.results[index]).collect(),
    };
    for node in &mut kept.nodes {
        if let Source::Input(input) = &mut node.source {
            *input = moved[*input];
        }
    }
    (
        Loop {
            body: simplify(&kept),
            states: kept_states,
            scanned: kept_scanned,
            turns: looped.turns,
            stops,
        },
        inputs,
        results,
    )
}
