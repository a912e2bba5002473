//! Sends a primitive to the innermost tape that its arguments are on, or else to its kernel.

use std::sync::Arc;

use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::recent::plan_named;
use super::run::one_result;
use crate::error::{Error, Result};
use crate::op::{Kind, Op, Source};
use crate::shape::AxisMap;
use crate::tensor::{Derivation, GradientTape, Recorded, RecordingTape, Symbol, Tensor, Trace};

pub(crate) fn bind(op: Op, args: &[&Tensor]) -> Result<Tensor> {
    // A plain integer is held as one only until a map has decided its type.
    if args[0].kind() == Kind::PlainInteger && !matches!(op, Op::Map(_)) {
        let first = args[0].to_kind(Kind::PlainFloat)?;
        return dispatch(&op, &[&[&*first], &args[1..]].concat());
    }
    dispatch(&op, args)
}

/// `bind`, for a primitive that its name and its arguments' shapes decide, and that is slow to `describe`.
#[inline]
pub(super) fn bind_named(
    name: &'static str,
    args: [&Tensor; 2],
    describe: impl FnOnce() -> Result<Op>,
) -> Result<Tensor> {
    let values = args.map(Tensor::primal);
    if Tensor::innermost(&values).is_some() {
        return bind(describe()?, &args);
    }
    let kept = plan_named(name, &values, describe)?;
    Ok(bind_known(&kept.op, &args, one_result(&kept.plan, |k| values[k])?))
}

#[inline]
fn dispatch(op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    match Tensor::innermost(args) {
        None => evaluate(op, args).map_err(|error| error.named(op.name())),
        Some(Trace::Dual(dual)) => differentiate(&dual.tape, op, args),
        Some(Trace::Symbol(symbol)) => record(&symbol.tape, op, args),
    }
}

/// Computes the result from the values below `tape`, and notes how.
fn differentiate(tape: &Arc<GradientTape>, op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    let values: SmallVec<_, 3> = args.iter().map(|arg| arg.below(tape).0).collect();
    Ok(noted(tape, op, args, dispatch(op, &values)?))
}

#[inline]
fn noted(tape: &Arc<GradientTape>, op: &Op, args: &[&Tensor], value: Tensor) -> Tensor {
    if !op.passes_gradient(value.kind()) || !tape.is_open() {
        return value;
    }
    let sources = args.iter().map(|arg| arg.below(tape).1).collect();
    let args = args.iter().map(|arg| arg.below(tape).0.clone()).collect();
    tape.push(Derivation::Step { op: op.clone(), args, sources, result: value.clone() }, value)
}

/// Like `bind`, where the result's value below every gradient tape is known already.
#[inline]
pub(crate) fn bind_known(op: &Op, args: &[&Tensor], value: Tensor) -> Tensor {
    let Some(Trace::Dual(dual)) = Tensor::innermost(args) else { return value };
    let values: SmallVec<_, 3> = args.iter().map(|arg| arg.below(&dual.tape).0).collect();
    noted(&dual.tape, op, args, bind_known(op, &values, value))
}

/// Notes the step, and works out only the type of its result.
fn record(tape: &Arc<RecordingTape>, op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    if !tape.is_open() {
        return Err(escaped(op.name()));
    }
    let types: SmallVec<_, 3> = args.iter().map(|arg| arg.ty()).collect();
    let ty = op.infer(&types.iter().collect::<SmallVec<_, 3>>())?;
    let index = tape.write(|recorded| {
        let args = args.iter().map(|arg| node_of(arg, tape.level, recorded)).collect::<Result<_>>()?;
        Ok(recorded.graph.push(ty.clone(), Source::Step(op.clone(), args)))
    })?;
    Ok(Trace::Symbol(Symbol { tape: tape.clone(), index, ty }).into_tensor())
}

/// The node for `tensor` on the recording tape of `level`. A tensor from outside is captured.
pub(crate) fn node_of(tensor: &Tensor, level: u64, recorded: &mut Recorded) -> Result<usize> {
    let source = match tensor.settled() {
        Tensor::Scalar(number) => Source::Number(*number),
        // One number, repeated, such as a gradient's seed: the kernels can keep it in a register.
        Tensor::Flat(flat)
            if flat.layout.size > 0 && flat.layout.strides.iter().all(|&stride| stride == 0) =>
        {
            let number = node_of(&Tensor::Scalar(flat.buffer.get(flat.offset)), level, recorded)?;
            Source::Step(Op::View(AxisMap::broadcast(&[], &flat.layout.shape).into()), [number].into())
        }
        tensor => match tensor.trace() {
            Some(Trace::Symbol(symbol)) if symbol.tape.level == level => return Ok(symbol.index),
            Some(Trace::Symbol(symbol)) if !symbol.tape.is_open() => return Err(escaped("compile")),
            _ => {
                let Recorded { graph, arguments, captures, captured } = recorded;
                return Ok(*captured.entry(tensor.identity()).or_insert_with(|| {
                    captures.push(tensor.clone());
                    graph.push(tensor.ty(), Source::Input(*arguments + captures.len() - 1))
                }));
            }
        },
    };
    Ok(recorded.graph.push(tensor.ty(), source))
}

pub(super) fn escaped(op: &'static str) -> Error {
    Error::new(
        op,
        "this tensor was made while a function was being recorded by `compile`, and has no value outside it",
        "return it from the compiled function, instead of keeping it on the side",
    )
}
