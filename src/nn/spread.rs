//! How far numbers lie from their mean: what `var`, `std` and the norms share.

use std::ops::RangeInclusive;

use crate::api::select;
use crate::error::OrPanic;
use crate::ir::{DType, Fold};
use crate::shape::AxisSet;
use crate::tensor::Tensor;

/// The spread along some axes, which stay at length 1.
///
/// It is measured in a unit near the range of the numbers, so that no square overflows or underflows, and from an origin
/// within that range, so that what the numbers share cancels exactly. Neither changes the result, so neither has a
/// gradient.
pub(super) struct Spread {
    /// A power of two, so that scaling by it rounds nothing.
    pub unit: Tensor,
    /// Each number less the mean, in units.
    pub centred: Tensor,
    /// The sum of their squares.
    pub squares: Tensor,
    origin: Tensor,
    /// From the origin to the mean, in units.
    offset: Tensor,
}

impl Spread {
    pub fn of(x: &Tensor, axes: AxisSet, units: RangeInclusive<f64>) -> Spread {
        let fold = |t: &Tensor, how: Fold| t.fold(how, axes, true).or_panic();
        let [low, high] = [Fold::Min, Fold::Max].map(|how| fold(&x.detach(), how));
        let (origin, range) = (low.maximum(0).minimum(&high), high - low);
        // Equal numbers may be huge, and would overflow in a small unit.
        let unit = power_of_two_in(&select(&range, &range, 1).maximum(*units.start()).minimum(*units.end()));
        let scale = 1.0 / &unit;
        let moved = x * &scale + -&origin * scale;
        let offset = fold(&moved, Fold::Sum) / axes.count_in(&x.shape()) as f64;
        let centred = moved - &offset;
        Spread { squares: fold(&centred.sqr(), Fold::Sum), unit, centred, origin, offset }
    }

    pub fn mean(&self) -> Tensor {
        &self.origin + &self.offset * &self.unit
    }

    /// The sum of the squared distances from the mean, over `count`.
    pub fn variance(&self, count: usize) -> Tensor {
        &self.squares / count as f64 * &self.unit * &self.unit
    }
}

/// Units that bring any range of `x`'s type near enough to 1, and leave room for a gradient to be scaled by them.
pub(crate) fn all_units(x: &Tensor) -> RangeInclusive<f64> {
    if x.dtype() == DType::F32 { 1e-27..=1e27 } else { 1e-216..=1e216 }
}

/// The largest power of two that is not above each positive number, by Rump's "unit in the first place".
pub(crate) fn power_of_two_in(x: &Tensor) -> Tensor {
    let epsilon = if x.dtype() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let large = x * (1.0 / epsilon + 1.0);
    &large - &large * (1.0 - epsilon / 2.0)
}
