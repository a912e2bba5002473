//! Answers for scalars and for small contiguous tensors of floats, where a plan would cost more than the work.

use crate::cpu::{Datum, short};
use crate::ir::{DType, Func, Kind, Op, Scalar};
use crate::tensor::{Flat, Tensor};

#[inline(always)]
pub(super) fn answer(op: &Op, args: &[&Tensor]) -> Option<Tensor> {
    match op {
        Op::Map(func) => match args.iter().find(|arg| !matches!(arg, Tensor::Scalar(_))) {
            Some(lead) => map(func, as_short(lead)?, args),
            None => on_numbers(func, args).map(Tensor::Scalar),
        },
        Op::Reduce { how, axes, keep: false } => {
            let Flat { buffer, layout, offset } = as_short(args[0])?;
            if axes.0 + 1 != 1 << layout.shape.len() {
                return None;
            }
            Some(Tensor::Scalar(short::fold(*how, buffer, *offset, layout.size)))
        }
        _ => None,
    }
}

#[inline(never)]
fn on_numbers(func: &Func, args: &[&Tensor]) -> Option<Scalar> {
    let numbers: [Scalar; 3] = std::array::from_fn(|k| match args.get(k).unwrap_or(&args[0]) {
        Tensor::Scalar(number) => *number,
        _ => unreachable!("all are scalars"),
    });
    if let Func::Cast(kind) = func {
        return numbers[0].cast(*kind);
    }
    let kind = Kind::join_all(numbers.map(|number| number.kind));
    let floats = numbers.map(|number| number.cast(kind).unwrap_or(number));
    match func {
        Func::Prim(prim) => Some(Scalar::float(kind.float(), (prim.0.value)(floats.map(Scalar::to_f64)))),
        _ => func.on_floats(floats),
    }
}

/// The buffer behind a tensor, if it is short. One that cannot be packed is refused on the long way.
#[inline(always)]
fn as_short(tensor: &Tensor) -> Option<&Flat> {
    let is_short = |flat: &&Flat| {
        flat.layout.is_row_major
            && (1..=short::SHORT).contains(&flat.layout.size)
            && matches!(flat.buffer.dtype(), DType::F32 | DType::F64)
    };
    tensor.packed_if_possible().filter(is_short)
}

/// A map over short tensors of one shape and type, and numbers that take that type.
#[inline(always)]
fn map(func: &Func, lead: &Flat, args: &[&Tensor]) -> Option<Tensor> {
    let dtype = lead.buffer.dtype();
    let mut data = [const { None }; 3];
    for (datum, arg) in data.iter_mut().zip(args) {
        *datum = Some(match arg {
            Tensor::Scalar(number) if number.kind <= Kind::from(dtype) => Datum::Number(*number),
            _ => {
                let flat = arg.packed_if_possible()?;
                (flat.layout == lead.layout && flat.buffer.dtype() == dtype)
                    .then_some(Datum::Buffer(&flat.buffer, flat.offset))?
            }
        });
    }
    if matches!(func, Func::Cast(_) | Func::Whole) {
        return None;
    }
    let buffer = short::map(func, dtype, lead.layout.size, &data).ok()?;
    Some(Tensor::Flat(Flat { buffer, layout: lead.layout.clone(), offset: 0 }))
}
