//! A recorded function, and the ways to call it: as kernels, under a derivative, or inside another recording.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::derivatives::{RoundTrip, WithTangents, call_under_gradient, call_with_tangents};
use super::masked::without_hidden_work;
use super::record::replay_on;
use crate::engine::{Cache, Form, Runnable};
use crate::error::Result;
use crate::ir::Graph;
use crate::tensor::{Dual, Recorded, Slope, Tensor, Trace};

pub(super) struct Program {
    pub graph: Graph,
    pub captures: Vec<Tensor>,
    /// Shapes decide the graph, but strides decide the kernels.
    runnables: Cache<Runnable>,
    #[cfg(feature = "gpu")]
    on_gpus: Cache<crate::engine::GpuRunnable>,
    pub round_trips: Cache<RoundTrip>,
    pub with_tangents: Cache<WithTangents>,
}

impl Program {
    pub fn new(Recorded { graph, captures, .. }: Recorded) -> Program {
        Program {
            graph,
            captures,
            runnables: Cache::new(),
            #[cfg(feature = "gpu")]
            on_gpus: Cache::new(),
            round_trips: Cache::new(),
            with_tangents: Cache::new(),
        }
    }

    pub fn call<'a>(&'a self, args: impl IntoIterator<Item = &'a Tensor>) -> Result<Vec<Tensor>> {
        self.call_on(&args.into_iter().chain(&self.captures).map(Tensor::settled).collect::<SmallVec<_, 8>>())
    }

    fn call_on(&self, inputs: &[&Tensor]) -> Result<Vec<Tensor>> {
        match Tensor::innermost(inputs) {
            #[cfg(feature = "gpu")]
            None if let Some(gpu) = crate::engine::gpu_of(inputs)? => {
                crate::engine::run_on_gpu(gpu, &self.graph, &self.on_gpus, inputs)
            }
            None => self.runnable(inputs)?.all(|k| inputs[k], 0..0),
            Some(Trace::Dual(Dual { tape, slope: Slope::Place(_), .. })) => {
                call_under_gradient(self, tape, inputs)
            }
            Some(Trace::Dual(Dual { tape, .. })) => call_with_tangents(self, tape, inputs),
            Some(Trace::Symbol(_)) => replay_on(&self.graph, &inputs.iter().copied().cloned().collect_vec()),
        }
    }

    /// `inputs` are the arguments and then the captures, none of them traced.
    pub fn runnable(&self, inputs: &[&Tensor]) -> Result<Cow<'_, Arc<Runnable>>> {
        let make = || {
            let lighter = without_hidden_work(&self.graph, inputs, inputs.len() - self.captures.len());
            let runnable = Runnable::new(lighter.as_ref().unwrap_or(&self.graph), inputs)?;
            let bytes = runnable.bytes();
            Ok((runnable, bytes))
        };
        self.runnables.find_or_make(
            || Form::digest(0, inputs),
            |known| Form::all_fit(&known.forms, inputs),
            make,
        )
    }

    /// Roughly the memory that only it keeps alive. That includes the constants which the function has built.
    pub fn bytes(&self) -> usize {
        let buffers = self
            .captures
            .iter()
            .filter_map(|capture| if let Tensor::Flat(flat) = capture { Some(&flat.buffer) } else { None });
        let own = buffers
            .into_group_map_by(|buffer| buffer.address())
            .into_values()
            .filter(|same| same[0].owners() <= same.len());
        let nested = self
            .captures
            .iter()
            .filter(|capture| matches!(capture, Tensor::Nested(list) if Arc::strong_count(list) == 1));
        let flat_bytes = own.map(|same| same[0].len() * same[0].dtype().bytes());
        self.graph.bytes()
            + flat_bytes.chain(nested.map(|capture| capture.size() * size_of::<Tensor>())).sum::<usize>()
    }
}
