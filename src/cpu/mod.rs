//! Buffers, vector loops, matrix products and threads. Nearly all the `unsafe` code of the crate is here.
//!
//! The layers above describe work as tasks, which are plain data. A [`Routine`] runs them on the processor.

#![allow(unsafe_code)]

mod bands;
mod buffer;
mod caches;
mod drift;
mod early;
mod element;
mod exponential;
mod index;
mod inner;
#[cfg(feature = "linalg")]
mod linalg;
mod lines;
mod math;
mod memory;
#[cfg(feature = "native")]
mod native;
mod normal;
mod product;
mod put;
mod random;
mod recurrence;
mod routine;
mod running;
pub(crate) mod short;
mod sort;
mod special;
mod sweep;
mod threads;
mod unrolled;
mod vector;
mod widen;

use std::sync::OnceLock;

pub(crate) use buffer::Buffer;
pub use element::Element;
pub(crate) use element::with_element;
pub(crate) use memory::out_of_memory;
pub(crate) use random::mix;
pub(crate) use routine::{Datum, Finished, Routine};
pub(crate) use threads::for_each_run;

use crate::error::Result;
use crate::ir::task::Access;

/// Where each slot starts, during one run.
#[derive(Clone, Copy)]
struct Pointers<'a>(&'a [*mut u8]);

// SAFETY: these are only addresses. Each kernel gives its threads separate elements to write.
unsafe impl Sync for Pointers<'_> {}

impl Pointers<'_> {
    #[inline(always)]
    fn get(self, slot: usize) -> *mut u8 {
        self.0[slot]
    }

    #[inline(always)]
    fn start<T>(self, access: &Access) -> *mut T {
        self.get(access.slot).cast::<T>().wrapping_offset(access.offset)
    }
}

/// Lets the parts of a kernel report from any thread, and gives an error if one did.
fn first_error(work: impl FnOnce(&(dyn Fn(Result<()>) + Sync))) -> Result<()> {
    let first = OnceLock::new();
    work(&|outcome| _ = outcome.map_err(|error| first.set(error)));
    first.into_inner().map_or(Ok(()), Err)
}
