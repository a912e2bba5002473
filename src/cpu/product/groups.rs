//! Sorts a product's axes into batch, rows, columns and depth, and lists their offsets.

use std::cmp::Reverse;
use std::mem::MaybeUninit;

use smallvec::SmallVec;

use crate::ir::task::{Access, ProductTask};
use crate::shape::merged;
use crate::shape::{Strides, dense_strides};

/// A product of fewer multiplications is not worth a second thread.
const SMALL: usize = 400_000;

pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;
pub(super) const OUT: usize = 2;
pub(super) const BIAS: usize = 3;

/// An offset, or a stride, in each of the four.
pub(super) type Offsets = [isize; 4];

#[inline(always)]
pub(super) fn moved(at: Offsets, strides: Offsets, steps: usize) -> Offsets {
    each(|i| at[i] + strides[i] * steps as isize)
}

/// `f` of each of the four. Unlike `array::map`, it is always inlined.
#[inline(always)]
pub(super) fn each<T>(f: impl Fn(usize) -> T) -> [T; 4] {
    [f(LEFT), f(RIGHT), f(OUT), f(BIAS)]
}

/// Several axes of the space, walked as one.
pub(super) struct Group {
    pub len: usize,
    /// The space's axes with their lengths, outermost first.
    axes: SmallVec<(usize, usize), 4>,
    /// The same, merged where all four strides allow. The last is the innermost, and there is always one.
    runs: SmallVec<(usize, Offsets), 3>,
}

impl Group {
    fn new(
        space: &[usize],
        accesses: [&Access; 4],
        sort_by: usize,
        is_reversed: bool,
        belongs: impl Fn(Offsets) -> bool,
    ) -> Group {
        let strides = |axis: usize| accesses.map(|access| access.strides[axis]);
        let axes = space.iter().copied().enumerate().filter(|&(axis, len)| len > 1 && belongs(strides(axis)));
        let mut axes: SmallVec<_, 4> = axes.collect();
        axes.sort_by_key(|&(axis, _)| Reverse(strides(axis)[sort_by].unsigned_abs()));
        if is_reversed {
            axes.reverse();
        }
        let mut runs = merged(axes.iter().map(|&(axis, len)| (len, strides(axis))));
        if runs.is_empty() {
            runs.push((1, [0; 4]));
        }
        Group { len: axes.iter().map(|(_, len)| len).product(), axes, runs }
    }

    fn innermost(&self) -> (usize, Offsets) {
        self.runs[self.runs.len() - 1]
    }

    pub fn innermost_stride(&self, operand: usize) -> isize {
        self.innermost().1[operand]
    }

    pub fn moves(&self, operand: usize) -> bool {
        self.runs.iter().any(|(_, strides)| strides[operand] != 0)
    }

    /// The strides, if the group is one run.
    pub fn single_strides(&self) -> Option<Offsets> {
        (self.runs.len() == 1).then(|| self.innermost().1)
    }

    /// The joint length of the outermost axes that pass `test`.
    pub fn leading_len(&self, test: impl Fn(usize) -> bool) -> usize {
        self.axes.iter().take_while(|(axis, _)| test(*axis)).map(|(_, len)| len).product()
    }

    /// How many neighbouring positions are also neighbours in `operand`.
    fn contiguous_len(&self, operand: usize) -> usize {
        let mut len = 1;
        for (run, strides) in self.runs.iter().rev() {
            if strides[operand] != len as isize {
                break;
            }
            len *= run;
        }
        len
    }

    /// The offsets of each position from `first` on.
    #[inline(always)]
    pub fn walk(&self, first: usize) -> Walk<'_> {
        let (len, strides) = self.innermost();
        let (left, at) = if first == 0 { (len, [0; 4]) } else { (0, [0; 4]) };
        Walk { group: self, position: first, left, at, strides }
    }

    /// The offsets of a position, and how many more follow it in its run, itself included.
    fn locate(&self, position: usize) -> (Offsets, usize) {
        let (len, strides) = self.innermost();
        let (within, mut rest) = (position % len, position / len);
        let mut at = moved([0; 4], strides, within);
        if let [(_, outermost), middle @ .., _] = &self.runs[..] {
            for &(len, strides) in middle.iter().rev() {
                (at, rest) = (moved(at, strides, rest % len), rest / len);
            }
            at = moved(at, *outermost, rest);
        }
        (at, len - within)
    }
}

