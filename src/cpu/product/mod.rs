//! Matrix products and convolutions, over any strides.
//!
//! The axes of a product fall into four groups: batch, rows, columns and the summed ones. Each group is
//! read as one long axis through a table of offsets, so a convolution needs no copy of its patches.
//! Numbers of the left operand are spread across vectors; the right operand supplies the vectors.

mod ahead;
mod blocks;
mod dots;
mod groups;
mod tile;
mod winograd;

pub(super) use ahead::{MOST_PACKED, Packing};
pub(super) use dots::Dots;
pub(super) use winograd::Winograd;

use std::ops::Range;

use super::Pointers;
use super::memory::{LINE, Scratch};
use super::sweep::{self, Sweep};
use super::threads::{self, for_each, parts_for, share_of};
use super::vector::with_isa;
use crate::error::Result;
use crate::ir::task::Slots;
use crate::ir::task::{Access, Mode, ProductTask, Summand, SweepTask, Term};
use crate::ir::{DType, Fold};
use crate::shape::Shape;
use crate::shape::separates;
use blocks::{PackRight, ROWS_AT_ONCE, Variants};
use groups::{BIAS, Columns, Group, Groups, LEFT, OUT, Offsets, RIGHT, each};

#[derive(Clone, Copy, PartialEq)]
enum Split {
    Batch,
    Rows {
        granule: usize,
    },
    Columns,
    /// Each part sums a stretch into results of its own, so many numbers apart.
    Depth {
        spacing: usize,
    },
}

pub(super) struct Multiplier {
    /// The slots of the left and right operands, the result and the bias, and where each starts.
    slots: [usize; 4],
    start: Offsets,
    batch: Group,
    rows: Group,
    /// The offsets of every row, if they are few and read in place.
    listed_rows: Vec<Offsets>,
    columns: Columns,
    depth: Depth,
    /// The vectors in a tile's row, and in a block's.
    panel: usize,
    block: usize,
    /// Whether each operand is copied before it is read.
    packs: [bool; 2],
    /// The right one is such a copy already.
    is_packed_ahead: bool,
    is_far: bool,
    has_bias: bool,
    rectify: bool,
    add_into: bool,
    split: Split,
    parts: usize,
    /// Those of one number, in each of the four.
    bytes: Offsets,
    pack_right: PackRight,
    run_share: unsafe fn(&Multiplier, &Share, [*mut u8; 4], *mut u8),
}

/// The summed axes.
struct Depth {
    len: usize,
    /// How much is summed in registers before it is added to the result.
    block: usize,
    /// The offsets in both operands: all of them, or one block's if they repeat with these strides.
    offsets: Vec<[isize; 2]>,
    strides: Option<[isize; 2]>,
    /// The offsets that tiles follow, where they differ because an operand is packed.
    steps: Vec<[isize; 2]>,
    is_right_contiguous: bool,
}

/// One block of the depth: where it starts in each operand, and its part of the tables.
struct Stretch<'a> {
    start: [isize; 2],
    offsets: &'a [[isize; 2]],
    steps: &'a [[isize; 2]],
}

/// What one part does.
struct Share {
    batch: Range<usize>,
    rows: Range<usize>,
    vectors: Range<usize>,
    depth: Range<usize>,
}

impl Depth {
    /// `packed` is how far apart the steps lie in each operand that is packed.
    fn new(group: &Group, block: usize, packed: [Option<usize>; 2]) -> Depth {
        let strides = group.single_strides().map(|strides| [strides[LEFT], strides[RIGHT]]);
        let listed = if strides.is_some() { block } else { group.len };
        let mut walk = group.walk(0).map(|at| [at[LEFT], at[RIGHT]]);
        let offsets = Vec::from_fn(listed, |_| walk.next().expect("a walk has no end"));
        let step = |(index, at): (usize, &[isize; 2])| {
            [LEFT, RIGHT].map(|k| packed[k].map_or(at[k], |apart| (index % block * apart) as isize))
        };
        let steps =
            if packed == [None; 2] { Vec::new() } else { offsets.iter().enumerate().map(step).collect() };
        let is_right_contiguous = strides.is_some_and(|strides| strides[RIGHT] == 1);
        Depth { len: group.len, block, offsets, strides, steps, is_right_contiguous }
    }

    /// `range` must start on a block.
    #[inline(always)]
    fn stretch(&self, range: &Range<usize>) -> Stretch<'_> {
        let (start, listed) = match self.strides {
            Some([left, right]) => {
                ([left * range.start as isize, right * range.start as isize], 0..range.len())
            }
            None => ([0; 2], range.clone()),
        };
        let steps = if self.steps.is_empty() { &self.offsets } else { &self.steps };
        Stretch { start, offsets: &self.offsets[listed.clone()], steps: &steps[listed] }
    }
}

/// So long a sum in single precision is cut into short stretches and many parts, to keep its rounding small.
fn would_drift(task: &ProductTask, depth: &Group) -> bool {
    task.to.dtype == DType::F32 && depth.len >= 1 << 17
}

