//! Buffers, vector loops, matrix products and threads. This is the only `unsafe` code in the crate.
//!
//! The layers above describe work as [`Task`]s, which are plain data, and run it as a [`Routine`].

#![allow(unsafe_code)]

mod buffer;
mod drift;
mod element;
mod index;
mod lanes;
mod lines;
mod math;
mod memory;
mod normal;
mod product;
mod random;
mod routine;
pub(crate) mod short;
mod sweep;
mod task;
mod threads;
mod vector;

use std::sync::OnceLock;

pub(crate) use buffer::Buffer;
pub use element::Element;
pub(crate) use element::with_element;
pub(crate) use memory::out_of_memory;
pub(crate) use product::splits_its_sum;
pub(crate) use random::mix;
pub(crate) use routine::{Clocks, Datum, Feedback, Routine};
pub(crate) use task::{
    Access, IndexTask, LONGEST_ROW, LineTask, MOST_ACCESSES, Mode, ProductTask, SPARSEST, Summand, SweepTask,
    Task, Term, Write,
};

use crate::error::{Error, Result};
use crate::op::{DType, Func};

/// The type and length of each numbered buffer of a routine.
#[derive(Default)]
pub(crate) struct Slots(Vec<(DType, usize)>);

impl Slots {
    pub fn add(&mut self, dtype: DType, len: usize) -> usize {
        self.0.push((dtype, len));
        self.0.len() - 1
    }

    pub fn len(&self, slot: usize) -> usize {
        self.0[slot].1
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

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

/// Why an operation on integers had no right answer. Without `func`, it was a sum.
#[cold]
fn integer_error(func: Option<&Func>) -> Error {
    match func {
        Some(Func::Cast(_)) => Error::new(
            "cast",
            "a number is NaN, infinite or too large for i64",
            "replace such numbers first, with `select` or `clamp`",
        ),
        _ => Error::new(
            func.map_or("sum", Func::name),
            "the result overflows i64",
            "cast to a float type first",
        ),
    }
}
