//! The way from a primitive to its result. Every operation comes in through [`bind`].

mod beside;
mod bind;
mod cache;
mod evaluate;
mod kinds;
mod note;
#[cfg(feature = "gpu")]
mod on_gpu;
mod recent;
mod run;
mod short;

pub(crate) use bind::{bind, bind_known, bind_named, bind_or_panic};
pub(crate) use cache::{Cache, digest_of};
pub(crate) use note::{escaped, node_of, note};
#[cfg(feature = "gpu")]
pub(crate) use on_gpu::{GpuRunnable, gpu_of, run_on_gpu};
pub(crate) use run::{Form, Runnable};
