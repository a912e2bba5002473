//! Takes the plain numbers out of a graph that is to run on a GPU.
//!
//! A learning rate or a key is a few scalar steps on values that are not on the device. Eagerly they would run on the
//! processor, in double precision, and so they do here. The device gets their results as further inputs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::simplify::simplify;
use crate::ir::{DType, Func, Graph, Loop, Node, Op, Shared, Source};

/// In a loop, the most numbers in a value that the processor computes on the way to a scalar.
const FEW: usize = 1024;

/// Both take the inputs of the whole. The results of `host` are further inputs of `device`.
pub(crate) struct Split {
    pub host: Graph,
    pub device: Graph,
}

/// For each input, `is_host` says whether the processor has it.
pub(crate) fn split(graph: &Graph, is_host: &[bool]) -> Split {
    parts_of(&simplify(graph), is_host, None)
}

fn parts_of(graph: &Graph, is_host: &[bool], body_of: Option<&Loop>) -> Split {
    let mut parts = Split { host: Graph::default(), device: Graph::default() };
    // Where each node is in the device's graph, and in the processor's if that can compute it.
    let (mut on_device, mut on_host) = (Vec::<usize>::new(), Vec::<Option<usize>>::new());
    // A loop that stops early must not fail in a turn that it never makes.
    let may_fail = |op: &Op| {
        body_of.is_some_and(|looped| looped.stops) && matches!(op, Op::Map(Func::Position(_) | Func::Whole))
    };
    let is_few = |node: &usize| body_of.is_none() || graph.nodes[*node].ty.shape.size() <= FEW;
    // Such as a table of angles. The device may have no doubles, and is given only the result.
    let narrows = |node: &Node| match &node.source {
        Source::Step(Op::Map(Func::Cast(_)), args) if body_of.is_none() => {
            let Node { ty, source } = &graph.nodes[args[0]];
            ty.kind.stored() == DType::F64 && matches!(source, Source::Step(..))
        }
        _ => false,
    };
    let mut brought = FxHashMap::default();
    for (index, node) in graph.nodes.iter().enumerate() {
        let (can_host, is_brought) = match &node.source {
            Source::Input(k) => {
                (is_host[*k], body_of.is_some_and(|looped| *k < looped.states + looped.scanned))
            }
            Source::Number(_) => (true, false),
            Source::Step(Op::Draw(_), _) | Source::Loop(..) | Source::Part { .. } => (false, false),
            Source::Step(op, args) => (
                is_few(&index)
                    && args.iter().all(|arg| on_host[*arg].is_some() && is_few(arg))
                    && !may_fail(op),
                true,
            ),
        };
        on_host.push(can_host.then(|| {
            let mut source = node.source.clone();
            source.args_mut().iter_mut().for_each(|arg| *arg = on_host[*arg].expect("the processor has it"));
            parts.host.push(node.ty.clone(), source)
        }));
        let mut source = node.source.clone();
        source.args_mut().iter_mut().for_each(|arg| *arg = on_device[*arg]);
        if let Source::Loop(looped, args) = &mut source {
            let hosted: Vec<_> = node.source.args().iter().map(|&arg| on_host[arg]).collect();
            parts.split_loop(looped, args, &hosted, &mut brought);
        }
        let node_there = parts.device.push(node.ty.clone(), source);
        brought.extend(
            on_host[index]
                .filter(|_| is_brought && (node.ty.shape.is_empty() || narrows(node)))
                .map(|host| (node_there, host)),
        );
        on_device.push(node_there);
    }
    parts.device.results = graph.results.iter().map(|&result| on_device[result]).collect();
    // Of the values that could be brought, only those that the device goes on to read are.
    brought.keys().for_each(|&node| parts.device.nodes[node].source = Source::Input(0));
    for (node, readers) in parts.device.readers().into_iter().enumerate() {
        if let Some(&host) = brought.get(&node).filter(|_| readers > 0) {
            parts.device.nodes[node].source = Source::Input(is_host.len() + parts.host.results.len());
            parts.host.results.push(host);
        }
    }
    parts
}

impl Split {
    /// Lets the processor make the turns' plain numbers beforehand, as stacks that the device's loop then scans.
    fn split_loop(
        &mut self,
        looped: &mut Shared<Loop>,
        args: &mut Vec<usize>,
        hosted: &[Option<usize>],
        brought: &mut FxHashMap<usize, usize>,
    ) {
        let whole = &*looped.0;
        let is_host: Vec<bool> = (0..args.len()).map(|k| k >= whole.states && hosted[k].is_some()).collect();
        let (first_fixed, own) = (whole.states + whole.scanned, || (0..hosted.len()).filter(|&k| is_host[k]));
        let scanned = own().filter(|&k| k < first_fixed).count();
        if scanned == 0 {
            return;
        }
        let Split { host: mut before, device: mut body } = parts_of(&whole.body, &is_host, Some(whole));
        let added = before.results.len();
        renumber(&mut before, |k| own().position(|known| known == k).expect("it reads only its own"));
        renumber(&mut body, |k| match k {
            _ if k < first_fixed => k,
            _ if k < is_host.len() => k + added,
            _ => k - is_host.len() + first_fixed,
        });
        let before = Loop { body: before, states: 0, scanned, turns: whole.turns, stops: false };
        let (types, from): (Vec<_>, _) =
            (before.result_types().collect(), own().filter_map(|k| hosted[k]).collect());
        let Some(first) = types.first() else { return };
        let of = self.host.push(first.clone(), Source::Loop(Shared(Arc::new(before)), from));
        for (index, ty) in types.into_iter().enumerate() {
            let stack = self.device.push(ty.clone(), Source::Input(0));
            brought.insert(stack, self.host.push(ty, Source::Part { of, index }));
            args.insert(first_fixed + index, stack);
        }
        *looped = Shared(Arc::new(Loop { body, scanned: whole.scanned + added, ..whole.clone() }));
    }
}

fn renumber(graph: &mut Graph, place: impl Fn(usize) -> usize) {
    for node in &mut graph.nodes {
        if let Source::Input(k) = &mut node.source {
            *k = place(*k);
        }
    }
}
