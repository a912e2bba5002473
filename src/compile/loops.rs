//! A loop as one step: its body is recorded once, however many turns it makes.

use std::sync::Arc;

use itertools::Itertools;

use super::loop_derivatives::{under_gradient, with_tangents};
use super::program::Program;
use super::record::record;
use crate::engine::{escaped, node_of};
use crate::error::Result;
use crate::ir::{Kind, Loop, Shared, Source, Type};
use crate::shape::{Shape, checked_size};
use crate::tensor::{Dual, Recorded, RecordingTape, Slope, Symbol, Tensor, Trace};

/// A loop that is about to be recorded. See [`Loop`].
#[derive(Clone, Copy)]
pub(crate) struct Turns<'a> {
    pub count: usize,
    pub stops: bool,
    pub start: &'a [Tensor],
    pub scanned: &'a [Tensor],
}

impl Turns<'_> {
    /// The last states, and then the stacks. `f` takes the states and one element of each scanned tensor, and gives
    /// the next states, which must keep their shapes, and then what is stacked.
    pub fn of(self, f: impl FnOnce(&[Tensor], &[Tensor]) -> Result<Vec<Tensor>>) -> Result<Vec<Tensor>> {
        self.bind(self.record(f)?)
    }

    /// The body. What `f` computes from its captures alone stays outside it, and is computed once.
    pub fn record(self, f: impl FnOnce(&[Tensor], &[Tensor]) -> Result<Vec<Tensor>>) -> Result<Recorded> {
        let types = self.start.iter().map(Tensor::ty).chain(self.scanned.iter().map(element_type));
        record(types.collect(), |inputs| {
            let (states, elements) = inputs.split_at(self.start.len());
            let mut results = f(states, elements)?;
            for (result, state) in results.iter_mut().zip(states) {
                *result = result.to_kind(state.kind())?.into_owned();
            }
            Ok(results)
        })
    }

    pub fn bind(self, Recorded { graph, captures, .. }: Recorded) -> Result<Vec<Tensor>> {
        let Turns { count: turns, stops, start, scanned } = self;
        let looped = Loop { body: graph, states: start.len(), scanned: scanned.len(), turns, stops };
        looped.result_types().try_for_each(|ty| checked_size("scan", &ty.shape).map(drop))?;
        bind_loop(&Shared(Arc::new(looped)), &start.iter().chain(scanned).chain(&captures).collect_vec())
    }
}

pub(super) fn element_type(tensor: &Tensor) -> Type {
    Type::new(tensor.kind(), Shape::of(&tensor.shape()[1..]))
}

/// `bind`, for a loop.
pub(super) fn bind_loop(looped: &Shared<Loop>, args: &[&Tensor]) -> Result<Vec<Tensor>> {
    let args = args.iter().map(|arg| arg.settled()).collect_vec();
    match Tensor::innermost(&args) {
        Some(Trace::Symbol(symbol)) => noted(&symbol.tape, looped, &args),
        Some(Trace::Dual(Dual { tape, slope: Slope::Place(_), .. })) => under_gradient(tape, looped, &args),
        Some(Trace::Dual(Dual { tape, .. })) => with_tangents(tape, &looped.0, &args),
        None if args.is_empty() => run_without_arguments(looped),
        None => {
            let types = args.iter().copied().map(Tensor::ty).collect();
            Program::new(record(types, |args| bind_loop(looped, &args.iter().collect_vec()))?)
                .call(args.iter().copied())
        }
    }
}

/// Its body reads nothing, so each stack repeats one constant.
fn run_without_arguments(looped: &Shared<Loop>) -> Result<Vec<Tensor>> {
    let constants = super::replay_on(&looped.0.body, &[])?;
    let stack = |(constant, ty): (&Tensor, Type)| constant.to_kind(ty.kind)?.stretched("scan", &ty.shape);
    constants.iter().zip(looped.0.result_types()).map(stack).collect()
}

fn noted(tape: &Arc<RecordingTape>, looped: &Shared<Loop>, args: &[&Tensor]) -> Result<Vec<Tensor>> {
    if !tape.is_open() {
        return Err(escaped("scan"));
    }
    tape.write(|recorded| {
        let args = args.iter().map(|arg| node_of(arg, tape.level, recorded)).try_collect()?;
        let of = recorded
            .graph
            .push(Type::new(Kind::PlainFloat, Shape::default()), Source::Loop(looped.clone(), args));
        let part = |(index, ty): (usize, Type)| {
            let index = recorded.graph.push(ty.clone(), Source::Part { of, index });
            Trace::Symbol(Symbol { tape: tape.clone(), index, ty }).into_tensor()
        };
        Ok(looped.0.result_types().enumerate().map(part).collect())
    })
}
