//! A second back end for the same tasks: each becomes one or more compute shaders, which `wgpu` runs.
//!
//! `kernels` writes the shaders, from the functions in `wgsl`. A [`Routine`] holds those of one graph, and hands them
//! to a [`Device`], which runs them in order and is waited for only when numbers are read.

mod device;
mod kernels;
mod routine;
mod turns;
mod wgsl;

pub(crate) use device::{Check, Device, Memory, adapters, describe};
pub(crate) use routine::{Operand, Routine};
