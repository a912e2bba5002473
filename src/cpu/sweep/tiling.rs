//! Cuts a sweep's space into tiles that fit the cache, and the tiles into parts for threads.

use smallvec::SmallVec;

use crate::cpu::threads::parts_for;
use crate::ir::task::{Access, Mode, SPARSEST, SweepTask, Term, Write};
use crate::ir::{COSTLY, DType, Fold, Func};
use crate::shape::{Strides, merged, separates};

/// Bytes in a tile when instructions hand it on to each other, and when one does all the work.
const SMALL_TILE: usize = 8 << 10;
const LARGE_TILE: usize = 64 << 10;
/// In a row this long, starting and ending it cost little.
pub(super) const LONG_ROW: usize = 128;
/// The most rows that one instruction sums, so that the sum does not drift.
const MOST_SUMMED_ROWS: usize = 64;

/// `count` moves along `axis`, of `block` positions each.
pub(super) struct Walk {
    pub axis: usize,
    pub block: usize,
    pub count: usize,
}

pub(super) struct Tiling {
    /// Outermost first.
    pub loops: SmallVec<Walk, 2>,
    /// The rows and columns of a full tile. They are the last two axes of the space.
    pub tile: [usize; 2],
    /// For rows and columns: the loop that cuts them, and the length of its last block.
    edges: [Option<(usize, usize)>; 2],
    /// The loop that threads share, in so many parts.
    pub split: usize,
    pub parts: usize,
}

impl Tiling {
    /// Rewrites `task` over as few axes as possible, at least two, and tiles that.
    pub fn new(task: &mut SweepTask) -> Tiling {
        task.sort_axes();
        merge_axes(task);
        choose_rows(task);
        let (tile, row_axis) = (tile_size(task), task.space.len() - 2);
        let (mut loops, mut edges) = (SmallVec::<Walk, 2>::new(), [None; 2]);
        for (axis, &len) in task.space.iter().enumerate() {
            let block = axis.checked_sub(row_axis).map_or(1, |side| tile[side]);
            if len > block {
                if let Some(side) = axis.checked_sub(row_axis) {
                    edges[side] = Some((loops.len(), (len - 1) % block + 1));
                }
                loops.push(Walk { axis, block, count: len.div_ceil(block) });
            }
        }
        let (split, parts) = choose_split(task, &loops);
        Tiling { loops, tile, edges, split, parts }
    }

    #[inline]
    pub fn tile_at(&self, position: &[usize]) -> [usize; 2] {
        let len = |side: usize| match self.edges[side] {
            Some((index, last)) if position[index] + 1 == self.loops[index].count => last,
            _ => self.tile[side],
        };
        [len(0), len(1)]
    }

    /// Whether some tiles have fewer columns than others.
    pub fn cuts_columns(&self) -> bool {
        self.edges[1].is_some()
    }

    /// How many tiles meet each element of `access`.
    pub fn visits(&self, access: &Access) -> usize {
        self.loops.iter().filter(|pass| access.strides[pass.axis] == 0).map(|pass| pass.count).product()
    }

    pub fn is_shared_by_parts(&self, access: &Access) -> bool {
        self.parts > 1 && access.strides[self.loops[self.split].axis] == 0
    }
}

/// Joins neighbouring axes that every access walks as one.
fn merge_axes(task: &mut SweepTask) {
    let free = task.space.len() - usize::from(task.whole_rows);
    let axis = |axis: usize| {
        (task.space[axis], task.accesses().map(|access| access.strides[axis]).collect::<Strides>())
    };
    let mut axes = merged((0..free).map(axis));
    axes.extend((free..task.space.len()).map(axis));
    task.space = axes.iter().map(|(len, _)| *len).collect();
    for (index, access) in task.accesses_mut().enumerate() {
        access.strides = axes.iter().map(|(_, strides)| strides[index]).collect();
    }
    while task.space.len() < 2 {
        task.space.0.insert(0, 1);
        task.accesses_mut().for_each(|access| access.strides.insert(0, 0));
    }
}

/// An access that leaps from column to column.
fn leaping(task: &SweepTask) -> Option<&Access> {
    let exceeds =
        |access: &Access, least, most| !(least..=most).contains(&access.strides[task.space.len() - 1]);
    let mut writes = task.writes.iter().map(|write| &write.to);
    task.loads().find(|load| exceeds(load, -1, SPARSEST)).or_else(|| writes.find(|to| exceeds(to, 0, 1)))
}

/// Moves the axis that makes the best tile next to the columns.
fn choose_rows(task: &mut SweepTask) {
    let col = task.space.len() - 1;
    let contiguous = leaping(task).and_then(|access| (0..col).find(|&axis| access.strides[axis] == 1));
    let useful = |axis: usize| task.space[axis].saturating_mul(task.space[col]).min(128);
    let row = contiguous.filter(|&axis| task.space[axis] >= 4).or((0..col).max_by_key(|&axis| useful(axis)));
    if let Some(row) = row.filter(|&row| row != col - 1) {
        let order: SmallVec<usize, 8> = (0..col).filter(|&axis| axis != row).chain([row, col]).collect();
        task.reorder(&order);
    }
}