pub(super) struct Walk<'a> {
    group: &'a Group,
    position: usize,
    left: usize,
    at: Offsets,
    strides: Offsets,
}

impl Walk<'_> {
    #[inline(always)]
    pub fn step(&mut self) -> Offsets {
        if self.left == 0 {
            (self.at, self.left) = self.group.locate(self.position);
        }
        let here = self.at;
        (self.at, self.left, self.position) =
            (moved(here, self.strides, 1), self.left - 1, self.position + 1);
        here
    }

    /// As many steps as there are `places`.
    #[inline(always)]
    pub fn fill<'a>(&mut self, places: &'a mut [MaybeUninit<Offsets>]) -> &'a mut [Offsets] {
        let mut done = 0;
        while done < places.len() {
            if self.left == 0 {
                (self.at, self.left) = self.group.locate(self.position);
            }
            let (count, mut at) = (self.left.min(places.len() - done), self.at);
            for place in &mut places[done..done + count] {
                at = moved(*place.write(at), self.strides, 1);
            }
            (self.at, self.left, self.position, done) =
                (at, self.left - count, self.position + count, done + count);
        }
        // SAFETY: every place has just been written.
        unsafe { places.assume_init_mut() }
    }
}

impl Iterator for Walk<'_> {
    type Item = Offsets;

    fn next(&mut self) -> Option<Offsets> {
        Some(self.step())
    }
}

pub(super) struct Groups<'a> {
    pub accesses: [&'a Access; 4],
    pub batch: Group,
    pub rows: Group,
    pub columns: Group,
    pub depth: Group,
    pub is_packed_ahead: bool,
}

