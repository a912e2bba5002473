//! Packs an operand once, ahead of all the turns or bands that would each pack it again.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::groups::{Groups, OUT, RIGHT};
use super::{Multiplier, dots};
use crate::cpu::Pointers;
use crate::cpu::threads::{for_each, parts_for, share_of};
use crate::ir::task::Slots;

/// More would weigh too much in a step's memory. Once a routine's copies have so many, it makes no further one.
pub(in crate::cpu) const MOST_PACKED: usize = 1 << 24;
/// Beside the work on more rows, packing costs next to nothing.
const MOST_ROWS: usize = 256;

/// The copy holds each matrix of the batch, and in that each block of the depth, panel by panel.
pub(in crate::cpu) struct Packing {
    product: Arc<Multiplier>,
    pub from: usize,
    /// In bytes.
    pub offset: isize,
    pub to: usize,
}

impl Groups<'_> {
    /// Whether the right operand is worth a copy that lasts. A few rows read it as it lies, and windows would multiply it.
    pub fn is_worth_keeping_packed(&self, space: &[usize], width: usize) -> bool {
        let (first, last) = self.accesses[RIGHT].reach(space);
        let numbers = [self.batch.len, self.depth.len, self.columns.len.next_multiple_of(width)];
        let numbers = numbers.into_iter().fold(1, usize::saturating_mul);
        (dots::MOST_ROWS + 1..=MOST_ROWS).contains(&self.rows.len)
            && numbers <= MOST_PACKED.min(2 * last.abs_diff(first))
    }
}

impl Packing {
    /// The product, and what must come before it if it was planned for a copy.
    pub fn before(mut product: Multiplier, slots: &mut Slots) -> (Option<Packing>, Arc<Multiplier>) {
        if !product.is_packed_ahead {
            return (None, Arc::new(product));
        }
        let (from, offset) = (product.slots[RIGHT], product.start[RIGHT] * product.bytes[RIGHT]);
        let to = slots.add(slots.dtype(from).widened(), product.batch.len * product.packed_matrix_len());
        (product.slots[RIGHT], product.start[RIGHT]) = (to, 0);
        let product = Arc::new(product);
        (Some(Packing { product: product.clone(), from, offset, to }), product)
    }

    /// Whether both make the same copy.
    pub fn is_like(&self, other: &Packing) -> bool {
        let [own, others] = [self, other].map(|Packing { product, from, offset, .. }| {
            let Multiplier { batch, columns, depth, panel, .. } = &**product;
            let matrices: SmallVec<isize, 4> = batch.walk(0).take(batch.len).map(|at| at[RIGHT]).collect();
            let vectors: Vec<_> =
                columns.vectors.iter().map(|vector| (vector.at[RIGHT], vector.count)).collect();
            let steps: Vec<_> = depth.offsets.iter().map(|at| at[RIGHT]).collect();
            let stride = depth.strides.map(|strides| strides[RIGHT]);
            (
                from,
                offset,
                matrices,
                vectors,
                &columns.right_lanes,
                panel,
                steps,
                stride,
                depth.len,
                depth.block,
            )
        });
        own == others
    }

    /// # Safety
    /// Slot `from` must hold all that the product reads of it, and one more vector; and slot `to`, the copy.
    pub unsafe fn run(&self, slots: Pointers<'_>) {
        let product @ Multiplier { batch, columns, depth, .. } = &*self.product;
        let counts = [depth.len.div_ceil(depth.block), columns.vectors.len().div_ceil(product.block)];
        let blocks = batch.len * counts[0] * counts[1];
        let parts = parts_for([batch.len, product.packed_matrix_len(), 4]).min(blocks);
        let cut = |index: usize, len: usize, end: usize| index * len..end.min((index + 1) * len);
        for_each(parts, |part| {
            for block in share_of(blocks, part, parts) {
                let matrix = block / counts[1] / counts[0];
                let steps = cut(block / counts[1] % counts[0], depth.block, depth.len);
                let vectors = cut(block % counts[1], product.block, columns.vectors.len());
                let stretch = depth.stretch(&steps);
                let from = (batch.walk(matrix).step()[RIGHT] + stretch.start[RIGHT]) * product.bytes[RIGHT];
                let to = matrix * product.packed_matrix_len() + product.packed_at(&vectors, &steps);
                // SAFETY: the caller's promise; and each block has a place of its own.
                unsafe {
                    (product.pack_right)(
                        product,
                        slots.get(self.from).wrapping_offset(self.offset + from),
                        stretch.offsets,
                        vectors,
                        slots.get(self.to).add(to * product.bytes[OUT] as usize),
                    )
                }
            }
        });
    }
}

impl Multiplier {
    fn packed_row_len(&self) -> usize {
        self.columns.vectors.len().next_multiple_of(self.panel) * self.columns.width
    }

    pub(super) fn packed_matrix_len(&self) -> usize {
        self.depth.len * self.packed_row_len()
    }

    /// Where a block lies in its packed matrix.
    pub(super) fn packed_at(&self, vectors: &Range<usize>, depth: &Range<usize>) -> usize {
        depth.start * self.packed_row_len() + vectors.start * self.columns.width * depth.len()
    }
}
