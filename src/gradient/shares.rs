//! Adding up the gradients that a value gets from the steps that read it.
//!
//! A step that read only a part hands back only that part. The parts are placed all at once at the end,
//! or descending a tensor of n elements would cost n².

use std::sync::Arc;

use itertools::Itertools;

use crate::error::Result;
use crate::op::{Op, Placement};
use crate::ops::bind;
use crate::shape::{AxisMap, Shape};
use crate::tensor::Tensor;

/// One step's contribution to the gradient of a value of `shape`.
pub(super) enum Share {
    Whole(Tensor),
    Viewed { shape: Shape, map: Arc<AxisMap>, z: Tensor },
    Taken { shape: Shape, axis: usize, positions: Tensor, z: Tensor },
}

/// Whole shares are added in runs of so many, and so are the sums of runs. One running `F32` sum would drift.
const RUN: usize = 64;

#[derive(Default)]
pub(super) struct Shares {
    /// The sum of the latest whole shares, and how many they are.
    whole: Option<Tensor>,
    count: usize,
    parts: Option<Box<Parts>>,
}

#[derive(Default)]
struct Parts {
    shape: Shape,
    /// The sum of the earlier runs of whole shares.
    earlier: Shares,
    viewed: Vec<(Arc<AxisMap>, Tensor)>,
    /// The axis, a row of positions, and the gradients of the entries there.
    taken: Vec<(usize, Tensor, Tensor)>,
}

impl Shares {
    #[inline]
    pub fn add(&mut self, share: Share) -> Result<()> {
        match share {
            Share::Whole(z) => {
                let sum = if let Some(sum) = self.whole.take() { sum.try_add(z)? } else { z };
                self.count += 1;
                if self.count.is_multiple_of(RUN) {
                    self.parts(sum.shape()).earlier.add(Share::Whole(sum))?;
                } else {
                    self.whole = Some(sum);
                }
            }
            Share::Viewed { shape, map, z } => self.parts(shape).viewed.push((map, z)),
            Share::Taken { mut shape, axis, positions, z } => {
                let parts = self.parts(shape.clone());
                shape.0[axis] = positions.size();
                parts.taken.push((
                    axis,
                    positions.with_shape(Shape::of(&[shape[axis]]))?,
                    z.with_shape(shape)?,
                ));
            }
        }
        Ok(())
    }

    fn parts(&mut self, shape: Shape) -> &mut Parts {
        self.parts.get_or_insert_with(|| Box::new(Parts { shape, ..Parts::default() }))
    }

    #[inline]
    pub fn total(mut self) -> Result<Option<Tensor>> {
        let Some(parts) = self.parts.take() else { return Ok(self.whole) };
        let Parts { shape, earlier, viewed, mut taken } = *parts;
        if let Some(sum) = earlier.total()? {
            self.add(Share::Whole(sum))?;
        }
        if !viewed.is_empty() {
            let (maps, zs): (Vec<_>, Vec<_>) = viewed.into_iter().unzip();
            let disjoint = matches!(&maps[..], [only] if !only.overlaps());
            let place = Op::Place(Placement { shape: shape.clone(), maps, disjoint }.into());
            self.add(Share::Whole(bind(place, &zs.iter().collect_vec())?))?;
        }
        taken.sort_by_key(|(axis, ..)| *axis);
        for (axis, group) in &taken.into_iter().chunk_by(|(axis, ..)| *axis) {
            let (positions, zs): (Vec<_>, Vec<_>) = group.map(|(_, positions, z)| (positions, z)).unzip();
            let joined = |parts: &[Tensor], axis: usize| match parts {
                [only] => Ok(only.clone()),
                _ => Tensor::try_concat(parts, axis),
            };
            let put = Op::Put { axis, len: shape[axis] };
            self.add(Share::Whole(bind(put, &[&joined(&zs, axis)?, &joined(&positions, 0)?])?))?;
        }
        self.total()
    }
}
