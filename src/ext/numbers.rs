//! Descent to rank 0 as one loop, where the numbers of all operands lie in the order in which it meets them.

use std::mem::ManuallyDrop;

use super::cells::Cells;
use crate::kernel::Element;
use crate::tensor::Tensor;

/// Pushes `f` of the first and the last operand's number at each position, or gives false and does nothing.
#[inline(always)]
pub(super) fn push_each<const N: usize>(
    operands: [&Tensor; N],
    cells: &mut Cells,
    f: impl Fn(&Tensor, &Tensor) -> Tensor + Copy,
) -> bool {
    push_each_of::<f64, N>(operands, cells, f) || push_each_of::<f32, N>(operands, cells, f)
}

#[inline(always)]
fn push_each_of<T: Element, const N: usize>(
    operands: [&Tensor; N],
    cells: &mut Cells,
    f: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> bool {
    let Some(runs) = runs::<T, N>(operands) else { return false };
    cells.push_all::<T>(
        runs[0].len(),
        #[inline(always)]
        |index| {
            // A scalar owns nothing, and saying so spares it a call to `drop`.
            let number = |run: &[T]| ManuallyDrop::new(Tensor::Scalar(run[index].to_scalar()));
            f(&number(runs[0]), &number(runs[N - 1]))
        },
    );
    true
}

fn runs<T: Element, const N: usize>(operands: [&Tensor; N]) -> Option<[&[T]; N]> {
    let (shape, mut runs) = (operands[0].shape(), [&[][..]; N]);
    for (run, operand) in runs.iter_mut().zip(operands) {
        let Tensor::Flat(flat) = operand else { return None };
        *run = (operand.dtype() == T::DTYPE && operand.has_shape(&shape)).then(|| flat.as_slice())??;
    }
    Some(runs)
}
