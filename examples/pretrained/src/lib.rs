//! Models from a model hub, written on little-tensor. Each struct's fields are named as the hub names its weights.

pub mod folder;
pub mod gpt2;
pub mod language;
pub mod layers;
pub mod llama;
pub mod pictures;
pub mod resnet;

use std::process::ExitCode;

/// How a program ends: with its error and that error's causes, and never a backtrace.
pub fn reported(outcome: anyhow::Result<()>) -> ExitCode {
    outcome
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
