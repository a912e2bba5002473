//! The way from a primitive or a graph to its results, where an operand is on a GPU.

mod run;
mod transfer;

use std::sync::Arc;

pub(crate) use run::GpuRunnable;
use run::Seat;

use super::cache::{Cache, digest_of};
use super::recent::graph_of;
use crate::error::{Error, Result};
use crate::ir::{Graph, Op};
use crate::shape::{Layout, checked_size, reshaped_strides};
use crate::tensor::{Gpu, Tensor};

/// The GPU that any of these is on. None may be traced.
#[inline]
pub(crate) fn gpu_of<'a>(tensors: &[&'a Tensor]) -> Result<Option<&'a Gpu>> {
    let mut gpus = tensors.iter().filter_map(|tensor| tensor.resident()).map(|resident| &resident.gpu);
    let Some(first) = gpus.next() else { return Ok(None) };
    match gpus.find(|&other| other != first) {
        None => Ok(Some(first)),
        Some(other) => Err(Error::new(
            "gpu",
            format!("the operands are on GPUs that were opened apart: {first}, and {other}"),
            "move them to one with `to`; to share a GPU, clone it instead of opening it again",
        )),
    }
}

pub(super) fn evaluate(gpu: &Gpu, op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    static PLANNED: Cache<(Op, GpuRunnable)> = Cache::within(4096, 32 << 20);
    if let Some(view) = as_view(op, args[0])? {
        return Ok(view);
    }
    let planned = PLANNED.find_or_make(
        || digest_of((op, Seat::digest(gpu, args))),
        |(own, runnable)| own == op && runnable.fits(gpu, args),
        || {
            GpuRunnable::new(gpu, &graph_of(op, args)?, args)
                .map(|(runnable, bytes)| ((op.clone(), runnable), bytes))
        },
    )?;
    Ok(planned.1.run(gpu, args)?.swap_remove(0))
}

fn as_view(op: &Op, first: &Tensor) -> Result<Option<Tensor>> {
    Ok(match (op, first.resident()) {
        (Op::Detach | Op::Custom(_), _) => Some(first.clone()),
        (Op::View(map), Some(resident)) if !first.is_plain_number() => {
            checked_size("view", &map.shape())?;
            let (offset, strides) = map.apply(&resident.layout.strides);
            Some(resident.with_layout(offset, Arc::new(Layout::new(map.shape(), strides))))
        }
        (Op::Reshape(shape), Some(resident)) if !first.is_plain_number() => {
            reshaped_strides(&resident.layout.shape, &resident.layout.strides, shape)
                .map(|strides| resident.with_layout(0, Arc::new(Layout::new((**shape).clone(), strides))))
        }
        _ => None,
    })
}

/// The results of `graph`, whose plans `known` keeps.
pub(crate) fn run_on_gpu(
    gpu: &Gpu,
    graph: &Graph,
    known: &Cache<GpuRunnable>,
    inputs: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let make = || GpuRunnable::new(gpu, graph, inputs);
    known
        .find_or_make(|| Seat::digest(gpu, inputs), |runnable| runnable.fits(gpu, inputs), make)?
        .run(gpu, inputs)
}
