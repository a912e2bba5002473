//! A recorded function: a flat list of values, in which a loop is one step that holds another such list.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Kind, Op, Scalar, Shared, Type};
use crate::shape::Shape;

/// One value. It refers only to earlier ones.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The function's arguments come first, then the tensors that it captured.
    Input(usize),
    Number(Scalar),
    Step(Op, SmallVec<usize, 3>),
    /// A step with several results. It has no value of its own: only its parts are read.
    Loop(Shared<Loop>, Vec<usize>),
    /// One of the results of such a step.
    Part {
        of: usize,
        index: usize,
    },
}

impl Source {
    pub fn args(&self) -> &[usize] {
        match self {
            Source::Input(_) | Source::Number(_) => &[],
            Source::Step(_, args) => args,
            Source::Loop(_, args) => args,
            Source::Part { of, .. } => std::slice::from_ref(of),
        }
    }

    /// The same source, after the nodes that it reads have moved.
    pub fn renumbered(&self, moved: &[usize]) -> Source {
        let mut source = self.clone();
        source.args_mut().iter_mut().for_each(|arg| *arg = moved[*arg]);
        source
    }

    /// The multiplications that it makes, if it is a product.
    pub fn multiplications(&self) -> usize {
        if let Source::Step(Op::Product(product), _) = self { product.maps[2].shape().size() } else { 0 }
    }

    pub fn args_mut(&mut self) -> &mut [usize] {
        match self {
            Source::Input(_) | Source::Number(_) => &mut [],
            Source::Step(_, args) => args,
            Source::Loop(_, args) => args,
            Source::Part { of, .. } => std::slice::from_mut(of),
        }
    }
}

/// The values of a function, and those that it returns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub results: Vec<usize>,
}

/// Whether a mark on an argument of an operation passes to a result of this kind.
type Passes<'a> = &'a dyn Fn(&Op, Kind) -> bool;

impl Graph {
    pub fn push(&mut self, ty: Type, source: Source) -> usize {
        self.nodes.push(Node { ty, source });
        self.nodes.len() - 1
    }

    /// For each node, how many times the results and the steps that they need read it.
    pub fn readers(&self) -> Vec<usize> {
        self.readers_for(self.results.iter().copied())
    }

    pub fn readers_for(&self, results: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut readers = vec![0; self.nodes.len()];
        results.for_each(|result| readers[result] += 1);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if readers[index] > 0 {
                node.source.args().iter().for_each(|&arg| readers[arg] += 1);
            }
        }
        readers
    }

    /// For each node, whether a mark on some of the inputs spreads to it.
    pub fn reached(&self, inputs: &[bool], passes: Passes<'_>) -> Vec<bool> {
        let (mut is_marked, mut parts) = (Vec::<bool>::with_capacity(self.nodes.len()), FxHashMap::default());
        for (index, node) in self.nodes.iter().enumerate() {
            let mut args = node.source.args().iter().map(|&arg| is_marked[arg]);
            let is_reached = match &node.source {
                Source::Input(input) => inputs[*input],
                Source::Number(_) => false,
                Source::Step(op, _) => passes(op, node.ty.kind) && args.any(|is_marked| is_marked),
                Source::Loop(looped, _) => {
                    parts.insert(index, looped.0.reached(args.collect(), passes).1);
                    false
                }
                Source::Part { of, index } => parts[of][*index],
            };
            is_marked.push(is_reached);
        }
        is_marked
    }

    /// The multiplications of its products, outside any loop.
    pub fn multiplications(&self) -> usize {
        self.nodes.iter().map(|node| node.source.multiplications()).fold(0, usize::saturating_add)
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let body =
            |node: &Node| if let Source::Loop(looped, _) = &node.source { looped.0.body.bytes() } else { 0 };
        self.nodes.iter().map(|node| 2 * size_of::<Node>() + body(node)).sum()
    }
}

/// Runs `body` again and again.
///
/// Its arguments, and the body's inputs, are the states, then those that are scanned, then those that stay fixed.
/// The body gets one element of each scanned argument. It gives the next states, and then values that are stacked.
#[derive(Clone)]
pub(crate) struct Loop {
    pub body: Graph,
    pub states: usize,
    pub scanned: usize,
    pub turns: usize,
    /// It ends early once the first state, an `F64` scalar, is 0. The stacks' later rows are then unspecified.
    pub stops: bool,
}

impl Loop {
    pub fn result_types(&self) -> impl Iterator<Item = Type> {
        self.body.results.iter().enumerate().map(|(index, &result)| match &self.body.nodes[result].ty {
            ty if index < self.states => ty.clone(),
            Type { kind, shape } => Type::new(kind.stored().into(), Shape::joined(&[self.turns], shape)),
        })
    }

    /// From marks on its arguments to those on the body's inputs at any turn, and those on its results.
    pub fn reached(&self, mut inputs: Vec<bool>, passes: Passes<'_>) -> (Vec<bool>, Vec<bool>) {
        loop {
            let is_marked = self.body.reached(&inputs, passes);
            let mut results: Vec<bool> = self.body.results.iter().map(|&result| is_marked[result]).collect();
            (0..self.states).for_each(|state| results[state] |= inputs[state]);
            // Everything depends on when it stops.
            if self.stops && results[0] {
                results.fill(true);
            }
            if results[..self.states] == inputs[..self.states] {
                return (inputs, results);
            }
            inputs[..self.states].copy_from_slice(&results[..self.states]);
        }
    }
}
