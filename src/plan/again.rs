//! Computes again what would wait long in memory, where maps can make it from what waits anyway.
//!
//! A large training step so keeps the argument of an activation for its way back, but not the result too.

use rustc_hash::FxHashMap;

use crate::ir::{Func, Graph, Op, Source};

/// Less is not worth any time.
const FEWEST_BYTES: usize = 64 << 20;
/// The products make at least so many multiplications for each addition that this costs.
const THRIFT: usize = 100;
/// A wait is long if it lasts for one in so many of all multiplications.
const LONG: usize = 32;
/// What a pass over memory costs for each number, in additions.
const PASS: usize = 8;
const DEEPEST: usize = 8;

/// Time is counted in the products' multiplications.
#[derive(Clone, Copy, Default)]
struct Life {
    last_read: usize,
    /// The longest time between two reads, the middle of that time, and the node that ends it.
    wait: usize,
    middle: usize,
    ended_by: usize,
}

pub(super) fn with_less_kept(graph: Graph) -> Graph {
    let (nodes, multiplications) = (&graph.nodes, graph.multiplications());
    // Each byte costs an addition at least.
    if multiplications / THRIFT < FEWEST_BYTES {
        return graph;
    }
    let (lives, is_searched) = (lives_in(&graph), searched_in(&graph));
    let (mut is_dropped, mut is_repeated) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    let (mut bytes, mut cost) = (0usize, 0usize);
    for (index, life) in lives.iter().enumerate().filter(|(_, life)| life.wait > multiplications / LONG) {
        let (ty, mut steps) = (&nodes[index].ty, Vec::new());
        let size = ty.shape.size();
        let is_at_hand = |node: usize| {
            matches!(nodes[node].source, Source::Input(_) | Source::Number(_))
                || nodes[node].ty.shape.size() <= size / 16
                || lives[node].last_read >= life.middle
        };
        if size < 1 << 14 || !list_steps(&graph, index, DEEPEST, &is_at_hand, &is_searched, &mut steps) {
            continue;
        }
        is_dropped[index] = true;
        steps.retain(|&step| !std::mem::replace(&mut is_repeated[step], true));
        let additions = |&step: &usize| match &nodes[step].source {
            Source::Step(Op::Map(func), _) => func.cost(),
            _ => 0,
        };
        if let additions @ 1.. = steps.iter().map(additions).sum::<usize>() {
            bytes = bytes.saturating_add(size.saturating_mul(ty.kind.stored().bytes()));
            cost = cost.saturating_add(size.saturating_mul(additions + PASS));
        }
    }
    if bytes < FEWEST_BYTES || cost > multiplications / THRIFT {
        return graph;
    }
    let mut copier = Copier {
        old: &graph,
        new: Graph::default(),
        moved: Vec::new(),
        is_repeated,
        twins: FxHashMap::default(),
    };
    for (index, node) in nodes.iter().enumerate() {
        let mut source = node.source.clone();
        for arg in source.args_mut() {
            *arg = if is_dropped[*arg] && index >= lives[*arg].ended_by {
                copier.twin(*arg)
            } else {
                copier.moved[*arg]
            };
        }
        let moved = copier.new.push(node.ty.clone(), source);
        copier.moved.push(moved);
    }
    Graph { results: graph.results.iter().map(|&result| copier.moved[result]).collect(), ..copier.new }
}

fn lives_in(graph: &Graph) -> Vec<Life> {
    let (mut lives, mut now) = (Vec::<Life>::with_capacity(graph.nodes.len()), 0usize);
    for (index, node) in graph.nodes.iter().enumerate() {
        for &arg in node.source.args() {
            let (life, wait) = (lives[arg], now - lives[arg].last_read);
            let longest = if wait > life.wait {
                Life { wait, middle: now - wait / 2, ended_by: index, ..life }
            } else {
                life
            };
            lives[arg] = Life { last_read: now, ..longest };
        }
        now = now.saturating_add(node.source.multiplications());
        lives.push(Life { last_read: now, ..Life::default() });
    }
    graph.results.iter().for_each(|&result| lives[result] = Life { last_read: now, ..Life::default() });
    lives
}

/// For each node, whether a test for equality depends on its last bits, as the gradient of `max` does.
fn searched_in(graph: &Graph) -> Vec<bool> {
    let mut is_searched = vec![false; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if let Source::Step(op @ (Op::Map(_) | Op::View(_) | Op::Reshape(_)), args) = &node.source {
            let searches = is_searched[index] || *op == Op::Map(Func::Equal);
            args.iter().for_each(|&arg| is_searched[arg] |= searches);
        }
    }
    is_searched
}

/// Whether so few maps and views make `node` from what `is_at_hand`. They are added to `steps`.
fn list_steps(
    graph: &Graph,
    node: usize,
    depth: usize,
    is_at_hand: &dyn Fn(usize) -> bool,
    is_searched: &[bool],
    steps: &mut Vec<usize>,
) -> bool {
    let source = &graph.nodes[node].source;
    let can_repeat =
        matches!(source, Source::Step(Op::Map(_) | Op::View(_) | Op::Reshape(_), _)) && !is_searched[node];
    steps.push(node);
    let mut needed = source.args().iter().filter(|&&arg| !is_at_hand(arg));
    can_repeat
        && needed.all(|&arg| depth > 0 && list_steps(graph, arg, depth - 1, is_at_hand, is_searched, steps))
}

struct Copier<'a> {
    old: &'a Graph,
    new: Graph,
    moved: Vec<usize>,
    is_repeated: Vec<bool>,
    twins: FxHashMap<usize, usize>,
}

impl Copier<'_> {
    /// The node that gives a late reader the value of an old one.
    fn twin(&mut self, first: usize) -> usize {
        let mut waiting = vec![first];
        while let Some(&node) = waiting.last() {
            let mut source = self.old.nodes[node].source.clone();
            let known = |arg: usize| {
                if self.is_repeated[arg] { self.twins.get(&arg).copied() } else { Some(self.moved[arg]) }
            };
            if known(node).is_some() {
                waiting.pop();
            } else if let Some(&arg) = source.args().iter().find(|&&arg| known(arg).is_none()) {
                waiting.push(arg);
            } else {
                source.args_mut().iter_mut().for_each(|arg| *arg = known(*arg).expect("none is missing"));
                self.twins.insert(node, self.new.push(self.old.nodes[node].ty.clone(), source));
            }
        }
        self.twins[&first]
    }
}