/// The terms that work on whole tiles. The others have one number for each row, made from the rows' folds.
fn wide_terms(task: &SweepTask) -> impl Iterator<Item = &Term> {
    task.terms.iter().zip(task.has_columns()).filter_map(|(term, has_columns)| {
        (!task.whole_rows || has_columns || matches!(term, Term::Across(..))).then_some(term)
    })
}

/// Whether one instruction does all the work on whole tiles.
fn is_one_pass(task: &SweepTask) -> bool {
    let ([Write { term, to, mode }], col) = (&task.writes[..], task.space.len() - 1) else { return false };
    let gathers = |term: &Term| term.as_load().is_some_and(|load| !matches!(load.strides[col], 0 | 1));
    let steps = wide_terms(task).filter(|term| !term.args().is_empty() || gathers(term)).count();
    let summed = task.terms.iter().find_map(|term| match term {
        Term::Across(Fold::Sum, arg) => Some(*arg),
        _ => None,
    });
    let summed = summed.or((*mode == Mode::Fold(Fold::Sum) && to.strides[col] == 0).then_some(*term));
    let is_dot = summed.is_some_and(|term| matches!(task.terms[term], Term::Apply(Func::Mul | Func::Sqr, _)))
        && to.dtype != DType::I64
        && wide_terms(task).filter_map(Term::as_load).all(|load| load.strides[col] == 1);
    let is_dot_down = *mode == Mode::Fold(Fold::Sum)
        && to.dtype != DType::I64
        && to.strides[col - 1..] == [0, 1]
        && matches!(task.terms[*term], Term::Apply(Func::Mul | Func::Sqr, _));
    steps + usize::from(*mode != Mode::Store) <= 1 + usize::from(is_dot || is_dot_down)
}

fn tile_size(task: &SweepTask) -> [usize; 2] {
    let [.., rows, cols] = task.space[..] else { unreachable!("a tiled space has two axes") };
    let (row_axis, is_alone) = (task.space.len() - 2, is_one_pass(task));
    // Its tiles are small, so that threads can share even a few thousand numbers.
    let is_costly = task.terms.iter().any(|term| term.cost() >= COSTLY) && !task.whole_rows;
    let bytes = task.writes[0].to.dtype.widened().bytes();
    let budget = match leaping(task) {
        Some(_) if is_alone => LARGE_TILE / 2,
        None if is_alone && !is_costly => LARGE_TILE,
        _ => SMALL_TILE,
    } / bytes;
    let sums_rows =
        task.writes.iter().any(|w| matches!(w.mode, Mode::Fold(_)) && w.to.strides[row_axis] == 0);
    let least_rows = match leaping(task) {
        Some(_) if is_alone => 16,
        Some(_) => 32,
        None if sums_rows => 8,
        None => 1,
    };
    let most_cols =
        (budget / least_rows.min(rows.next_power_of_two())).max(budget.isqrt().max(64)).next_multiple_of(16);
    // A row that is only a little too long is not worth a second tile.
    let tile_cols = if task.whole_rows || cols <= most_cols * 3 / 2 { cols } else { most_cols };
    // With a few whole rows in a tile, the fold of one need not wait for that of another.
    let mut tile_rows = (budget / tile_cols).max(if task.whole_rows {
        (3 * SMALL_TILE / 2 / bytes / tile_cols).clamp(1, 4)
    } else {
        least_rows
    });
    if task.whole_rows {
        // What is computed once for each row is handed on too.
        tile_rows = tile_rows.min(SMALL_TILE / 2 / bytes);
    }
    if sums_rows {
        tile_rows = tile_rows.min(MOST_SUMMED_ROWS);
    }
    [rows.min(if tile_rows > 16 { tile_rows / 16 * 16 } else { tile_rows }), tile_cols]
}

/// Picks the outermost loop that threads can share at little cost.
fn choose_split(task: &SweepTask, loops: &[Walk]) -> (usize, usize) {
    let cost = |term: &Term| match term {
        Term::Apply(func, _) => func.cost(),
        Term::Number(_) => 0,
        Term::Load(_) | Term::Across(..) => 1,
    };
    let size = task.space.size();
    // What follows a lone fold, once for each row, is too little to count.
    let each = match task.whole_rows && is_one_pass(task) {
        true => wide_terms(task).map(cost).sum::<usize>(),
        false => task.terms.iter().map(cost).sum::<usize>() + task.writes.len(),
    } + 8 * usize::from(leaping(task).is_some());
    let wanted = parts_for([size, each, task.writes[0].to.dtype.bytes().div_ceil(4)]);
    if wanted == 1 {
        return (0, 1);
    }
    let parts_of = |pass: &Walk| {
        let allowed = task.writes.iter().map(|write| match write.mode {
            _ if separates(&task.space, &write.to.strides, pass.axis) => wanted,
            // Each part gets results of its own, which must stay small beside the work.
            Mode::Fold(_) if write.to.strides[pass.axis] == 0 => {
                (size / 16 / write.to.met_in(&task.space)).clamp(1, wanted)
            }
            _ => 1,
        });
        allowed.fold(pass.count, usize::min)
    };
    let options = loops.iter().map(parts_of).enumerate();
    options.rev().max_by_key(|&(_, parts)| parts.min(8)).unwrap_or((0, 1))
}
