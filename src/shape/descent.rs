//! The descent rule, on shapes alone.

use super::{Shape, checked_size};
use crate::error::{Error, Result};

/// The shape that two shapes stretch to, or the two lengths that disagree.
fn stretch(left: &[usize], right: &[usize]) -> std::result::Result<Shape, (usize, usize)> {
    let rank = left.len().max(right.len());
    let length =
        |shape: &[usize], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(1, |i| shape[i]);
    (0..rank)
        .map(|axis| match (length(left, axis), length(right, axis)) {
            (1, len) | (len, 1) => Ok(len),
            (a, b) if a == b => Ok(a),
            clash => Err(clash),
        })
        .collect()
}

/// The lengths that descent passes on its way down to cells of the base ranks.
pub(crate) fn frame(op: &'static str, operands: &[(&[usize], usize)]) -> Result<Shape> {
    let shapes = || itertools::join(operands.iter().map(|(shape, _)| format!("{shape:?}")), " and ");
    let mut frame = Shape::default();
    for &(shape, base) in operands {
        let Some(excess) = shape.len().checked_sub(base) else {
            let among = if operands.len() > 1 { format!(", among {}", shapes()) } else { String::new() };
            let cause = format!("needs rank {base} or more, but got shape {shape:?}{among}");
            return Err(Error::new(
                op,
                cause,
                "check the order of the operands, or add an axis with `unsqueeze`",
            ));
        };
        frame = stretch(&frame, &shape[..excess]).map_err(|(left, right)| {
            let cause =
                format!("cannot combine shapes {}\n  a length of {left} meets a length of {right}", shapes());
            let help = "axes pair from the right, and only a length of 1 stretches; \
                        to pair outer axes, `unsqueeze` the shorter shape or name base ranks with `ext2`";
            Error::new(op, cause, help)
        })?;
    }
    checked_size(op, &frame)?;
    Ok(frame)
}

/// Descent to rank 0, which is NumPy's broadcasting.
pub(crate) fn broadcast<'a>(
    op: &'static str,
    shapes: impl IntoIterator<Item = &'a [usize]>,
) -> Result<Shape> {
    frame(op, &shapes.into_iter().map(|shape| (shape, 0)).collect::<smallvec::SmallVec<_, 3>>())
}
