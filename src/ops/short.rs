//! Answers for small contiguous tensors of floats, where a plan would cost more than the work.

use crate::kernel::{Datum, short};
use crate::op::{DType, Fold, Func, Kind, Scalar};
use crate::tensor::{Flat, Tensor};

/// The buffer behind a tensor, if it is short. One that cannot be packed is refused on the long way.
#[inline(always)]
fn as_short(tensor: &Tensor) -> Option<&Flat> {
    let is_short = |flat: &&Flat| {
        flat.layout.is_row_major
            && (1..=short::SHORT).contains(&flat.layout.size)
            && flat.buffer.dtype() != DType::I64
    };
    tensor.packed_if_possible().filter(is_short)
}

/// A map over short tensors of one shape and type, and numbers that take that type.
#[inline(always)]
pub(super) fn map(func: &Func, args: &[&Tensor]) -> Option<Tensor> {
    let lead = as_short(args.iter().find(|arg| !matches!(arg, Tensor::Scalar(_)))?)?;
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
    if matches!(func, Func::Cast(_) | Func::Prim(_)) {
        return None;
    }
    let buffer = short::map(func, dtype, lead.layout.size, &data).ok()?;
    Some(Tensor::Flat(Flat { buffer, layout: lead.layout.clone(), offset: 0 }))
}

/// The fold of all the numbers of a short tensor, and how many they are.
#[inline(always)]
pub(super) fn fold(how: Fold, tensor: &Tensor) -> Option<(Scalar, usize)> {
    let flat = as_short(tensor)?;
    Some((short::fold(how, &flat.buffer, flat.offset, flat.layout.size), flat.layout.size))
}
