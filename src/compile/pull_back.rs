//! A compiled function under `gradient_of`: one step on the tape, whose way back is compiled too.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::cache::Cache;
use super::kept::{followed, worth_keeping};
use super::program::Program;
use super::record::{record, replay};
use crate::error::Result;
use crate::gradient::{Trail, rebind};
use crate::op::{DType, Graph, Kind, Op};
use crate::ops::bind_known;
use crate::tensor::{Derivation, GradientTape, Recorded, Tensor};

/// A program's two ways, for one choice of the inputs that want a gradient.
pub(super) struct RoundTrip {
    wanted: Vec<bool>,
    /// It gives the `kept` nodes after the program's own results.
    forwards: Program,
    kept: Vec<usize>,
    /// For each of those own results, whether a gradient can flow from it.
    is_followed: Vec<bool>,
    /// By the kind of each result's gradient, where it has one.
    backwards: Cache<Vec<Option<Kind>>, Program>,
}

impl RoundTrip {
    fn new(graph: &Graph, wanted: Vec<bool>) -> RoundTrip {
        let is_followed = followed(graph, &wanted);
        let kept = worth_keeping(graph, &is_followed);
        let is_followed = graph.results.iter().map(|&result| is_followed[result]).collect();
        let graph = Graph { nodes: graph.nodes.clone(), results: [&graph.results[..], &kept].concat() };
        let forwards = Program::new(Recorded { graph, ..Recorded::default() });
        RoundTrip { wanted, forwards, kept, is_followed, backwards: Cache::new() }
    }

    /// `known` holds the inputs, and then the nodes that were kept.
    fn gradients(&self, known: &[Tensor], zs: &[Option<Tensor>]) -> Result<Vec<Option<Tensor>>> {
        let kinds = || zs.iter().map(|z| z.as_ref().map(Tensor::kind));
        let args = || known.iter().chain(zs.iter().flatten());
        let make = || {
            let recorded = record(args().map(Tensor::ty).collect(), |symbols| self.way_back(symbols, zs))?;
            Ok((kinds().collect(), Program::new(recorded)))
        };
        let found = self.backwards.find_or_make(|key| key.iter().copied().eq(kinds()), make)?.call(args())?;
        Ok(found.into_iter().map(|gradient| (gradient.dtype() != DType::I64).then_some(gradient)).collect())
    }

    /// `symbols` stand for what is known, and then for those of `zs` that are there.
    fn way_back(&self, symbols: &[Tensor], zs: &[Option<Tensor>]) -> Result<Vec<Tensor>> {
        let (inputs, rest) = symbols.split_at(self.wanted.len());
        let (values, seeds) = rest.split_at(self.kept.len());
        let step = |index: usize, op: &Op, args: &[&Tensor]| match self.kept.binary_search(&index) {
            Ok(k) if !matches!(op, Op::Custom(_)) => Ok(bind_known(op, args, values[k].clone())),
            _ => rebind(op, args),
        };
        let forwards = |inputs: &[Tensor]| {
            replay(&self.forwards.graph, inputs, step).expect("these steps have run before")
        };
        let (_, trail) = Trail::follow(forwards, inputs, |k| self.wanted[k]);
        let mut seeds = seeds.iter();
        let seeds = zs.iter().map(|z| z.as_ref().and_then(|_| seeds.next().cloned())).collect_vec();
        // An integer, which no gradient is, stands for "none".
        let or_none = |gradient: Option<Tensor>| gradient.unwrap_or_else(|| Tensor::full([], 0_i64));
        Ok(trail.pull_back(&seeds)?.into_iter().map(or_none).collect())
    }
}

pub(super) fn call_under_gradient(
    program: &Program,
    tape: &Arc<GradientTape>,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let sources: SmallVec<_, 2> = inputs.iter().map(|input| input.below(tape).1).collect();
    let wanted = || sources.iter().map(Option::is_some);
    let make = || Ok((wanted().collect(), RoundTrip::new(&program.graph, wanted().collect())));
    let trip = program.round_trips.find_or_make(|key| key.iter().copied().eq(wanted()), make)?;
    let values = || inputs.iter().map(|input| input.below(tape).0);
    let (mut results, count) = (trip.forwards.call(values())?, trip.is_followed.len());
    let known: SmallVec<Tensor, 4> = values().cloned().chain(results.drain(count..)).collect();
    let way = trip.clone();
    let rule = Box::new(move |zs: &[Option<Tensor>]| way.gradients(&known, zs));
    let first = tape.write(|steps| {
        steps.extend((0..count).map(|_| Derivation::Given));
        steps.push(Derivation::Joint { rule, sources, results: count });
        steps.len() - 1 - count
    });
    let traced = |(k, result)| if trip.is_followed[k] { tape.value_at(first + k, result) } else { result };
    Ok(results.into_iter().enumerate().map(traced).collect())
}