/// The product, and the sweeps that finish it. It will run many times while a slot that `is_fixed` stays as it is.
pub(super) fn plan(
    task: &ProductTask,
    slots: &mut Slots,
    is_fixed: &dyn Fn(usize) -> bool,
) -> (Multiplier, Vec<Sweep>) {
    let variants = with_isa!(S => match (task.to.dtype, task.summand) {
        (DType::F32, Summand::Product) => Variants::of::<S, f32, false>(),
        (DType::F32, Summand::SquaredDifference) => Variants::of::<S, f32, true>(),
        (DType::F64, Summand::Product) => Variants::of::<S, f64, false>(),
        (DType::F64, Summand::SquaredDifference) => Variants::of::<S, f64, true>(),
        (DType::I64 | DType::BF16 | DType::F16, _) => unreachable!("a product is computed in full floats"),
    });
    let groups = Groups::cheapest(task, variants.width, is_fixed);
    let Some(strides) = groups.gathered_result(task) else {
        return plan_groups(task, groups, variants, slots);
    };
    let (dtype, space) = (task.to.dtype, task.results());
    let gathered = Access { slot: slots.add(dtype, space.size()), dtype, offset: 0, strides };
    let first = ProductTask { to: gathered.clone(), ..task.clone() };
    let (product, mut finish) =
        plan_groups(&first, Groups::cheapest(&first, variants.width, is_fixed), variants, slots);
    finish.extend(sweep::plan(
        SweepTask::new(space, vec![Term::Load(gathered)], task.to.clone(), Mode::Store),
        slots,
    ));
    (product, finish)
}

fn plan_groups(
    task: &ProductTask,
    groups: Groups<'_>,
    variants: Variants,
    slots: &mut Slots,
) -> (Multiplier, Vec<Sweep>) {
    let (Groups { accesses, batch, rows, columns, depth, is_packed_ahead }, dtype) = (groups, task.to.dtype);
    let Variants { width, broadest, height, block_bytes, run_share } = variants;
    let columns = Columns::new(&columns, width, task.bias.is_some(), rows.moves(BIAS));
    let vectors = columns.vectors.len();
    // Five vectors are better cut into three and two than into four and one.
    let panel = vectors.div_ceil(vectors.div_ceil(broadest));
    let deepest = if task.splits_its_sum() {
        if would_drift(task, &depth) { 64 } else { 256 }
    } else {
        (block_bytes / (vectors * width * dtype.bytes())).clamp((block_bytes >> 10).max(256), 1024)
    };
    let depth_block = depth.len.div_ceil(depth.len.div_ceil(deepest)).next_multiple_of(16).min(depth.len);
    let widest_block = (block_bytes / (depth_block * width * dtype.bytes())).clamp(panel, 256);
    let block = vectors.div_ceil(vectors.div_ceil(widest_block)).next_multiple_of(panel);

    let work = [batch.len, rows.len, vectors, depth.len.saturating_add(8), 6];
    let (split, parts) = choose_split(
        task,
        [&batch, &rows, &depth],
        [vectors * width, vectors / panel],
        parts_for(work),
        slots,
    );
    let right = accesses[RIGHT].dtype;
    let far_apart =
        |operand: usize| depth.innermost_stride(operand).unsigned_abs() * dtype.bytes() >= 4 * LINE;
    // Steps that lie far apart, above all by a power of two, would evict each other from the cache.
    let packs = [
        far_apart(LEFT) && depth_block > 64 && vectors >= 2 * panel,
        is_packed_ahead
            || right.is_half()
            || !columns.is_right_one_run
            || (far_apart(RIGHT) && depth_block > 32 && rows.len > ROWS_AT_ONCE),
    ];
    let packed = [packs[LEFT].then_some(height(panel)), packs[RIGHT].then_some(panel * width)];
    let mut product = Multiplier {
        slots: accesses.map(|access| access.slot),
        start: accesses.map(|access| access.offset),
        packs,
        is_packed_ahead,
        listed_rows: if rows.len <= 256 && !packs[LEFT] {
            rows.walk(0).take(rows.len).collect()
        } else {
            Vec::new()
        },
        is_far: columns.is_out_contiguous
            && match task.add_into {
                // Sums that have waited for this task have left the nearest caches, however few they are.
                true => depth_block >= 64,
                false => depth_block >= 16 && slots.len(task.to.slot) * dtype.bytes() > 256 << 10,
            },
        has_bias: task.bias.is_some(),
        rectify: task.rectify,
        add_into: task.add_into,
        depth: Depth::new(&depth, depth_block, packed),
        bytes: accesses.map(|access| access.dtype.bytes() as isize),
        pack_right: blocks::packer(right),
        batch,
        rows,
        columns,
        panel,
        block,
        split,
        parts,
        run_share,
    };
    let Split::Depth { spacing } = split else { return (product, Vec::new()) };
    product.slots[OUT] = slots.add(dtype, parts * spacing);
    let from = Access { slot: product.slots[OUT], dtype, offset: 0, strides: [spacing as isize, 1].into() };
    let to = Access { slot: task.to.slot, dtype, offset: 0, strides: [0, 1].into() };
    let space = Shape::of(&[parts, slots.len(task.to.slot)]);
    (product, sweep::plan(SweepTask::new(space, vec![Term::Load(from)], to, Mode::Fold(Fold::Sum)), slots))
}

