//! The primitive operations, as plain data. Every other operation is composed from these.
//!
//! Each layer above has one exhaustive `match` on [`Op`], so the compiler lists what a new one lacks.

mod func;
mod types;

use std::{any::Any, sync::Arc};

use smallvec::SmallVec;

pub(crate) use func::{Among, Func, Prim, Shared};
pub use types::{DType, Scalar};
pub(crate) use types::{Kind, Type, nearest_integer};

use crate::error::Result;
use crate::shape::{AxisMap, AxisSet, Shape, broadcast, checked_size};

/// A primitive operation. Its arguments are stored in one element type, indices and keys aside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// A function of numbers, over arguments that broadcast.
    Map(Func),
    Reduce {
        how: Fold,
        axes: AxisSet,
        keep: bool,
    },
    /// The position of the first extreme along an axis.
    Arg {
        how: Fold,
        axis: usize,
    },
    Cumsum {
        axis: usize,
    },
    View(Arc<AxisMap>),
    Reshape(Arc<Shape>),
    /// The opposite of `View`: puts each argument into a tensor of zeros.
    Place(Arc<Placement>),
    Product(Arc<Product>),
    /// The entries of the first argument at the positions in the second.
    Take {
        axis: usize,
    },
    /// The opposite of `Take`: adds the first argument into `len` zeros, at the positions in the second.
    Put {
        axis: usize,
        len: usize,
    },
    /// Random numbers from a key's stream and position.
    Draw(Arc<Draw>),
    Detach,
    /// The first argument, with a user's rule for its gradient by the second.
    Custom(Shared<dyn Any + Send + Sync>),
}

/// How a reduction combines two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fold {
    Sum,
    Max,
    Min,
}

impl Fold {
    pub fn name(self) -> &'static str {
        match self {
            Fold::Sum => "sum",
            Fold::Max => "max",
            Fold::Min => "min",
        }
    }

    pub fn func(self) -> Func {
        match self {
            Fold::Sum => Func::Add,
            Fold::Max => Func::Max,
            Fold::Min => Func::Min,
        }
    }

    /// The number that changes nothing when folded in.
    pub fn identity(self, dtype: DType) -> Scalar {
        let value = match self {
            Fold::Sum => 0.0,
            Fold::Max => f64::NEG_INFINITY,
            Fold::Min => f64::INFINITY,
        };
        Scalar::of(dtype, value)
    }
}

/// `result[maps[k](i)] += args[k][i]`: joins, padding, and the gradients of views.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    pub shape: Shape,
    pub maps: Vec<Arc<AxisMap>>,
    /// No two elements land on one place, so they can be stored instead of added.
    pub disjoint: bool,
}

/// `result[maps[2](i)] += left[maps[0](i)] * right[maps[1](i)]`, for each `i` in the maps' common shape.
///
/// It covers dot products, matrix products and convolutions. Its gradient is another one,
/// with the result's map and an argument's swapped.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Product {
    pub shape: Shape,
    pub maps: [AxisMap; 3],
}

/// A tensor of random numbers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Draw {
    pub from: Distribution,
    pub dtype: DType,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Distribution {
    Uniform,
    Normal,
    Integers {
        low: i64,
        high: i64,
    },
    /// 0 with a chance of so many in 2³², else 1.
    Mask {
        dropped: u32,
    },
    Permutation,
    /// The next batch of an endless run of shuffles of so many rows.
    Epochs {
        rows: usize,
    },
}

impl Op {
    pub fn name(&self) -> &'static str {
        match self {
            Op::Map(func) => func.name(),
            Op::Reduce { how, .. } => how.name(),
            Op::Arg { how: Fold::Min, .. } => "argmin",
            Op::Arg { .. } => "argmax",
            Op::Cumsum { .. } => "cumsum",
            Op::View(_) => "view",
            Op::Reshape(_) => "reshape",
            Op::Place(_) => "place",
            Op::Product(_) => "product",
            Op::Take { .. } => "take",
            Op::Put { .. } => "put",
            Op::Draw(_) => "draw",
            Op::Detach => "detach",
            Op::Custom(_) => "custom_gradient",
        }
    }

    /// Whether a gradient flows back through it from a result of this kind.
    #[inline]
    pub fn passes_gradient(&self, result: Kind) -> bool {
        let is_constant = matches!(self, Op::Detach) || matches!(self, Op::Map(func) if func.is_comparison());
        !is_constant && result.stored() != DType::I64
    }

    /// The type of the result. Callers have checked everything but broadcasting and the limits.
    pub fn infer(&self, args: &[&Type]) -> Result<Type> {
        let Type { kind, shape } = args[0];
        let joined = || Kind::join_all(args.iter().map(|arg| arg.kind));
        let around = |axis: usize, replaced: usize, middle: &[usize]| {
            Shape::joined(&Shape::joined(&shape[..axis], middle), &shape[axis + replaced..])
        };
        let (kind, shape) = match self {
            Op::Map(Func::Cast(kind)) => (*kind, shape.clone()),
            Op::Map(func) => (joined(), broadcast(func.name(), args.iter().map(|arg| &arg.shape[..]))?),
            Op::Reduce { axes, keep, .. } => (*kind, axes.reduce(shape, *keep)),
            Op::Arg { axis, .. } => (Kind::I64, around(*axis, 1, &[])),
            Op::Cumsum { .. } | Op::Detach | Op::Custom(_) => (*kind, shape.clone()),
            Op::View(map) => (*kind, map.shape()),
            Op::Reshape(shape) => (*kind, Shape::clone(shape)),
            Op::Place(placement) => (joined(), placement.shape.clone()),
            Op::Product(product) => (joined(), product.shape.clone()),
            Op::Take { axis } => (*kind, around(*axis, 1, &args[1].shape)),
            Op::Put { axis, len } => (*kind, around(*axis, args[1].shape.len(), &[*len])),
            Op::Draw(draw) => (draw.dtype.into(), draw.shape.clone()),
        };
        checked_size(self.name(), &shape)?;
        Ok(Type::new(kind, shape))
    }
}

/// One value in a recorded function. It refers only to earlier ones.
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
}

/// A recorded function: a flat list of values, and those that it returns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub results: Vec<usize>,
}

impl Graph {
    pub fn push(&mut self, ty: Type, source: Source) -> usize {
        self.nodes.push(Node { ty, source });
        self.nodes.len() - 1
    }

    /// For each node, how many times the results and the steps that they need read it.
    pub fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.nodes.len()];
        self.results.iter().for_each(|&result| readers[result] += 1);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let Source::Step(_, args) = &node.source
                && readers[index] > 0
            {
                args.iter().for_each(|&arg| readers[arg] += 1);
            }
        }
        readers
    }
}
