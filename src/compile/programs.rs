//! The recordings of one function, one for each set of shapes and types.

use std::borrow::Borrow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cache::Cache;
use super::program::{Again, Program};
use super::ready::{ReadyCall, ReadyCalls, Settings};
use super::record::{is_recording, record};
use crate::error::Result;
use crate::op::Type;
use crate::ops::{all_results, one_result};
use crate::tensor::Tensor;

/// A function to record.
pub(crate) type OnList<'a> = dyn Fn(&[Tensor]) -> Vec<Tensor> + 'a;

pub(crate) struct Programs<S = ()> {
    ready: ReadyCalls<S>,
    latest: Cache<(S, Vec<Type>), Program>,
}

impl<S: Settings> Programs<S> {
    pub const fn new() -> Self {
        Programs { ready: ReadyCalls::new(), latest: Cache::new() }
    }

    /// The results of `f`, which is recorded unless it has been for these settings and types.
    #[inline(always)]
    pub fn all(&self, settings: S, args: &[impl Borrow<Tensor>], f: &OnList<'_>) -> Result<Vec<Tensor>> {
        match self.ready_call(settings, args) {
            Some(call) => all_results(&call.plan, call.inputs(args), None),
            None => self.repeat(settings, args.iter().map(Borrow::borrow), f, None),
        }
    }

    /// Like `all`, where `f` has one result.
    #[inline(always)]
    pub fn one(&self, settings: S, args: &[impl Borrow<Tensor>], f: &OnList<'_>) -> Result<Tensor> {
        match self.ready_call(settings, args) {
            Some(call) => one_result(&call.plan, call.inputs(args)),
            None => Ok(self.repeat(settings, args.iter().map(Borrow::borrow), f, None)?.swap_remove(0)),
        }
    }

    /// Inside a recording there is none, since `f` may then read a symbol that is no argument.
    #[inline(always)]
    fn ready_call(&self, settings: S, args: &[impl Borrow<Tensor>]) -> Option<&ReadyCall<S>> {
        if is_recording() { None } else { self.ready.find(settings, args) }
    }

    /// Like `all`, where `f` takes a state and then two clocks, and gives the next state and then a scalar.
    /// If the kernels can go on from their own results, with no tensors made between, `again` is asked whether to.
    #[inline(never)]
    pub fn repeat<'a>(
        &self,
        settings: S,
        args: impl IntoIterator<Item = &'a Tensor>,
        f: &OnList<'_>,
        again: Option<&mut Again<'_>>,
    ) -> Result<Vec<Tensor>> {
        let args: SmallVec<&Tensor, 8> = args.into_iter().collect();
        if is_recording() {
            return Ok(f(&args.into_iter().cloned().collect::<Vec<_>>()));
        }
        let fits = |(known, types): &(S, Vec<Type>)| {
            *known == settings
                && types.len() == args.len()
                && args.iter().zip(types).all(|(arg, ty)| arg.has_type(ty))
        };
        let program = match self.latest.find(fits) {
            Some(program) => program,
            None => {
                let types: Vec<Type> = args.iter().copied().map(Tensor::ty).collect();
                let program = Arc::new(Program::new(record(types.clone(), |args| Ok(f(args)))?));
                // A traced capture belongs to one tape, and the next call may be under another.
                if program.captures.iter().any(|capture| capture.trace().is_some()) {
                    return program.repeat(args.iter().copied(), again);
                }
                self.latest.keep((settings, types), program.clone());
                program
            }
        };
        self.ready.offer(settings, &args, || program.ready_call(settings, &args).ok());
        program.repeat(args.iter().copied(), again)
    }
}
