//! Primitives, graphs and tasks, as plain data. Every other operation is composed from these primitives.
//!
//! Planning, derivatives and lifting each have an exhaustive `match` on [`Op`], so the compiler lists what a new one lacks.

mod division;
mod draw;
mod failure;
mod fold;
mod func;
pub(crate) mod generators;
mod graph;
mod infer;
mod matrix;
mod table;
pub(crate) mod task;
mod types;
mod verify;

use std::{any::Any, sync::Arc};

pub(crate) use division::{floored, floored_integers};
pub(crate) use draw::{Distribution, Draw};
pub(crate) use failure::failure;
pub(crate) use fold::Fold;
pub(crate) use func::{Among, Func, Prim, Shared};
pub(crate) use graph::{Graph, Loop, Node, Source};
pub(crate) use matrix::MatrixOp;
pub(crate) use table::{COSTLY, with_functions};
pub use types::{DType, Scalar};
pub(crate) use types::{Kind, Type, nearest_integer};

use crate::shape::{AxisMap, AxisSet, Shape};

/// A primitive operation. Its arguments are stored in one element type, indices and keys aside.
/// A half float may stand wherever `F32` does.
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
    /// `y[i] = x[i] + factor[i] * y[i - 1]` along the last axis of two arguments of one shape, from `y[-1] = start`.
    /// It covers running products, and its derivatives are more of itself.
    Recurrence {
        start: u8,
    },
    Sort(Sorting),
    /// A factorisation or a solver, on the last two axes of arguments whose other axes are equal.
    Matrix(MatrixOp),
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
    /// `Take`, where each line along the axis has positions of its own. Their other axes are the first argument's.
    TakeAlong {
        axis: usize,
    },
    /// The opposite of `TakeAlong`, for two arguments of one shape.
    PutAlong {
        axis: usize,
        len: usize,
    },
    /// For each number in a row of the second argument, how many come before it in that row of the first.
    /// Those rows are sorted, and not empty.
    Search {
        counts_equals: bool,
    },
    /// Random numbers from a key's stream and position.
    Draw(Arc<Draw>),
    Detach,
    /// The first argument, with a user's rule for its gradient by the others.
    Custom(Shared<dyn Any + Send + Sync>),
}

/// The first `count` numbers of each row in a stable order, in which -0 equals 0 and NaN always comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sorting {
    pub count: usize,
    pub descending: bool,
    /// It gives where they came from, in place of the numbers. Only so may `count` be less than a whole row.
    pub positions: bool,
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

impl Op {
    pub fn name(&self) -> &'static str {
        match self {
            Op::Map(func) => func.name(),
            Op::Reduce { how, .. } => how.name(),
            Op::Arg { how: Fold::Min, .. } => "argmin",
            Op::Arg { .. } => "argmax",
            Op::Cumsum { .. } => "cumsum",
            Op::Recurrence { .. } => "cumprod",
            Op::Sort(_) => "sort",
            Op::Matrix(op) => op.name(),
            Op::View(_) => "view",
            Op::Reshape(_) => "reshape",
            Op::Place(_) => "place",
            Op::Product(_) => "product",
            Op::Take { .. } | Op::TakeAlong { .. } => "take",
            Op::Put { .. } | Op::PutAlong { .. } => "put",
            Op::Search { .. } => "searchsorted",
            Op::Draw(_) => "draw",
            Op::Detach => "detach",
            Op::Custom(_) => "custom_gradient",
        }
    }

    /// Whether a gradient flows back through it from a result of this kind.
    #[inline]
    pub fn passes_gradient(&self, result: Kind) -> bool {
        let is_constant = matches!(self, Op::Detach | Op::Matrix(MatrixOp::Lu))
            || matches!(self, Op::Map(func) if func.is_comparison());
        !is_constant && result.stored() != DType::I64
    }

    /// Whether no GPU can run it.
    #[inline]
    pub fn needs_the_cpu(&self) -> bool {
        matches!(self, Op::Map(Func::Prim(_)) | Op::Matrix(_))
    }

    /// What its derivatives read. A tape keeps nothing else, so a rule that reads more fails in every law.
    #[inline]
    pub fn reads(&self) -> Reads {
        match self {
            Op::Map(func) => func.reads(),
            Op::Reduce { how: Fold::Max | Fold::Min, .. } | Op::Recurrence { .. } | Op::Matrix(_) => {
                Reads::All
            }
            Op::Product(_) | Op::Take { .. } | Op::Put { .. } => Reads::Others,
            Op::TakeAlong { .. } | Op::PutAlong { .. } => Reads::Others,
            Op::Custom(_) | Op::Sort(_) => Reads::Args,
            Op::Reduce { .. } | Op::Cumsum { .. } | Op::View(_) | Op::Reshape(_) | Op::Place(_) => {
                Reads::Nothing
            }
            Op::Arg { .. } | Op::Search { .. } | Op::Draw(_) | Op::Detach => Reads::Nothing,
        }
    }
}

/// What the derivative by one of a step's arguments reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reads {
    Nothing,
    Result,
    /// The step's other arguments.
    Others,
    Args,
    All,
}

impl Reads {
    #[inline]
    pub fn result(self) -> bool {
        matches!(self, Reads::Result | Reads::All)
    }

    /// Whether an argument is read, where a gradient is wanted for `wanted` many, which may include itself.
    #[inline]
    pub fn argument(self, is_wanted: bool, wanted: usize) -> bool {
        match self {
            Reads::Nothing | Reads::Result => false,
            Reads::Others => wanted > usize::from(is_wanted),
            Reads::Args | Reads::All => wanted > 0,
        }
    }
}
