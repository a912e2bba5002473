//! From a closure to a graph, and from a graph back to operations.

use std::cell::Cell;
use std::mem::DropGuard;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::bind_loop;
use crate::engine::{bind_known, node_of, note};
use crate::error::Result;
use crate::gradient::rebind;
use crate::ir::{Graph, Loop, Op, Shared, Source, Type};
use crate::tensor::{Recorded, RecordingTape, Symbol, Tensor, Trace, once};

thread_local! {
    static RECORDINGS: Cell<usize> = const { Cell::new(0) };
}

/// Whether this thread has a recording open. Its caller may be another job that the thread has taken up meanwhile,
/// so no result may depend on the answer.
#[inline]
pub(super) fn may_be_recording() -> bool {
    RECORDINGS.get() > 0
}

/// Calls `f` on symbols of these types, and notes what it does with them. They are the first nodes.
pub(crate) fn record(types: Vec<Type>, f: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>) -> Result<Recorded> {
    record_any(types, &mut once(f))
}

fn record_any(types: Vec<Type>, f: &mut dyn FnMut(&[Tensor]) -> Result<Vec<Tensor>>) -> Result<Recorded> {
    let tape = RecordingTape::open();
    let symbols: Vec<Tensor> = tape.0.write(|recorded| {
        recorded.arguments = types.len();
        let symbol = |(index, ty): (usize, Type)| {
            recorded.graph.push(ty.clone(), Source::Input(index));
            Trace::Symbol(Symbol { tape: tape.0.clone(), index, ty }).into_tensor()
        };
        types.into_iter().enumerate().map(symbol).collect()
    });
    let _ending = DropGuard::new(RECORDINGS.replace(RECORDINGS.get() + 1), |before| RECORDINGS.set(before));
    let results = f(&symbols)?;
    tape.0.write(|recorded| {
        let nodes = results.iter().map(|result| node_of(result, tape.0.level, recorded));
        nodes.collect::<Result<_>>().map(|results| recorded.graph.results = results)
    })?;
    Ok(tape.close())
}

/// What the nodes of a graph stand for while it is replayed.
pub(super) trait Replay {
    type Value: Clone + From<Tensor>;

    /// The value of the step at `node`.
    fn step(&self, node: usize, op: &Op, args: &[&Self::Value]) -> Result<Self::Value>;

    fn looped(&self, looped: &Shared<Loop>, args: &[&Self::Value]) -> Result<Vec<Self::Value>>;

    /// Works through the nodes that the results need.
    fn replay(&self, graph: &Graph, inputs: &[Self::Value]) -> Result<Vec<Self::Value>> {
        let mut values = Vec::<Option<Self::Value>>::with_capacity(graph.nodes.len());
        let mut parts = FxHashMap::<usize, Vec<Self::Value>>::default();
        for (index, (node, readers)) in graph.nodes.iter().zip(graph.readers()).enumerate() {
            let args: SmallVec<_, 3> =
                node.source.args().iter().filter_map(|&arg| values[arg].as_ref()).collect();
            let value = match &node.source {
                _ if readers == 0 => None,
                Source::Input(input) => Some(inputs[*input].clone()),
                Source::Number(number) => Some(Tensor::Scalar(*number).into()),
                Source::Step(op, _) => Some(self.step(index, op, &args)?),
                Source::Loop(looped, _) => parts.insert(index, self.looped(looped, &args)?).and(None),
                Source::Part { of, index } => Some(parts[of][*index].clone()),
            };
            drop(args);
            values.push(value);
        }
        Ok(graph.results.iter().map(|&result| values[result].clone().expect("results are live")).collect())
    }
}

/// Replays a graph as the operations that it stands for.
struct Operations<'a> {
    graph: &'a Graph,
    /// The nodes whose values are known, in order, and those values.
    known: (&'a [usize], &'a [Tensor]),
    /// The recording that any input is part of.
    tape: Option<&'a Arc<RecordingTape>>,
}

impl Replay for Operations<'_> {
    type Value = Tensor;

    fn step(&self, node: usize, op: &Op, args: &[&Tensor]) -> Result<Tensor> {
        const LARGE: usize = 1 << 18;
        // A mask that is made of small constants, as of fixed labels, would otherwise be computed now and kept whole.
        let is_large_mask = || {
            let size = self.graph.nodes[node].ty.shape.size();
            let is_small = |arg: &&Tensor| arg.as_trace().is_none() && arg.size() <= size / 16;
            matches!(op, Op::Map(func) if func.is_comparison()) && size >= LARGE && args.iter().all(is_small)
        };
        match (self.known.0.binary_search(&node), self.tape) {
            (Ok(k), _) if !matches!(op, Op::Custom(_)) => bind_known(op, args, self.known.1[k].clone()),
            (_, Some(tape)) if is_large_mask() => note(tape, op, args),
            _ => rebind(op, args),
        }
    }

    fn looped(&self, looped: &Shared<Loop>, args: &[&Tensor]) -> Result<Vec<Tensor>> {
        bind_loop(looped, args)
    }
}

/// The graph's results, from the operations that it stands for.
pub(crate) fn replay_on(graph: &Graph, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    replay_knowing(graph, inputs, (&[], &[]))
}

/// `replay_on`, but for some nodes, in order, whose values are `known`.
pub(super) fn replay_knowing(
    graph: &Graph,
    inputs: &[Tensor],
    known: (&[usize], &[Tensor]),
) -> Result<Vec<Tensor>> {
    Operations { graph, known, tape: inputs.iter().find_map(Tensor::recording) }.replay(graph, inputs)
}
