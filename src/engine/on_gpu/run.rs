//! Hands tensors to a plan's shaders, and makes tensors of what they give.

use std::sync::Arc;

use itertools::Itertools;

use crate::engine::cache::digest_of;
use crate::engine::run::{Form, Runnable};
use crate::error::Result;
use crate::gpu::{Check, Operand, Routine};
use crate::ir::{Graph, Kind, Scalar};
use crate::plan::{Limits, Origin, Output, Split, plan, split};
use crate::shape::Layout;
use crate::tensor::{Gpu, Resident, Tensor};

/// Beside those of a sweep's accesses, a shader may bind the cells for its faults, and the totals of its rows.
const RESERVED_BINDINGS: usize = 2;

/// All that a plan depends on, of a tensor that is not traced: its kind, its layout, and whether it is on the GPU.
pub(super) struct Seat(Kind, Option<Arc<Layout>>, bool);

impl Seat {
    fn lent(tensor: &Tensor) -> (Kind, Option<&Arc<Layout>>, bool) {
        (tensor.kind(), tensor.layout(), tensor.resident().is_some())
    }

    pub fn digest(gpu: &Gpu, tensors: &[&Tensor]) -> u64 {
        tensors.iter().fold(gpu.0.device.id, |digest, tensor| digest_of((digest, Seat::lent(tensor))))
    }
}

/// A graph, ready to run on one GPU, on inputs of certain forms.
pub(crate) struct GpuRunnable {
    device: u64,
    seats: Vec<Seat>,
    /// What computes its plain numbers, which are further inputs of the routine.
    host: Option<Runnable>,
    routine: Routine,
    outputs: Vec<Output>,
}

/// The processor's part never reads an input that is on the GPU, so any number can stand for one.
fn at_hand(input: &Tensor) -> &Tensor {
    static NOTHING: Tensor = Tensor::Scalar(Scalar::ZERO);
    if input.resident().is_some() { &NOTHING } else { input }
}

fn plain_numbers(host: Option<&Runnable>, inputs: &[&Tensor]) -> Result<Vec<Tensor>> {
    host.map_or(Ok(Vec::new()), |host| host.all(|k| at_hand(inputs[k]), 0..0))
}

impl GpuRunnable {
    /// It comes with roughly the memory that keeping it costs.
    pub(super) fn new(gpu: &Gpu, graph: &Graph, inputs: &[&Tensor]) -> Result<(GpuRunnable, usize)> {
        let device = &gpu.0.device;
        let Split { host, device: rest } =
            split(graph, &inputs.iter().map(|input| input.resident().is_none()).collect_vec());
        let make_host = || Runnable::new(&host, &inputs.iter().copied().map(at_hand).collect_vec());
        let host = (!host.results.is_empty()).then(make_host).transpose()?;
        let numbers = plain_numbers(host.as_ref(), inputs)?;
        let all = inputs.iter().copied().chain(&numbers).collect_vec();
        let layouts = Form::of_each(&all)?.iter().map(Form::input_layout).collect_vec();
        let accesses = Limits::WIDEST.accesses.min(device.abilities.bindings - RESERVED_BINDINGS);
        let (work, mut outputs) = plan(
            &rest,
            &layouts,
            Limits { accesses, cost: device.abilities.shader_cost, repeats_entries: false },
        );
        outputs
            .iter_mut()
            .zip(&graph.results)
            .for_each(|(output, &result)| output.kind = graph.nodes[result].ty.kind);
        let routine =
            Routine::new(work, &layouts.iter().map(|(_, layout)| layout.is_none()).collect_vec(), device)?;
        let seat = |input: &&Tensor| {
            let (kind, layout, is_resident) = Seat::lent(input);
            Seat(kind, layout.cloned(), is_resident)
        };
        let bytes = 512 + routine.bytes() + host.as_ref().map_or(0, Runnable::bytes);
        Ok((
            GpuRunnable {
                device: device.id,
                seats: inputs.iter().map(seat).collect(),
                host,
                routine,
                outputs,
            },
            bytes,
        ))
    }

    pub(super) fn fits(&self, gpu: &Gpu, inputs: &[&Tensor]) -> bool {
        let seats =
            self.seats.iter().map(|Seat(kind, layout, is_resident)| (*kind, layout.as_ref(), *is_resident));
        self.device == gpu.0.device.id && seats.eq(inputs.iter().copied().map(Seat::lent))
    }

    pub(super) fn run(&self, gpu: &Gpu, inputs: &[&Tensor]) -> Result<Vec<Tensor>> {
        let (device, numbers) = (&gpu.0.device, plain_numbers(self.host.as_ref(), inputs)?);
        let input = |k: usize| inputs.get(k).copied().unwrap_or_else(|| &numbers[k - inputs.len()]);
        let operand = |(k, &is_read): (usize, &bool)| match (input(k), input(k).resident()) {
            (_, Some(resident)) => Ok(Operand::Stored(resident.memory.clone(), resident.offset)),
            (Tensor::Scalar(number), _) => Ok(Operand::Number(*number)),
            (tensor, _) if is_read || tensor.size() == 0 => {
                gpu.copy_of(tensor.flat()?.expect("it is not traced"))
            }
            _ => Ok(Operand::Number(Scalar::ZERO)),
        };
        let operands = self.routine.is_read.iter().enumerate().map(operand).collect::<Result<_>>()?;
        let mut check = device.all_of(inputs.iter().filter_map(|input| Some(&input.resident()?.check)))?;
        let results = self.routine.run(device, operands, &mut check)?;
        self.outputs.iter().map(|output| shown(output, gpu, &results, &check, input)).collect()
    }
}

fn shown<'a>(
    output: &Output,
    gpu: &Gpu,
    results: &[Operand],
    check: &Check,
    input: impl Fn(usize) -> &'a Tensor,
) -> Result<Tensor> {
    let (layout, kind) = (output.layout.clone(), output.kind);
    let repeated = |number: Scalar| {
        let number = number.cast(kind).expect("a result is stored in its own type");
        if output.is_scalar { Ok(Tensor::Scalar(number)) } else { Tensor::repeating(number, layout.clone()) }
    };
    let on_gpu = |memory: &Arc<_>, start: usize, check: &Check| {
        let (memory, offset) = (Arc::clone(memory), start.wrapping_add_signed(output.offset));
        Ok(Resident { gpu: gpu.clone(), memory, offset, layout: layout.clone(), kind, check: check.clone() }
            .into_tensor())
    };
    match output.of {
        Origin::Number(number) => repeated(number),
        Origin::Computed(index) => match &results[index] {
            Operand::Stored(memory, start) => on_gpu(memory, *start, check),
            Operand::Number(number) => repeated(*number),
        },
        Origin::Input(index) => match (input(index), input(index).resident()) {
            (_, Some(resident)) => on_gpu(&resident.memory, resident.offset, &resident.check),
            (Tensor::Scalar(number), _) => repeated(*number),
            (tensor, _) => {
                match tensor.flat()?.expect("it is not traced").with_layout(output.offset, layout.clone()) {
                    Tensor::Scalar(number) => repeated(number),
                    view => Ok(view),
                }
            }
        },
    }
}
