//! Cuts a sweep into passes, each of which folds along one set of axes.

use itertools::Itertools;

use super::Kernels;
use super::fold::Pass;
use super::overlap::InTurn;
use crate::error::Result;
use crate::ir::task::{Access, Mode, SweepTask, Term, Write};
use crate::shape::{AxisSet, row_major};

/// For each term, whether these need it. They need nothing of a term that `is_known`.
pub(super) fn needed_by(
    terms: &[Term],
    roots: impl Iterator<Item = usize>,
    is_known: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut is_needed = vec![false; terms.len()];
    roots.for_each(|root| is_needed[root] = true);
    for index in (0..terms.len()).rev() {
        if is_needed[index] && !is_known(index) {
            terms[index].args().iter().for_each(|&arg| is_needed[arg] = true);
        }
    }
    is_needed
}

impl Kernels<'_> {
    pub(super) fn sweep(&mut self, mut task: SweepTask) -> Result<()> {
        task.sort_axes();
        let SweepTask { space, writes, whole_rows, .. } = task.clone();
        let long_axes = || (0..space.len()).filter(|&axis| space[axis] > 1);
        let folded_by =
            |write: &Write| long_axes().filter(|&axis| write.to.strides[axis] == 0).collect::<AxisSet>();
        let is_fold = |write: &&Write| matches!(write.mode, Mode::Fold(_));
        let folded = match whole_rows {
            true => [space.len() - 1].into_iter().collect(),
            false => writes.iter().find(is_fold).map_or_else(AxisSet::default, folded_by),
        };
        let belongs =
            |write: &Write| write.mode == Mode::Store || (is_fold(&write) && folded_by(write) == folded);
        let (mut first, later): (Vec<_>, Vec<_>) = writes.into_iter().partition(belongs);
        let kept = self.rows_kept_for(&task, &later, &mut first);
        self.pass(Pass { task: SweepTask { writes: first, ..task }, folded })?;
        let (adding, folds): (Vec<_>, Vec<_>) =
            later.into_iter().partition(|write| write.mode == Mode::AddInto);
        for folded in folds.iter().map(folded_by).unique() {
            let writes = folds.iter().filter(|write| folded_by(write) == folded).cloned().collect();
            self.pass(Pass { task: SweepTask { writes, ..kept.clone() }, folded })?;
        }
        for write in adding {
            let (folded, in_turn) = (folded_by(&write), InTurn::of(&space, &write.to));
            for turn in in_turn.turns() {
                let mut task =
                    SweepTask { space: in_turn.space.clone(), writes: vec![write.clone()], ..kept.clone() };
                task.accesses_mut().for_each(&turn);
                self.pass(Pass { task, folded })?;
            }
        }
        Ok(())
    }

    /// The task for `later` writes, which load the folds of rows. It adds the writes that store those to `first`.
    fn rows_kept_for(&mut self, task: &SweepTask, later: &[Write], first: &mut Vec<Write>) -> SweepTask {
        let is_across = |index: usize| matches!(task.terms[index], Term::Across(..));
        let is_needed = needed_by(&task.terms, later.iter().map(|write| write.term), is_across);
        let (types, mut kept) = (task.types(), SweepTask { whole_rows: false, ..task.clone() });
        let folds = (0..task.terms.len()).filter(|&index| is_needed[index] && is_across(index)).collect_vec();
        // Those of one type share a slot, since a shader can bind only a few.
        for dtype in folds.iter().map(|&index| types[index]).unique() {
            let mut rows = task.space.clone();
            rows.0[task.space.len() - 1] = 1;
            let alike = folds.iter().filter(|&&index| types[index] == dtype).collect_vec();
            let slot = self.slots.add(dtype, alike.len() * rows.size());
            for (place, &term) in alike.into_iter().enumerate() {
                let to =
                    Access { slot, dtype, offset: (place * rows.size()) as isize, strides: row_major(&rows) };
                kept.terms[term] = Term::Load(to.clone());
                first.push(Write { term, to, mode: Mode::Store });
            }
        }
        kept
    }
}
