//! Follows the first axis of a loop's state through its body, to see whether each place on it needs only its own numbers.

use itertools::Itertools;

use super::cut::{Cut, along, space_of};
use super::stretch::{accesses_of, is_sum};
use crate::ir::task::{LoopTask, Mode, SweepTask, Task, Term};
use crate::ir::{DType, Fold, Func};

/// A loop whose tasks walk the same `count` places along their first axes, or else are the same for all places.
pub(super) struct Rows {
    pub count: usize,
    /// Each task of the body, unless it is the same for all places.
    pub tasks: Vec<Option<Task>>,
    /// Of the states, and of the slots that the body writes.
    pub cuts: Vec<Option<Cut>>,
    /// For each argument, how far it is from one place to the next.
    pub steps: Vec<isize>,
    /// For each slot, whether it is a sum over the places, or linear in such sums. A band then has a share of it.
    pub is_summed: Vec<bool>,
}

impl Rows {
    pub fn of(looped: &LoopTask, state: usize) -> Option<Rows> {
        let LoopTask { body, states, args, .. } = looped;
        let (count, given) = (args[state].1[0], *states..args.len());
        let (mut tasks, mut cuts) = (vec![None; body.tasks.len()], vec![None; body.slots.count()]);
        cuts[state] = Some(Cut { stride: args[state].1.size() / count, count });
        let (mut steps, mut is_summed) = (vec![None; args.len()], vec![false; cuts.len()]);
        let mut is_spreading = true;
        while std::mem::take(&mut is_spreading) {
            for (start, &end) in body.results[..*states].iter().enumerate() {
                (cuts[start], cuts[end]) = (cuts[start].or(cuts[end]), cuts[end].or(cuts[start]));
            }
            for index in (0..tasks.len()).chain((0..tasks.len()).rev()) {
                let lead = accesses_of(&body.tasks[index])
                    .enumerate()
                    .find_map(|(k, access)| Some((k, cuts[access.slot]?)));
                let (None, Some((lead, cut))) = (&tasks[index], lead) else { continue };
                let task = along(&body.tasks[index], lead, cut)?;
                let reads = task.reads().len();
                for (k, access) in accesses_of(&task).enumerate() {
                    let (slot, step) = (access.slot, access.strides[0]);
                    if given.contains(&slot) {
                        (*steps[slot].get_or_insert(step) == step).then_some(())?;
                    } else if step != 0 {
                        let cut = Cut::made_by(access, space_of(&task)?, 0)?;
                        (*cuts[slot].get_or_insert(cut) == cut).then_some(())?;
                    } else if k >= reads {
                        is_summed[slot] = is_sum(&task, k - reads).then_some(true)?;
                    }
                }
                (tasks[index], is_spreading) = (Some(task), true);
            }
        }
        let step = |arg: usize| cuts[arg].map_or(steps[arg].unwrap_or(0), |cut: Cut| cut.stride as isize);
        let steps = Vec::from_fn(args.len(), step);
        let mut rows = Rows { count, tasks, cuts, steps, is_summed };
        rows.spread_sums(looped)?;
        rows.is_sound(looped).then_some(rows)
    }

    /// Marks all that is made from sums, unless some of that is not linear in them.
    fn spread_sums(&mut self, LoopTask { body, states, .. }: &LoopTask) -> Option<()> {
        let mut known = Vec::new();
        while known != self.is_summed {
            known.clone_from(&self.is_summed);
            for (start, &end) in body.results[..*states].iter().enumerate() {
                self.is_summed[start] = self.is_summed[end];
            }
            for (task, _) in body.tasks.iter().zip(&self.tasks).filter(|(_, cut)| cut.is_none()) {
                let Task::Sweep(sweep) = task else { continue };
                let is_summed = summed_terms(sweep, &self.is_summed);
                sweep.writes.iter().for_each(|write| self.is_summed[write.to.slot] |= is_summed[write.term]);
            }
        }
        let is_linear = |(whole, cut): (&Task, &Option<Task>)| match cut.as_ref().unwrap_or(whole) {
            Task::Sweep(sweep) if cut.is_none() => is_linear(sweep, &self.is_summed),
            task => {
                let (reads, writes) = (task.reads(), task.writes());
                let adds_up = |k: usize| cut.is_some() && writes[k].strides[0] == 0;
                // Only a product's bias is added once to each result.
                let bias = matches!(task, Task::Product(product) if product.bias.is_some()).then_some(2);
                (0..writes.len()).all(|k| self.is_summed[writes[k].slot] == adds_up(k))
                    && (0..reads.len())
                        .all(|k| self.is_summed[reads[k].slot] == (Some(k) == bias && adds_up(0)))
            }
        };
        body.tasks.iter().zip(&self.tasks).all(is_linear).then_some(())
    }

    /// Whether nothing takes whole what is cut, and each result of a band is one run.
    fn is_sound(&self, LoopTask { body, states, .. }: &LoopTask) -> bool {
        let is_cut =
            |slot: usize| self.cuts[slot].is_some() || self.steps.get(slot).is_some_and(|&step| step != 0);
        let agrees = |(whole, cut): (&Task, &Option<Task>)| {
            accesses_of(cut.as_ref().unwrap_or(whole))
                .all(|access| is_cut(access.slot) == (cut.is_some() && access.strides[0] != 0))
        };
        let is_one_run =
            |&slot: &usize| self.cuts[slot].is_none_or(|cut| cut.period() == body.slots.len(slot));
        body.tasks.iter().zip(&self.tasks).all(agrees)
            && body.results.iter().all(is_one_run)
            && (0..*states).all(|state| self.cuts[state] == self.cuts[body.results[state]])
    }
}

/// For each term, whether it is made from a slot that `is_summed`.
fn summed_terms(sweep: &SweepTask, is_summed: &[bool]) -> Vec<bool> {
    let mut marks = Vec::<bool>::with_capacity(sweep.terms.len());
    for term in &sweep.terms {
        marks.push(
            term.as_load().is_some_and(|load| is_summed[load.slot])
                || term.args().iter().any(|&arg| marks[arg]),
        );
    }
    marks
}

/// Whether the bands' results add up to that of their sum, wherever a sweep meets a slot that `is_summed`.
fn is_linear(sweep: &SweepTask, is_summed: &[bool]) -> bool {
    let (marks, types) = (summed_terms(sweep, is_summed), sweep.types());
    let is_zero = |term: usize| matches!(sweep.terms[term], Term::Number(number) if number.to_f64() == 0.0);
    let is_share = |term: usize| marks[term] || is_zero(term);
    let keeps_shares = |index: usize| match &sweep.terms[index] {
        Term::Load(_) => true,
        Term::Apply(Func::Add | Func::Sub | Func::Neg, args) => args.iter().all(|&arg| is_share(arg)),
        Term::Apply(Func::Mul, args) => marks[args[0]] != marks[args[1]],
        Term::Apply(Func::Cast(_), _) => types[index] == DType::F64,
        _ => false,
    };
    marks.iter().positions(|&mark| mark).all(keeps_shares)
        && sweep.writes.iter().filter(|write| is_summed[write.to.slot]).all(|write| {
            is_share(write.term) && matches!(write.mode, Mode::Store | Mode::AddInto | Mode::Fold(Fold::Sum))
        })
}
