//! The GPU gives what the CPU gives. It needs the feature `gpu`, and fails where there is no device.
//!
//! Each test runs on the best device as it is, and again held to WebGPU's default features and limits.

#[path = "../conformance/case.rs"]
mod case;
mod conformance;
mod functions;
mod kernels;
#[path = "../conformance/layers.rs"]
mod layers;
#[path = "../conformance/operations.rs"]
mod operations;
mod programs;
mod promises;
#[path = "../conformance/runner.rs"]
mod runner;
#[path = "../conformance/science.rs"]
mod science;
#[path = "../laws/support.rs"]
#[allow(dead_code, reason = "the laws use the rest")]
mod support;
mod training;

use std::sync::LazyLock;

use little_tensor::Gpu;
use little_tensor::prelude::*;
use support::{Verdict, about, within};

/// All tests share them, so that each shader is compiled once.
static GPUS: LazyLock<[Gpu; 2]> = LazyLock::new(|| {
    let gpu = Gpu::open().unwrap();
    println!("on {gpu}");
    let portable = gpu.portable().unwrap();
    [gpu, portable]
});

/// The float types that a device computes in.
fn floats(gpu: &Gpu) -> &'static [DType] {
    if gpu.has_f64() { &[DType::F32, DType::F64] } else { &[DType::F32] }
}

fn moved(tensors: &[Tensor], gpu: &Gpu) -> Vec<Tensor> {
    tensors.iter().map(|t| t.to(gpu)).collect()
}

/// `f` gives on each device, eager and compiled, what it gives on the CPU.
fn as_on_the_cpu(what: &str, tolerance: f64, inputs: &[Tensor], f: impl Fn(&[Tensor]) -> Tensor) -> Verdict {
    let want = f(inputs);
    GPUS.iter().try_for_each(|gpu| {
        let there = moved(inputs, gpu);
        let shapes: Vec<_> = inputs.iter().map(Tensor::shape).collect();
        about(format_args!("{what} of {shapes:?}"), || {
            about("eager", || within(tolerance, &f(&there), &want))?;
            about("compiled", || within(tolerance, &compile(&f)(&there), &want))
        })
    })
}
