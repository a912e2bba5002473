//! Telling class numbers from rows with a number for each class, since one taken for the other scores well.

use crate::error::{Error, Result};
use crate::ir::DType;
use crate::shape::{Shape, keep};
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

/// The class number of each row of `scores`, if that is what `ys` are by their shape: one for each row, or a column.
pub(super) fn labels_for(scores: &Tensor, ys: &Tensor) -> Option<Tensor> {
    let shape = scores.shape();
    let (2.., rows) = shape.split_last()? else { return None };
    (ys.has_shape(rows) || ys.has_shape(&Shape::joined(rows, &[1]))).then(|| ys.detach().reshape(rows))
}
