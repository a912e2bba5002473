//! Notes a step on the tape of a recording, which knows only types.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::ir::{Op, Source};
use crate::shape::AxisMap;
use crate::tensor::{Recorded, RecordingTape, Symbol, Tensor, Trace};

impl Tensor {
    /// The tape of the recording that it is part of, below any derivatives.
    pub(crate) fn recording(&self) -> Option<&Arc<RecordingTape>> {
        if let Trace::Symbol(symbol) = self.primal().as_trace()? { Some(&symbol.tape) } else { None }
    }
}

/// Notes the step, and works out only the type of its result.
pub(crate) fn note(tape: &Arc<RecordingTape>, op: &Op, args: &[&Tensor]) -> Result<Tensor> {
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
        tensor => match tensor.as_trace() {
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

pub(crate) fn escaped(op: &'static str) -> Error {
    Error::new(
        op,
        "this tensor was made while a function was being recorded by `compile`, and has no value outside it",
        "return it from the compiled function, instead of keeping it on the side",
    )
}
