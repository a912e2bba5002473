//! Sends a primitive to the innermost tape that its arguments are on, or else to its kernel.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::kinds::promoted;
use super::note::note;
use super::recent::{Known, with_plan};
use super::short;
use crate::error::{OrPanic, Result};
use crate::ir::Op;
use crate::tensor::{Derivation, Dual, Held, Slope, Tensor, Trace};

/// The result of a primitive. It is inlined so that, for a known primitive, only its own short way is tried.
#[inline(always)]
pub(crate) fn bind(op: impl Borrow<Op>, args: &[&Tensor]) -> Result<Tensor> {
    match short::answer(op.borrow(), args) {
        Some(result) => Ok(result),
        None => dispatch(op.borrow(), args),
    }
}

/// [`bind`], for a caller that would panic. A short answer is then not moved through a `Result`, which costs as much as it.
#[inline(always)]
#[track_caller]
pub(crate) fn bind_or_panic(op: &Op, args: &[&Tensor]) -> Tensor {
    match short::answer(op, args) {
        Some(result) => result,
        None => dispatch(op, args).or_panic(),
    }
}

#[inline(never)]
fn dispatch(op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    // Arguments of different types are first cast to one.
    if let Some(cast) = promoted(op, args) {
        return bind_again(op, &cast?.iter().map(|arg| &**arg).collect::<SmallVec<_, 3>>());
    }
    match Tensor::innermost(args) {
        None => evaluate(op, args).map_err(|error| error.named(op.name())),
        Some(Trace::Dual(dual)) => {
            let values = below(dual, args);
            differentiate(dual, op, args, &values, bind_again(op, &values)?)
        }
        Some(Trace::Symbol(symbol)) => note(&symbol.tape, op, args),
    }
}

#[inline(never)]
fn bind_again(op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    bind(op, args)
}

#[inline(always)]
fn below<'a>(dual: &Dual, args: &[&'a Tensor]) -> SmallVec<&'a Tensor, 3> {
    args.iter().map(|arg| arg.below(&dual.tape)).collect()
}

/// Puts `result`, which came from the `values` of `args` below the tape of `dual`, on that tape.
#[inline]
fn differentiate(
    dual: &Dual,
    op: &Op,
    args: &[&Tensor],
    values: &[&Tensor],
    result: Tensor,
) -> Result<Tensor> {
    let tape = &dual.tape;
    if !op.passes_gradient(result.kind()) || !tape.is_open() {
        return Ok(result);
    }
    if let Slope::Tangent(_, rule) = dual.slope {
        let tangents: SmallVec<_, 3> = args.iter().map(|arg| arg.tangent_on(tape)).collect();
        return Ok(match rule(op, values, &tangents, &result)? {
            // A user's rule may have captured a value of this very tape.
            Some(tangent) => tape.dual(result, Slope::Tangent(tangent.below(tape).clone(), rule)),
            None => result,
        });
    }
    let sources: SmallVec<_, 2> = args.iter().map(|arg| arg.place_on(tape)).collect();
    let (reads, wanted) = (op.reads(), sources.iter().flatten().count());
    let held = |(value, source): (&&Tensor, &Option<usize>)| {
        Held::new(value, reads.argument(source.is_some(), wanted))
    };
    let args = values.iter().zip(&sources).map(held).collect();
    Ok(tape.push(
        Derivation::Step { op: op.clone(), args, sources, result: Held::new(&result, reads.result()) },
        result,
    ))
}

/// Like `bind`, where the result's value below every gradient tape is known already.
#[inline]
pub(crate) fn bind_known(op: &Op, args: &[&Tensor], result: Tensor) -> Result<Tensor> {
    let Some(Trace::Dual(dual)) = Tensor::innermost(args) else { return Ok(result) };
    let values = below(dual, args);
    differentiate(dual, op, args, &values, bind_known(op, &values, result)?)
}

/// Like `bind`, but it finds a plan by `name` and the arguments' shapes, so it seldom needs to `describe` the primitive.
pub(crate) fn bind_named(
    name: &'static str,
    args: [&Tensor; 2],
    describe: &dyn Fn() -> Result<Op>,
) -> Result<Tensor> {
    let values = args.map(Tensor::primal);
    if !values.iter().all(|value| value.is_at_hand()) {
        return bind_again(&describe()?, &args);
    }
    with_plan(
        Known::By(name),
        &values,
        describe,
        #[inline(always)]
        |planned| match planned.runnable.one(|k| values[k]) {
            Ok(result) if !args.iter().all(|arg| arg.as_trace().is_none()) => {
                bind_known(&planned.op, &args, result)
            }
            result => result,
        },
    )
}
