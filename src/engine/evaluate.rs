//! Computes a primitive now, on tensors that are not traced.

use std::sync::Arc;

use super::recent::{Known, with_plan};
use crate::cpu::{Element, for_each_run, with_element};
use crate::error::Result;
use crate::ir::{DType, Kind, Op, Placement, Scalar};
use crate::shape::{Layout, checked_size, reshaped_strides};
use crate::tensor::Tensor;

pub(super) fn evaluate(op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    #[cfg(feature = "gpu")]
    if let Some(gpu) = super::gpu_of(args)? {
        return super::on_gpu::evaluate(gpu, op, args);
    }
    match without_plan(op, args)? {
        Some(result) => Ok(result),
        None => {
            with_plan(Known::As(op), args, &|| Ok(op.clone()), |planned| planned.runnable.one(|k| args[k]))
        }
    }
}

/// The answer, where it needs no plan: views, and copies of whole elements.
#[inline]
fn without_plan(op: &Op, args: &[&Tensor]) -> Result<Option<Tensor>> {
    Ok(match (op, args[0].flat()?) {
        (Op::Detach | Op::Custom(_), _) => Some(args[0].clone()),
        (Op::View(map), Some(flat)) => {
            checked_size("view", &map.shape())?;
            Some(flat.viewed(map))
        }
        (Op::View(map), None) if !map.axes.is_empty() => {
            let (Tensor::Scalar(number), shape) = (args[0], map.shape()) else {
                unreachable!("it is not traced")
            };
            checked_size("view", &shape)?;
            Some(Tensor::repeating(*number, Arc::new(Layout::new(shape, map.apply(&[]).1)))?)
        }
        (Op::Reshape(shape), Some(flat)) => reshaped_strides(&flat.layout.shape, &flat.layout.strides, shape)
            .map(|strides| flat.with_layout(0, Arc::new(Layout::new((**shape).clone(), strides)))),
        (Op::Place(placement), _) if args.len() > 8 && !args.iter().any(|arg| arg.dtype().is_half()) => {
            with_element!(args[0].dtype(), T => place_elements::<T>(placement, args)?, _half => None)
        }
        _ => None,
    })
}

/// Places many whole elements, as `ext` and its gradient do, without planning a loop for each.
fn place_elements<T: Element>(placement: &Placement, parts: &[&Tensor]) -> Result<Option<Tensor>> {
    const LONG: usize = 256;
    let Placement { shape, maps, disjoint } = placement;
    let indices = maps.iter().map(|map| map.as_element(shape)).collect::<Option<Vec<_>>>();
    let Some(indices) = indices.filter(|_| *disjoint || T::DTYPE != DType::I64) else { return Ok(None) };
    let fill = |out: &mut [T]| {
        let len = parts[0].size();
        if *disjoint && len >= LONG && parts.len() == shape[0] {
            let mut in_order = parts.to_vec();
            indices.iter().zip(parts).for_each(|(&index, part)| in_order[index] = part);
            return for_each_run(out, len, |index, out| in_order[index].copy_to(out));
        }
        out.fill(T::default());
        if *disjoint {
            return parts
                .iter()
                .zip(indices)
                .for_each(|(part, index)| part.copy_to(&mut out[index * len..][..len]));
        }
        // Each element is summed in double precision, so that single precision does not drift.
        let (mut placed, mut sums) = (indices.into_iter().zip(parts).collect::<Vec<_>>(), vec![0.0; len]);
        placed.sort_by_key(|&(index, _)| index);
        for same in placed.chunk_by(|a, b| a.0 == b.0) {
            let out = &mut out[same[0].0 * len..][..len];
            if let [(_, only)] = same {
                only.copy_to(out);
                continue;
            }
            for (_, part) in same {
                part.copy_to(out);
                sums.iter_mut().zip(&*out).for_each(|(sum, x)| *sum += x.to_scalar().to_f64());
            }
            for (x, sum) in out.iter_mut().zip(&mut sums) {
                *x = T::from_scalar(Scalar::float(Kind::F64, std::mem::take(sum)));
            }
        }
    };
    Tensor::filled("stack", shape, fill).map(Some)
}
