//! Descent to rank 0 as one loop, where the numbers of all operands lie in the order in which it meets them.

use std::mem::ManuallyDrop;

use super::cells::Cells;
use crate::cpu::Element;
use crate::tensor::Tensor;

/// The numbers of each operand.
pub(super) enum Runs<'a, const N: usize> {
    F64([&'a [f64]; N]),
    F32([&'a [f32]; N]),
}

#[inline(always)]
pub(super) fn runs<const N: usize>(operands: [&Tensor; N], bases: [usize; N]) -> Option<Runs<'_, N>> {
    if bases != [0; N] {
        return None;
    }
    runs_of(operands).map(Runs::F64).or_else(|| runs_of(operands).map(Runs::F32))
}

fn runs_of<T: Element, const N: usize>(operands: [&Tensor; N]) -> Option<[&[T]; N]> {
    let (shape, mut runs) = (operands[0].shape(), [&[][..]; N]);
    for (run, operand) in runs.iter_mut().zip(operands) {
        let Tensor::Flat(flat) = operand else { return None };
        *run = (operand.dtype() == T::DTYPE && operand.has_shape(&shape)).then(|| flat.as_slice())??;
    }
    Some(runs)
}

impl<const N: usize> Runs<'_, N> {
    /// Gathers `f` of the first and the last operand's number at each position.
    #[inline(always)]
    pub fn gather(self, cells: &mut Cells, f: impl Fn(&Tensor, &Tensor) -> Tensor) {
        match self {
            Runs::F64(runs) => gather(runs, cells, f),
            Runs::F32(runs) => gather(runs, cells, f),
        }
    }
}

#[inline(always)]
fn gather<T: Element, const N: usize>(
    runs: [&[T]; N],
    cells: &mut Cells,
    f: impl Fn(&Tensor, &Tensor) -> Tensor,
) {
    cells.gather_all::<T>(
        runs[0].len(),
        #[inline(always)]
        |index| {
            // A scalar owns nothing, and saying so spares it a call to `drop`.
            let number = |run: &[T]| ManuallyDrop::new(Tensor::Scalar(run[index].to_scalar()));
            f(&number(runs[0]), &number(runs[N - 1]))
        },
    );
}
