//! From a closure to a graph, and from a graph back to operations.

use std::cell::Cell;
use std::mem::DropGuard;

use smallvec::SmallVec;

use crate::error::Result;
use crate::gradient::rebind;
use crate::op::{Graph, Op, Source, Type};
use crate::ops::node_of;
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

/// Calls `f` on symbols of these types, and notes what it does with them.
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

/// Works through the nodes that the results need. `step` is told each node's index too.
pub(super) fn replay<V: Clone + From<Tensor>>(
    graph: &Graph,
    inputs: &[V],
    mut step: impl FnMut(usize, &Op, &[&V]) -> Result<V>,
) -> Result<Vec<V>> {
    let mut values: Vec<Option<V>> = Vec::with_capacity(graph.nodes.len());
    let live = |values: &[Option<V>], index: usize| values[index].clone().expect("results are live");
    for (index, (node, readers)) in graph.nodes.iter().zip(graph.readers()).enumerate() {
        values.push(match &node.source {
            _ if readers == 0 => None,
            Source::Input(input) => Some(inputs[*input].clone()),
            Source::Number(number) => Some(Tensor::Scalar(*number).into()),
            Source::Step(op, args) => {
                let args: SmallVec<&V, 3> = args.iter().filter_map(|&arg| values[arg].as_ref()).collect();
                Some(step(index, op, &args)?)
            }
        });
    }
    Ok(graph.results.iter().map(|&result| live(&values, result)).collect())
}

/// The graph's results, from the operations that it stands for.
pub(crate) fn replay_on(graph: &Graph, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    replay(graph, inputs, |_, op, args| rebind(op, args))
}
