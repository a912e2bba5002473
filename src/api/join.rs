//! Several tensors as one.

use std::borrow::Cow;
use std::sync::Arc;

use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Kind, Op, Placement};
use crate::shape::{AxisMap, Index, Shape, checked_size, resolve_axis};
use crate::tensor::{Nested, Tensor};

/// The parts in the one element type that they combine to.
fn alike(parts: &[Tensor]) -> Result<Vec<Cow<'_, Tensor>>> {
    let kind = Kind::join_moved(parts.iter().map(Tensor::kind)).dtype().into();
    parts.iter().map(|part| part.settled().to_kind(kind)).collect()
}

pub(super) fn place(
    op: &'static str,
    shape: Shape,
    parts: &[Tensor],
    maps: Vec<Arc<AxisMap>>,
) -> Result<Tensor> {
    checked_size(op, &shape)?;
    let parts = alike(parts)?;
    bind(
        Op::Place(Placement { shape, maps, disjoint: true }.into()),
        &parts.iter().map(|part| &**part).collect::<Vec<_>>(),
    )
    .map_err(|error| error.named(op))
}

/// The shape that all `elements` have.
fn common_shape(op: &'static str, elements: &[Tensor]) -> Result<Shape> {
    let shape = elements[0].shape();
    match elements.iter().position(|element| !element.has_shape(&shape)) {
        None => Ok(shape),
        Some(odd) => {
            let cause =
                format!("element {odd} has shape {}, but element 0 has shape {shape}", elements[odd].shape());
            Err(Error::new(
                op,
                cause,
                "a tensor is rectangular, so give all elements one shape; `pad` can help",
            ))
        }
    }
}

fn stacked(op: &'static str, elements: &[Tensor], mut shape: Shape, axis: usize) -> Result<Tensor> {
    shape.0.insert(axis, elements.len());
    let maps = (0..elements.len()).map(|index| AxisMap::pick(&shape, axis, index).into()).collect();
    place(op, shape, elements, maps)
}

/// The tensor with these elements.
pub(crate) fn nest(op: &'static str, elements: &[Tensor]) -> Result<Tensor> {
    if elements.is_empty() {
        return Tensor::try_zeros([0]);
    }
    let shape = common_shape(op, elements)?;
    if elements.iter().any(|element| !element.settled().is_at_hand()) {
        return stacked(op, elements, shape, 0);
    }
    checked_size(op, &Shape::joined(&[elements.len()], &shape))?;
    Ok(Tensor::Nested(Arc::new(Nested::new(alike(elements)?.into_iter().map(Cow::into_owned).collect()))))
}

fn first<'a>(op: &'static str, parts: &'a [Tensor]) -> Result<&'a Tensor> {
    parts.first().ok_or_else(|| Error::new(op, "there are no tensors to join", "give at least one"))
}

impl Tensor {
    /// Joins tensors end to end along `axis`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::concat(&[tensor![[1], [2]], tensor![[3], [4]]], 1), tensor![[1, 3], [2, 4]]);
    /// ```
    ///
    /// # Panics
    /// If there are none, the axis is out of range, or their other axes differ.
    #[doc(alias("cat", "concatenate", "hstack", "vstack"))]
    #[track_caller]
    pub fn concat(parts: &[Tensor], axis: impl Index) -> Tensor {
        Tensor::try_concat(parts, axis).or_panic()
    }

    /// [`concat`](Tensor::concat), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_concat(&[tensor![[1]], tensor![[2, 3]]], 0).is_err());
    /// ```
    ///
    /// # Errors
    /// If there are no parts, the axis is out of range, or their other axes differ.
    pub fn try_concat(parts: &[Tensor], axis: impl Index) -> Result<Tensor> {
        let mut shape = first("concat", parts)?.shape();
        let axis = resolve_axis("concat", axis.signed(), shape.len(), &shape)?;
        let (mut maps, mut end) = (Vec::new(), 0usize);
        for (index, part) in parts.iter().enumerate() {
            let own = part.shape();
            if own.len() != shape.len()
                || (0..own.len()).any(|other| other != axis && own[other] != shape[other])
            {
                let cause = format!("cannot join shapes {shape} and {own} (part {index}) along axis {axis}");
                return Err(Error::new(
                    "concat",
                    cause,
                    "all other axes must be equal; `stack` joins along a new axis",
                ));
            }
            maps.push(AxisMap::range(&own, axis, end, own[axis]).into());
            end = end.saturating_add(own[axis]);
        }
        shape.0[axis] = end;
        place("concat", shape, parts, maps)
    }

    /// Joins tensors of one shape along a new axis. `axis` is its place in the result.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::stack(&[tensor![1, 2], tensor![3, 4]], 0), tensor![[1, 2], [3, 4]]);
    /// ```
    ///
    /// # Panics
    /// If there are none, the axis is out of range, or their shapes differ.
    #[track_caller]
    pub fn stack(parts: &[Tensor], axis: impl Index) -> Tensor {
        Tensor::try_stack(parts, axis).or_panic()
    }

    /// [`stack`](Tensor::stack), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_stack(&[tensor![1], tensor![2, 3]], 0).is_err());
    /// ```
    ///
    /// # Errors
    /// If there are no parts, the axis is out of range, or their shapes differ.
    pub fn try_stack(parts: &[Tensor], axis: impl Index) -> Result<Tensor> {
        first("stack", parts)?;
        let shape = common_shape("stack", parts)?;
        let axis = resolve_axis("stack", axis.signed(), shape.len() + 1, &shape)?;
        stacked("stack", parts, shape, axis)
    }
}
