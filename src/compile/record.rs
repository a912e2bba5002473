//! From a closure to a graph, and from a graph back to operations.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::error::Result;
use crate::op::{Graph, Op, Source, Type};
use crate::ops::node_of;
use crate::tensor::{Recorded, RecordingTape, Symbol, Tensor, Trace};

thread_local! {
    static RECORDINGS: Cell<usize> = const { Cell::new(0) };
}

/// Whether this thread is inside a function that `compile` is recording.
#[inline]
pub(crate) fn is_recording() -> bool {
    RECORDINGS.get() > 0
}

/// Ends a recording, also on a panic.
struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        RECORDINGS.set(RECORDINGS.get() - 1);
    }
}

/// Calls `f` on symbols of these types, and notes what it does with them.
pub(super) fn record(types: Vec<Type>, f: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>) -> Result<Recorded> {
    let tape = RecordingTape::open();
    let symbols: Vec<Tensor> = tape.0.write(|recorded| {
        recorded.arguments = types.len();
        let symbol = |(index, ty): (usize, Type)| {
            recorded.graph.push(ty.clone(), Source::Input(index));
            Trace::Symbol(Symbol { tape: tape.0.clone(), index, ty }).into_tensor()
        };
        types.into_iter().enumerate().map(symbol).collect()
    });
    RECORDINGS.set(RECORDINGS.get() + 1);
    let ending = Ending;
    let results = f(&symbols)?;
    drop(ending);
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