impl<'a> Groups<'a> {
    /// Either operand can supply the vectors, and this tries both. Half floats must, as only they are widened.
    pub fn cheapest(task: &'a ProductTask, width: usize, is_fixed: &dyn Fn(usize) -> bool) -> Groups<'a> {
        let [a, b] = &task.operands;
        let [straight, swapped] = [(a, b), (b, a)].map(|(left, right)| {
            let groups = Groups::new(task, left, right);
            let is_packed_ahead = is_fixed(right.slot) && groups.is_worth_keeping_packed(&task.space, width);
            Groups { is_packed_ahead, ..groups }
        });
        let is_cheaper = !b.dtype.is_half() && swapped.cost(width) < straight.cost(width);
        if a.dtype.is_half() || is_cheaper { swapped } else { straight }
    }

    pub fn new(task: &'a ProductTask, left: &'a Access, right: &'a Access) -> Groups<'a> {
        let accesses = [left, right, &task.to, task.bias.as_ref().unwrap_or(&task.to)];
        let group = |sort_by, is_reversed, belongs: fn(Offsets) -> bool| {
            Group::new(&task.space, accesses, sort_by, is_reversed, belongs)
        };
        // A row that overlaps the one before must wait for its store, so in a small product other rows go between.
        let spreads_rows = task.add_into && task.space.size() < SMALL;
        Groups {
            accesses,
            batch: group(OUT, false, |s| s[OUT] != 0 && s[LEFT] != 0 && s[RIGHT] != 0),
            rows: group(OUT, spreads_rows, |s| s[OUT] != 0 && s[RIGHT] == 0),
            columns: group(OUT, false, |s| s[OUT] != 0 && s[LEFT] == 0 && s[RIGHT] != 0),
            depth: group(LEFT, false, |s| s[OUT] == 0),
            is_packed_ahead: false,
        }
    }

    /// A long sum meets its results many times. If their columns are scattered, this gives strides that are not.
    pub fn gathered_result(&self, task: &ProductTask) -> Option<Strides> {
        if task.add_into || self.depth.len <= 1024 || self.columns.contiguous_len(OUT) > 1 {
            return None;
        }
        let mut order: SmallVec<usize, 8> = (0..task.space.len()).collect();
        let is_column = |axis: usize| self.columns.axes.iter().any(|(own, _)| *own == axis);
        order.sort_by_key(|&axis| {
            let lead = self.accesses[if is_column(axis) { RIGHT } else { LEFT }];
            (is_column(axis), Reverse(lead.strides[axis].unsigned_abs()))
        });
        Some(dense_strides(&task.results(), order.into_iter()))
    }

    /// Roughly, in eighths of a cycle.
    fn cost(&self, width: usize) -> u64 {
        let [rows, columns, depth, run, width] =
            [self.rows.len, self.columns.len, self.depth.len, self.columns.vector_run(), width]
                .map(|n| n as u64);
        let [along_columns, along_depth] =
            [&self.columns, &self.depth].map(|group| group.contiguous_len(RIGHT) as u64);
        let vectors = columns / run * run.div_ceil(width);
        let multiply = rows.next_multiple_of(2) * vectors * depth * if vectors == 1 { 5 } else { 4 };
        let pack = match (along_columns >= run, along_depth > 2) {
            _ if self.is_packed_ahead => 0,
            (true, _) => vectors * 4,
            (false, true) => vectors * width * 32 / along_depth.min(width),
            (false, false) => columns * 12,
        };
        let store = if self.columns.contiguous_len(OUT) > 1 { vectors * 16 } else { columns * 20 };
        multiply + pack * depth + store * rows * depth.div_ceil(512)
    }
}

impl Group {
    /// Vectors are cut from runs of this many columns, so that each can be stored at once if any can.
    fn vector_run(&self) -> usize {
        let contiguous = self.contiguous_len(OUT);
        if contiguous > 1 { contiguous } else { self.len }
    }
}

/// Some neighbouring columns: the offsets of the first, and how many there are.
#[derive(Clone, Copy)]
pub(super) struct ColumnVector {
    pub at: Offsets,
    pub count: usize,
}

/// The columns, cut into vectors.
pub(super) struct Columns {
    pub width: usize,
    pub vectors: Vec<ColumnVector>,
    /// The offsets of each lane, in the right operand and in the others, where their vectors are not contiguous.
    /// Spare lanes repeat the last column.
    pub right_lanes: Vec<isize>,
    pub out_lanes: Vec<Offsets>,
    /// Within each vector, and from each to the next.
    pub is_right_contiguous: bool,
    pub is_right_one_run: bool,
    /// In the result and the bias alike.
    pub is_out_contiguous: bool,
    pub is_bias_by_row: bool,
}

impl Columns {
    pub fn new(group: &Group, width: usize, has_bias: bool, is_bias_by_row: bool) -> Columns {
        let run = group.vector_run();
        let is_contiguous = |operand| group.contiguous_len(operand) >= run;
        let is_right_contiguous = is_contiguous(RIGHT);
        let is_out_contiguous = is_contiguous(OUT) && (!has_bias || is_contiguous(BIAS));
        let count = group.len / run * run.div_ceil(width);
        let lanes = |is_contiguous: bool| if is_contiguous { 0 } else { count * width };
        let (mut vectors, mut right_lanes, mut out_lanes) = (
            Vec::with_capacity(count),
            Vec::with_capacity(lanes(is_right_contiguous)),
            Vec::with_capacity(lanes(is_out_contiguous)),
        );
        for run_start in (0..group.len).step_by(run) {
            for first in (0..run).step_by(width) {
                let (mut walk, count) = (group.walk(run_start + first), width.min(run - first));
                let mut at = walk.step();
                vectors.push(ColumnVector { at, count });
                for lane in (0..width).filter(|_| !is_right_contiguous || !is_out_contiguous) {
                    if (1..count).contains(&lane) {
                        at = walk.step();
                    }
                    right_lanes.extend((!is_right_contiguous).then_some(at[RIGHT]));
                    out_lanes.extend((!is_out_contiguous).then_some(at));
                }
            }
        }
        let is_right_one_run =
            group.contiguous_len(RIGHT) == group.len && (run == group.len || run.is_multiple_of(width));
        Columns {
            width,
            vectors,
            right_lanes,
            out_lanes,
            is_right_contiguous,
            is_right_one_run,
            is_out_contiguous,
            is_bias_by_row,
        }
    }
}
