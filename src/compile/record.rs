//! From a closure to a graph, and from a graph back to operations.

use std::cell::Cell;
use std::mem::DropGuard;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::bind_loop;
use crate::engine::{bind_known, node_of};
use crate::error::Result;
use crate::gradient::rebind;
use crate::ir::{Graph, Loop, Op, Shared, Source, Type};
use crate::tensor::{Recorded, RecordingTape, Symbol, Tensor, Trace};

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

/// Replays a graph as the operations that it stands for, but for these nodes, whose values are known.
pub(super) struct Knowing<'a>(pub &'a [usize], pub &'a [Tensor]);

impl Replay for Knowing<'_> {
    type Value = Tensor;

    fn step(&self, node: usize, op: &Op, args: &[&Tensor]) -> Result<Tensor> {
        match self.0.binary_search(&node) {
            Ok(k) if !matches!(op, Op::Custom(_)) => bind_known(op, args, self.1[k].clone()),
            _ => rebind(op, args),
        }
    }

    fn looped(&self, looped: &Shared<Loop>, args: &[&Tensor]) -> Result<Vec<Tensor>> {
        bind_loop(looped, args)
    }
}

/// The graph's results, from the operations that it stands for.
pub(crate) fn replay_on(graph: &Graph, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    Knowing(&[], &[]).replay(graph, inputs)
}
