//! Telling class numbers from rows with a number for each class, since one taken for the other scores well.

use crate::api::select;
use crate::error::{Error, Result};
use crate::ir::DType;
use crate::shape::keep;
use crate::tensor::Tensor;

/// The true class of each row of `ys`, which is where its one largest number is.
pub(crate) fn marked_classes(op: &'static str, ys: &Tensor) -> Result<Tensor> {
    let ys = ys.visible(op)?;
    let marks = ys.equal(ys.max(keep(-1))).sum(-1).to_vec::<f64>();
    if let Some(case) = marks.iter().position(|&count| count != 1.0) {
        let fault =
            if marks[case] == 0.0 { "is NaN" } else { "has no single largest number, so it marks no class" };
        let help = "give a one-hot row for each case, and leave out the cases whose class is not known";
        return Err(Error::new(op, format!("y {case} {fault}"), help));
    }
    if ys.greater(1).sum(..) > 0 && ys.try_cast(DType::I64).is_ok() {
        let cause =
            format!("the ys, of shape {}, hold rows of class numbers, and not one-hot rows", ys.shape());
        return Err(Error::new(op, cause, "give class numbers as a vector, with `reshape([-1])`"));
    }
    Ok(ys.argmax(-1))
}

/// 1 if `ys` are whole numbers from 0, and some row does not add up to 1 as probabilities do. Otherwise 0.
///
/// It is a tensor, so that it can be recorded where the ys are not known yet.
pub(super) fn are_class_numbers(ys: &Tensor) -> Tensor {
    // The cast would refuse NaN and the infinities.
    let nearest = select(ys.abs().less(1 << 24), ys, 0).cast(DType::I64);
    ys.equal(nearest).min(..) * ys.min(..).equal(0) * ys.sum(-1).not_equal(1).max(..)
}