fn choose_split(
    task: &ProductTask,
    groups: [&Group; 3],
    [columns, panels]: [usize; 2],
    wanted: usize,
    slots: &Slots,
) -> (Split, usize) {
    let [batch, rows, depth] = groups;
    if wanted == 1 {
        return (Split::Batch, 1);
    }
    let is_apart = |axis: usize| separates(&task.space, &task.to.strides, axis);
    if task.add_into && !(0..task.space.len()).all(|axis| task.results()[axis] == 1 || is_apart(axis)) {
        // Overlapping sums depend on their order, so these parts must not depend on the threads.
        let [batches, blocks] = [batch, rows].map(|group| group.leading_len(is_apart));
        return match batches == batch.len && batches > blocks {
            true => (Split::Batch, wanted.min(batches)),
            false => (Split::Rows { granule: rows.len / blocks }, wanted.min(blocks)),
        };
    }
    if task.splits_its_sum() && task.bias.is_none() && !task.rectify {
        let spacing = slots.len(task.to.slot).next_multiple_of(16);
        // Small results can afford many parts. Larger ones get enough for short sums, as far as memory allows.
        let afforded = ((1 << 18) / spacing).max((depth.len >> 14).min((1 << 24) / spacing));
        let most = if would_drift(task, depth) { wanted.max(afforded) } else { wanted };
        return (Split::Depth { spacing }, most.min(1 << (depth.len / 1024).ilog2()));
    }
    // Each part of the rows packs the right operand anew, so there are few of them.
    let few = wanted.min(threads::count().max(1 << (rows.len / 512).max(1).ilog2()));
    if batch.len >= 4 * few || (batch.len > 1 && batch.len.is_multiple_of(few)) {
        (Split::Batch, wanted.min(batch.len))
    } else if (panels >= 4 * few || (panels > 0 && panels.is_multiple_of(few)))
        && columns >= rows.len
        && rows.len < depth.len.max(16 * few)
    {
        // What each thread reads alone is then larger than the result, whose rows others will want in halves.
        (Split::Columns, wanted.min(few.max(panels / 16 / few * few)))
    } else {
        (Split::Rows { granule: if rows.len >= 96 * few { 24 } else { 4 } }, few)
    }
}

impl Multiplier {
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.into_iter()
    }

    pub fn table_bytes(&self) -> usize {
        2 * size_of_val(&self.depth.offsets[..])
            + size_of_val(&self.columns.right_lanes[..])
            + size_of_val(&self.columns.out_lanes[..])
            + size_of_val(&self.listed_rows[..])
    }

    fn packed_right_len(&self) -> usize {
        if self.packs[RIGHT] && !self.is_packed_ahead {
            self.block * self.columns.width * self.depth.block
        } else {
            0
        }
    }

    /// A packed block of the right operand, and then some packed rows of the left.
    pub fn scratch_bytes(&self) -> usize {
        let left = if self.packs[LEFT] { ROWS_AT_ONCE * self.depth.block } else { 0 };
        (self.packed_right_len() + left) * self.bytes[OUT] as usize
    }

    fn share(&self, part: usize) -> Share {
        let cut = |len: usize, granule: usize| {
            let granules = share_of(len.div_ceil(granule), part, self.parts);
            len.min(granules.start * granule)..len.min(granules.end * granule)
        };
        let vectors = self.columns.vectors.len();
        let all = Share {
            batch: 0..self.batch.len,
            rows: 0..self.rows.len,
            vectors: 0..vectors,
            depth: 0..self.depth.len,
        };
        match self.split {
            _ if self.parts == 1 => all,
            Split::Batch => Share { batch: cut(self.batch.len, 1), ..all },
            Split::Rows { granule } => Share { rows: cut(self.rows.len, granule), ..all },
            Split::Columns => Share { vectors: cut(vectors, self.panel), ..all },
            Split::Depth { .. } => Share { depth: cut(self.depth.len, self.depth.block), ..all },
        }
    }

    /// # Safety
    /// Each slot must hold all that the task accesses, and one more vector; `scratch`, `scratch_bytes`.
    #[inline]
    pub unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) -> Result<()> {
        let run_part = |part: usize, scratch: *mut u8| {
            let mut start = self.start;
            if let Split::Depth { spacing } = self.split {
                start[OUT] += (part * spacing) as isize;
            }
            let bases = each(|i| slots.get(self.slots[i]).wrapping_offset(start[i] * self.bytes[i]));
            // SAFETY: the caller's promise; and no two parts write to one element.
            unsafe { (self.run_share)(self, &self.share(part), bases, scratch) }
        };
        if self.parts == 1 {
            run_part(0, scratch);
            return Ok(());
        }
        super::first_error(|report| {
            for_each(self.parts, |part| {
                report(Scratch::new(self.scratch_bytes()).map(|own| run_part(part, own.start())))
            });
        })
    }
}
