//! The recordings of one function, one for each set of shapes and types.

use std::borrow::Borrow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cache::Cache;
use super::program::{Again, Program};
use super::purity;
use super::ready::{ReadyCall, ReadyCalls, Settings};
use super::record::{may_be_recording, record};
use crate::error::Result;
use crate::op::Type;
use crate::ops::{all_results, one_result};
use crate::tensor::Tensor;

/// A function to record.
pub(crate) type OnList<'a> = dyn Fn(&[Tensor]) -> Vec<Tensor> + 'a;

pub(crate) struct Programs<S = ()> {
    ready: ReadyCalls<S>,
    latest: Cache<(S, Vec<Type>), Program>,
    /// The function is a user's, and may not be pure.
    is_checked: bool,
}

impl<S: Settings> Programs<S> {
    /// For a function of the library's own.
    pub const fn trusted() -> Self {
        Programs { ready: ReadyCalls::new(), latest: Cache::new(), is_checked: false }
    }

    pub const fn checked() -> Self {
        Programs { ready: ReadyCalls::new(), latest: Cache::new(), is_checked: true }
    }

    /// The results of `f`, which is recorded unless it has been for these settings and types.
    #[inline(always)]
    pub fn all(&self, settings: S, args: &[impl Borrow<Tensor>], f: &OnList<'_>) -> Result<Vec<Tensor>> {
        match self.ready_call(settings, args) {
            Some(call) => all_results(&call.plan, call.inputs(args), None),
            None => self.repeat(settings, args.iter().map(Borrow::borrow), f, 1, None),
        }
    }

    /// Like `all`, where `f` has one result.
    #[inline(always)]
    pub fn one(&self, settings: S, args: &[impl Borrow<Tensor>], f: &OnList<'_>) -> Result<Tensor> {
        match self.ready_call(settings, args) {
            Some(call) => one_result(&call.plan, call.inputs(args)),
            None => Ok(self.repeat(settings, args.iter().map(Borrow::borrow), f, 1, None)?.swap_remove(0)),
        }
    }

    #[inline(always)]
    fn ready_call(&self, settings: S, args: &[impl Borrow<Tensor>]) -> Option<&ReadyCall<S>> {
        let call = self.ready.find(settings, args)?;
        (!self.is_checked || !(may_be_recording() || call.program.calls.leave_to_check())).then_some(call)
    }

    /// Like `all`, where `f` takes a state and then two clocks, and gives the next state and then a scalar.
    /// If the kernels can go on from their own results, with no tensors made between, `again` is asked whether to.
    #[inline(never)]
    pub fn repeat<'a>(
        &self,
        settings: S,
        args: impl IntoIterator<Item = &'a Tensor>,
        f: &OnList<'_>,
        turns: usize,
        again: Option<&mut Again<'_>>,
    ) -> Result<Vec<Tensor>> {
        let args: SmallVec<&Tensor, 8> = args.into_iter().collect();
        if args.iter().any(|arg| arg.is_symbolic()) {
            return Ok(f(&args.into_iter().cloned().collect::<Vec<_>>()));
        }
        let fits = |(known, types): &(S, Vec<Type>)| {
            *known == settings
                && types.len() == args.len()
                && args.iter().zip(types).all(|(arg, ty)| arg.has_type(ty))
        };
        let known = self.latest.find(fits);
        // Inside a recording, `f` may have come to read a symbol that is no argument.
        let is_due =
            |program: &Program| self.is_checked && (program.calls.reach_a_check(turns) || may_be_recording());
        let program = match known {
            Some(program) if !is_due(&program) => program,
            known => {
                let types: Vec<Type> = args.iter().copied().map(Tensor::ty).collect();
                let recorded = || Ok(Arc::new(Program::new(record(types.clone(), |args| Ok(f(args)))?)));
                let fresh = recorded()?;
                // A traced capture belongs to one tape, and the next call may be under another.
                if fresh.captures.iter().any(|capture| capture.trace().is_some()) {
                    known.inspect(|program| program.calls.start_over());
                    return fresh.repeat(args.iter().copied(), again);
                }
                match known {
                    Some(program) => check(args.len(), &program, &fresh).map(|()| program)?,
                    None => {
                        if self.is_checked && fresh.calls.reach_a_check(turns) {
                            check(args.len(), &fresh, &*recorded()?)?;
                        }
                        self.latest.keep((settings, types), fresh.clone());
                        fresh
                    }
                }
            }
        };
        self.ready.offer(settings, &args, || program.ready_call(settings, &args).ok());
        program.repeat(args.iter().copied(), again)
    }
}

fn check(arguments: usize, program: &Program, again: &Program) -> Result<()> {
    purity::compare(arguments, (&program.graph, &program.captures), (&again.graph, &again.captures))
        .inspect_err(|_| program.calls.start_over())
}
