//! A compiled function under `gradient_of`: one step on the tape, whose way back is compiled too.
//!
//! The way forwards keeps the results of products and reductions. The way back computes the maps between them
//! again, which fuse into their readers, and might be far too large to keep.

use std::sync::Arc;

use itertools::Itertools;

use super::program::Program;
use super::record::{record, replay};
use crate::error::Result;
use crate::gradient::Trail;
use crate::op::{DType, Graph, Op, Source};
use crate::ops::{bind, bind_known};
use crate::tensor::{Derivation, GradientTape, Recorded, Tensor};

/// A program that gives the `kept` nodes after its own results.
pub(super) struct Forward {
    program: Arc<Program>,
    kept: Vec<usize>,
}

impl Forward {
    fn of(graph: &Graph) -> Forward {
        let readers = graph.readers();
        let is_costly = |index: &usize| {
            matches!(graph.nodes[*index].source, Source::Step(Op::Product(_) | Op::Reduce { .. }, _))
        };
        let kept = (0..graph.nodes.len()).filter(|&index| readers[index] > 0).filter(is_costly).collect_vec();
        let graph = Graph { nodes: graph.nodes.clone(), results: [&graph.results[..], &kept].concat() };
        Forward { program: Arc::new(Program::new(Recorded { graph, ..Recorded::default() })), kept }
    }
}

/// For each result, whether a gradient can flow from it to an input that has a place on the tape.
fn followed(graph: &Graph, sources: &[Option<usize>]) -> Vec<bool> {
    let mut is_followed = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        is_followed.push(match &node.source {
            Source::Input(input) => sources[*input].is_some(),
            Source::Number(_) => false,
            Source::Step(op, args) => {
                op.passes_gradient(node.ty.kind) && args.iter().any(|&arg| is_followed[arg])
            }
        });
    }
    graph.results.iter().map(|&result| is_followed[result]).collect()
}

pub(super) fn call_under_gradient(
    program: &Arc<Program>,
    tape: &Arc<GradientTape>,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let (mut known, sources): (Vec<Tensor>, Vec<_>) =
        inputs.iter().map(|input| input.below(tape)).map(|(value, source)| (value.clone(), source)).unzip();
    let mut results = program.forward.get_or_init(|| Forward::of(&program.graph)).program.call(&known)?;
    known.extend(results.drain(program.graph.results.len()..));
    let (is_followed, count) = (followed(&program.graph, &sources), results.len());
    let (program, wanted) = (program.clone(), sources.iter().map(Option::is_some).collect_vec());
    let rule = Box::new(move |zs: &[Option<Tensor>]| gradients(&program, &known, &wanted, zs));
    let first = tape.write(|steps| {
        steps.extend((0..count).map(|_| Derivation::Given));
        steps.push(Derivation::Joint { rule, sources, results: count });
        steps.len() - 1 - count
    });
    let traced = |(k, result)| if is_followed[k] { tape.value_at(first + k, result) } else { result };
    Ok(results.into_iter().enumerate().map(traced).collect())
}

/// `known` holds the inputs, and then the nodes that were kept.
fn gradients(
    program: &Program,
    known: &[Tensor],
    wanted: &[bool],
    zs: &[Option<Tensor>],
) -> Result<Vec<Option<Tensor>>> {
    let pattern = wanted.iter().copied().chain(zs.iter().map(Option::is_some));
    let args = known.iter().chain(zs.iter().flatten());
    let way_back = |symbols: &[Tensor]| {
        let (inputs, rest) = symbols.split_at(wanted.len());
        let (values, seeds) = rest.split_at(known.len() - wanted.len());
        let kept = &program.forward.get().expect("the way forwards came first").kept;
        let step = |index: usize, op: &Op, args: &[&Tensor]| match kept.binary_search(&index) {
            Ok(k) => Ok(bind_known(op, args, values[k].clone())),
            Err(_) => bind(op.clone(), args),
        };
        let forwards =
            |inputs: &[Tensor]| replay(&program.graph, inputs, step).expect("these steps have run before");
        let (_, trail) = Trail::follow(forwards, inputs, |k| wanted[k]);
        let mut seeds = seeds.iter();
        let found = trail
            .pull_back(&zs.iter().map(|z| z.as_ref().and_then(|_| seeds.next().cloned())).collect_vec())?;
        // An integer, which no gradient is, stands for "none".
        Ok(found.into_iter().map(|gradient| gradient.unwrap_or_else(|| Tensor::full([], 0_i64))).collect())
    };
    let pull_back = program.pull_backs.find_or_make(
        |key| key.iter().copied().eq(pattern.clone()),
        || {
            Ok((
                pattern.clone().collect(),
                Program::new(record(args.clone().map(Tensor::ty).collect(), way_back)?),
            ))
        },
    )?;
    let found = pull_back.call(args)?;
    Ok(found.into_iter().map(|gradient| (gradient.dtype() != DType::I64).then_some(gradient)).collect())
}
