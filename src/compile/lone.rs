//! A function that is one map has nothing to fuse. On short tensors it replays as the eager operation,
//! which costs less than finding a plan.

use std::sync::OnceLock;

use crate::op::{Func, Graph, Op, Source, Type};
use crate::ops::short_map;
use crate::tensor::Tensor;

enum Operand {
    Argument(usize),
    Number(Tensor),
}

struct LoneMap {
    types: Vec<Type>,
    func: Func,
    operands: Vec<Operand>,
}

/// The first few such recordings of one function. They are never replaced, so reading them takes no lock.
pub(super) struct LoneMaps([OnceLock<LoneMap>; 4]);

impl LoneMaps {
    pub const fn new() -> LoneMaps {
        LoneMaps([const { OnceLock::new() }; 4])
    }

    /// Keeps `graph`, which was recorded for arguments of `types`, if it is one map.
    pub fn offer(&self, graph: &Graph, types: &[Type]) -> Option<()> {
        let [result] = graph.results[..] else { return None };
        let Source::Step(Op::Map(func), args) = &graph.nodes[result].source else { return None };
        let operand = |&arg: &usize| match graph.nodes[arg].source {
            Source::Input(index) if index < types.len() => Some(Operand::Argument(index)),
            Source::Number(number) => Some(Operand::Number(Tensor::Scalar(number))),
            _ => None,
        };
        let operands = args.iter().map(operand).collect::<Option<_>>()?;
        let free = self.0.iter().find(|place| place.get().is_none())?;
        free.set(LoneMap { types: types.to_vec(), func: func.clone(), operands }).ok()
    }

    #[inline(always)]
    pub fn call(&self, args: &[impl std::borrow::Borrow<Tensor>]) -> Option<Tensor> {
        let fits = |lone: &&LoneMap| {
            lone.types.len() == args.len()
                && args.iter().zip(&lone.types).all(|(arg, ty)| arg.borrow().has_type(ty))
        };
        let lone = self.0.iter().map_while(OnceLock::get).find(fits)?;
        let operand = |k: usize| match &lone.operands[k.min(lone.operands.len() - 1)] {
            Operand::Argument(index) => args[*index].borrow(),
            Operand::Number(number) => number,
        };
        short_map(&lone.func, &[operand(0), operand(1), operand(2)][..lone.operands.len()])
    }
}
