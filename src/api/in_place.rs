//! Replacing a part of a tensor that nobody else can see.

use super::slice::map_of;
use super::{Operand, Slices};
use crate::cpu::{Element, with_element};
use crate::error::{OrPanic, Result};
use crate::ir::Kind;
use crate::shape::{AxisMap, offsets};
use crate::tensor::{Flat, Tensor};

impl Tensor {
    /// [`updated`](Tensor::updated), for a tensor that is not needed any more.
    ///
    /// If it is contiguous, keeps its type, and shares its numbers with no other tensor, they are not copied. The time
    /// then depends only on the part, as a growing cache needs.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let squares = (0..4).fold(Tensor::zeros([4]), |t, k| t.into_updated(k, k * k));
    /// assert_eq!(squares, tensor![0, 1, 4, 9]);
    /// ```
    ///
    /// # Panics
    /// Where `updated` would.
    #[doc(alias("index_copy_", "dynamic_update_slice"))]
    #[must_use]
    #[track_caller]
    pub fn into_updated(mut self, slices: impl Slices, value: impl Operand) -> Tensor {
        let (value, kind) = (value.as_tensor(), self.kind());
        let is_plain = value.is_at_hand() && slices.as_subscript().is_none();
        match &mut self {
            Tensor::Flat(flat)
                if is_plain
                    && flat.layout.is_row_major
                    && flat.buffer.is_alone()
                    && Kind::join_all([kind, value.kind()]) == kind =>
            {
                let map = map_of("updated", &flat.layout.shape, &slices.listed()).or_panic();
                with_element!(kind.stored(), T => overwrite::<T>(flat, &map, &value)).or_panic();
                self
            }
            _ => self.updated(slices, &*value),
        }
    }
}

fn overwrite<T: Element>(flat: &mut Flat, map: &AxisMap, value: &Tensor) -> Result<()> {
    let (shape, (offset, strides)) = (map.shape(), map.apply(&flat.layout.strides));
    let outer = shape.len() - usize::from(strides.last() == Some(&1));
    let (first, numbers) = (flat.offset.wrapping_add_signed(offset), flat.buffer.values_mut::<T>());
    value.stretched("updated", &shape)?.with_values("updated", |values: &[T]| {
        let runs = values.chunks(shape[outer..].iter().product::<usize>().max(1));
        for (run, at) in runs.zip(offsets(&shape[..outer], &strides[..outer])) {
            numbers[first.wrapping_add_signed(at)..][..run.len()].copy_from_slice(run);
        }
    })
}
