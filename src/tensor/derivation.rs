//! What a gradient tape holds for each value: how it came about.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Tensor;
use crate::error::Result;
use crate::ir::{Kind, Op};
use crate::shape::{AxisMap, Layout, Shape};

/// `sources` are the arguments' places on the tape, where they have one.
#[derive(Clone)]
pub(crate) enum Derivation {
    /// A parameter, or one of the results of a `Call`.
    Given,
    Step {
        op: Op,
        args: SmallVec<Held, 2>,
        sources: SmallVec<Option<usize>, 2>,
        result: Held,
    },
    /// A compiled function or a loop, whose `results` take the places just before this one.
    Call {
        rule: Arc<CallRule>,
        sources: SmallVec<Option<usize>, 2>,
        results: usize,
    },
}

/// From the gradients of a call's results, where they have any, to shares for its arguments, by index.
pub(crate) type CallRule = dyn Fn(&[Option<Tensor>]) -> Result<Vec<(usize, Share)>> + Send + Sync;

/// A tensor, or only its shape and type if no derivative will read its numbers.
#[derive(Clone)]
pub(crate) enum Held {
    Value(Tensor),
    Type(Arc<Layout>, Kind),
}

impl Held {
    #[inline]
    pub fn new(tensor: &Tensor, is_read: bool) -> Held {
        match tensor.primal() {
            Tensor::Flat(flat) if !is_read => Held::Type(flat.layout.clone(), flat.buffer.dtype().into()),
            resident if !is_read && resident.is_on_a_gpu() && !resident.is_scalar() => {
                Held::Type(resident.layout().expect("it is stored").clone(), resident.kind())
            }
            _ => Held::Value(tensor.clone()),
        }
    }

    #[inline]
    pub fn value(&self) -> &Tensor {
        let Held::Value(tensor) = self else { unreachable!("a derivative reads only what `Op::reads` says") };
        tensor
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        match self {
            Held::Value(tensor) => tensor.shape(),
            Held::Type(layout, _) => layout.shape.clone(),
        }
    }

    #[inline]
    pub fn size(&self) -> usize {
        match self {
            Held::Value(tensor) => tensor.size(),
            Held::Type(layout, _) => layout.size,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Held::Value(tensor) => tensor.kind(),
            Held::Type(_, kind) => *kind,
        }
    }
}

/// One step's contribution to the gradient of a value of `shape`. A step that read only a part hands back only that.
#[derive(Clone)]
pub(crate) enum Share {
    Whole(Tensor),
    Viewed { shape: Shape, map: Arc<AxisMap>, z: Tensor },
    Taken { shape: Shape, axis: usize, positions: Tensor, z: Tensor },
}

impl Share {
    /// Its gradient, and then its positions if it has any.
    pub fn tensors_mut(&mut self) -> impl Iterator<Item = &mut Tensor> {
        let pair = match self {
            Share::Whole(z) | Share::Viewed { z, .. } => [Some(z), None],
            Share::Taken { z, positions, .. } => [Some(z), Some(positions)],
        };
        pair.into_iter().flatten()
    }
}
