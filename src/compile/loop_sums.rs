//! The gradient of a loop's weights is a sum over the turns, of products that are thin where the batch is small.
//! Their operands are stacked instead, and one deep product after the loop takes them all.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::engine::bind;
use crate::error::Result;
use crate::ir::{Func, Graph, Op, Product, Source};
use crate::tensor::Tensor;

/// So many linear steps are looked through.
const DEEPEST: usize = 16;

/// How one node of a body is summed over all turns.
pub(super) enum Sum {
    /// The turns add up this node.
    Carried(usize),
    /// The turns stack these two, which one product then takes whole.
    Product(Arc<Product>, [usize; 2]),
    Of(Op, Vec<Sum>),
}

/// The way back through one turn.
pub(super) struct Turn<'a> {
    graph: &'a Graph,
    readers: Vec<usize>,
    changes: Vec<bool>,
    /// The nodes that come from a stack, or go to one, anyway.
    stacked: FxHashSet<usize>,
}

impl<'a> Turn<'a> {
    pub fn new(graph: &'a Graph, changing_inputs: &[bool], stacked: FxHashSet<usize>) -> Turn<'a> {
        Turn {
            graph,
            readers: graph.readers(),
            changes: graph.reached(changing_inputs, &|_, _| true),
            stacked,
        }
    }

    pub fn sum_of(&self, node: usize) -> Sum {
        self.put_off(node, DEEPEST).unwrap_or(Sum::Carried(node))
    }

    /// The sum, if any product in it can wait.
    fn put_off(&self, node: usize, depth: usize) -> Option<Sum> {
        let ty = |node: usize| &self.graph.nodes[node].ty;
        let Source::Step(op, args) = &self.graph.nodes[node].source else { return None };
        if self.readers[node] > 1 || args.iter().any(|&arg| ty(arg).kind != ty(node).kind) {
            return None;
        }
        match op {
            Op::Product(product) => {
                let added: usize = args
                    .iter()
                    .filter(|arg| !self.stacked.contains(arg))
                    .map(|&arg| ty(arg).shape.size())
                    .sum();
                (added <= ty(node).shape.size() && args.iter().all(|&arg| self.changes[arg]))
                    .then(|| Sum::Product(product.clone(), [args[0], args[1]]))
            }
            Op::Map(Func::Add | Func::Neg) | Op::View(_) | Op::Reshape(_) if depth > 0 => {
                let parts = args.iter().map(|&arg| self.put_off(arg, depth - 1)).collect_vec();
                parts.iter().any(Option::is_some).then(|| {
                    let whole = |(part, &arg): (Option<Sum>, &usize)| part.unwrap_or(Sum::Carried(arg));
                    Sum::Of(op.clone(), parts.into_iter().zip(args).map(whole).collect())
                })
            }
            _ => None,
        }
    }
}

impl Sum {
    /// Lists the nodes that the turns must add up, and those that they must stack.
    pub fn list(&self, carried: &mut Vec<usize>, stacked: &mut Vec<usize>) {
        match self {
            Sum::Carried(node) => carried.push(*node),
            Sum::Product(_, operands) => stacked.extend(operands),
            Sum::Of(_, parts) => parts.iter().for_each(|part| part.list(carried, stacked)),
        }
    }

    /// It takes what the loop has made of the nodes that were listed.
    pub fn total(
        &self,
        carried: &mut impl Iterator<Item = Tensor>,
        stacks: &mut impl Iterator<Item = Tensor>,
    ) -> Result<Tensor> {
        match self {
            Sum::Carried(_) => Ok(carried.next().expect("it was listed")),
            Sum::Product(product, _) => {
                let [a, b] = stacks.next_array().expect("they were listed");
                bind(product.summed(a.tlen()), &[&a, &b])
            }
            Sum::Of(op, parts) => {
                let parts: Vec<Tensor> =
                    parts.iter().map(|part| part.total(carried, stacks)).try_collect()?;
                bind(op, &parts.iter().collect_vec())
            }
        }
    }
}
