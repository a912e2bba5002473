//! The type of a primitive's result.

use super::{Func, Kind, Op, Sorting, Type};
use crate::error::Result;
use crate::shape::{Shape, broadcast, checked_size};

impl Op {
    /// Callers have checked everything but broadcasting and the limits.
    pub fn infer(&self, args: &[&Type]) -> Result<Type> {
        let Type { kind, shape } = args[0];
        let joined = || Kind::join_all(args.iter().map(|arg| arg.kind));
        let around = |axis: usize, replaced: usize, middle: &[usize]| {
            Shape::joined(&Shape::joined(&shape[..axis], middle), &shape[axis + replaced..])
        };
        let (kind, shape) = match self {
            Op::Map(Func::Cast(kind)) => (*kind, shape.clone()),
            Op::Map(func) => (joined(), broadcast(func.name(), args.iter().map(|arg| &arg.shape[..]))?),
            Op::Reduce { axes, keep, .. } => (kind.widened(), axes.reduce(shape, *keep)),
            Op::Arg { axis, .. } => (Kind::I64, around(*axis, 1, &[])),
            Op::Cumsum { .. } => (kind.widened(), shape.clone()),
            Op::Detach | Op::Custom(_) => (*kind, shape.clone()),
            Op::Recurrence { .. } => (joined(), shape.clone()),
            Op::Sort(Sorting { count, positions, .. }) => {
                (if *positions { Kind::I64 } else { kind.widened() }, around(shape.len() - 1, 1, &[*count]))
            }
            Op::Matrix(op) => {
                let (batch, matrix) = shape.split_last_chunk().expect("its rank was checked");
                let columns = args.get(1).map_or(0, |b| b.shape[shape.len() - 1]);
                (kind.widened(), Shape::joined(batch, &op.result(*matrix, columns)))
            }
            Op::View(map) => (*kind, map.shape()),
            Op::Reshape(shape) => (*kind, Shape::clone(shape)),
            Op::Place(placement) if placement.disjoint => {
                (Kind::join_moved(args.iter().map(|arg| arg.kind)), placement.shape.clone())
            }
            Op::Place(placement) => (joined(), placement.shape.clone()),
            Op::Product(product) => (joined(), product.shape.clone()),
            Op::Take { axis } => (kind.widened(), around(*axis, 1, &args[1].shape)),
            Op::Put { axis, len } => (kind.widened(), around(*axis, args[1].shape.len(), &[*len])),
            Op::TakeAlong { .. } => (kind.widened(), args[1].shape.clone()),
            Op::PutAlong { axis, len } => (kind.widened(), around(*axis, 1, &[*len])),
            Op::Search { .. } => (Kind::I64, args[1].shape.clone()),
            Op::Draw(draw) => (draw.dtype.into(), draw.shape.clone()),
        };
        checked_size(self.name(), &shape)?;
        Ok(Type::new(kind, shape))
    }
}
