//! A compiled function under a derivative: it stays one step, whose derivative is compiled too.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::kept::worth_keeping;
use super::program::Program;
use super::record::{record, replay_on};
use super::way_back::{ShareForms, way_back};
use crate::engine::{Cache, digest_of};
use crate::error::Result;
use crate::gradient::{noted_call, push_forward, with_tangent};
use crate::ir::{Graph, Kind, Op};
use crate::tensor::{GradientTape, Recorded, Share, Tensor};

/// A program's two ways, for one choice of the inputs that want a gradient.
pub(super) struct RoundTrip {
    wanted: Vec<bool>,
    /// It gives the `kept` nodes after the program's own results.
    forwards: Program,
    kept: Vec<usize>,
    /// For each of those own results, whether a gradient can flow from it.
    followed: Vec<bool>,
    backwards: Cache<Backwards>,
}

struct Backwards {
    /// The kind of each result's gradient, where it has one.
    kinds: Vec<Option<Kind>>,
    program: Program,
    forms: ShareForms,
}

impl RoundTrip {
    fn new(graph: &Graph, wanted: Vec<bool>) -> RoundTrip {
        let followed = graph.reached(&wanted, &Op::passes_gradient);
        let kept = worth_keeping(graph, &followed);
        let followed = graph.results.iter().map(|&result| followed[result]).collect();
        let graph = Graph { nodes: graph.nodes.clone(), results: [&graph.results[..], &kept].concat() };
        let forwards = Program::new(Recorded { graph, ..Recorded::default() });
        RoundTrip { wanted, forwards, kept, followed, backwards: Cache::new() }
    }

    /// `known` holds the inputs, and then the nodes that were kept.
    fn shares(&self, known: &[Tensor], zs: &[Option<Tensor>]) -> Result<Vec<(usize, Share)>> {
        let kinds: SmallVec<_, 2> = zs.iter().map(|z| z.as_ref().map(Tensor::kind)).collect();
        let make = || {
            let (types, seeds) =
                (known.iter().map(Tensor::ty), zs.iter().map(|z| z.as_ref().map(Tensor::ty)));
            let (recorded, forms) = way_back(
                &self.forwards.graph,
                &self.wanted,
                &self.kept,
                &types.collect_vec(),
                &seeds.collect_vec(),
            )?;
            let program = Program::new(recorded);
            let bytes = program.bytes();
            Ok((Backwards { kinds: kinds.to_vec(), program, forms }, bytes))
        };
        let backwards =
            self.backwards.find_or_make(|| digest_of(&kinds), |known| known.kinds == kinds[..], make)?;
        Ok(backwards.forms.filled(backwards.program.call(known.iter().chain(zs.iter().flatten()))?))
    }
}

pub(super) fn call_under_gradient(
    program: &Program,
    tape: &Arc<GradientTape>,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let wanted: SmallVec<bool, 16> = inputs.iter().map(|input| input.place_on(tape).is_some()).collect();
    let make = || Ok((RoundTrip::new(&program.graph, wanted.to_vec()), program.graph.bytes()));
    let trip =
        program.round_trips.find_or_make(|| digest_of(&wanted), |trip| trip.wanted == wanted[..], make)?;
    let values = || inputs.iter().map(|input| input.below(tape));
    let mut results = trip.forwards.call(values())?;
    let known: SmallVec<Tensor, 4> = values().cloned().chain(results.drain(trip.followed.len()..)).collect();
    let way = Arc::clone(&trip);
    Ok(noted_call(tape, inputs, results, &trip.followed, Arc::new(move |zs| way.shares(&known, zs))))
}

/// A program that also takes the tangents of some inputs, and gives those of some results after the results.
pub(super) struct WithTangents {
    given: Vec<bool>,
    program: Program,
    found: Vec<bool>,
}

impl WithTangents {
    fn new(graph: &Graph, given: Vec<bool>, args: &[&Tensor]) -> Result<WithTangents> {
        let mut found = Vec::new();
        let recorded = record(args.iter().copied().map(Tensor::ty).collect(), |symbols| {
            let mut tangents = symbols[given.len()..].iter().cloned();
            let inputs = symbols
                .iter()
                .zip(&given)
                .map(|(value, &has)| (value.clone(), has.then(|| tangents.next()).flatten()));
            let (values, tangents): (Vec<_>, Vec<_>) =
                push_forward(|inputs| replay_on(graph, inputs), inputs)?.into_iter().unzip();
            found = tangents.iter().map(Option::is_some).collect();
            Ok(values.into_iter().chain(tangents.into_iter().flatten()).collect())
        })?;
        Ok(WithTangents { given, program: Program::new(recorded), found })
    }
}

pub(super) fn call_with_tangents(
    program: &Program,
    tape: &Arc<GradientTape>,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let given = inputs.iter().map(|input| input.tangent_on(tape).is_some()).collect_vec();
    let values = inputs.iter().map(|input| input.below(tape));
    let args = values.chain(inputs.iter().filter_map(|input| input.tangent_on(tape))).collect_vec();
    let make = || Ok((WithTangents::new(&program.graph, given.clone(), &args)?, 2 * program.graph.bytes()));
    let pushed =
        program.with_tangents.find_or_make(|| digest_of(&given), |known| known.given == given, make)?;
    let mut results = pushed.program.call(args.iter().copied())?;
    let mut tangents = results.split_off(pushed.found.len()).into_iter();
    let traced =
        |(value, &has): (Tensor, &bool)| with_tangent(tape, value, has.then(|| tangents.next()).flatten());
    Ok(results.into_iter().zip(&pushed.found).map(traced).collect())
}
