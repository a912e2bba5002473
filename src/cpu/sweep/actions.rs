//! Decides which terms share an instruction: a product joins the one sum that reads it, a lower bound an upper,
//! and a comparison the choice that it decides.

use smallvec::SmallVec;

use crate::cpu::inner::Action;
use crate::ir::task::{Mode, SweepTask, Term, Write};
use crate::ir::{DType, Fold, Func};

pub(super) struct Actions<'a> {
    task: &'a SweepTask,
    pub readers: Vec<usize>,
    joined: Vec<bool>,
}

impl<'a> Actions<'a> {
    pub fn new(task: &'a SweepTask) -> Actions<'a> {
        let (terms, col) = (&task.terms, task.space.len() - 1);
        let mut readers = vec![0; terms.len()];
        task.writes.iter().for_each(|write| readers[write.term] += 1);
        for index in (0..terms.len()).rev() {
            if readers[index] > 0 {
                terms[index].args().iter().for_each(|&arg| readers[arg] += 1);
            }
        }
        let mut is_float = Vec::with_capacity(terms.len());
        for term in terms {
            is_float.push(match term {
                Term::Load(access) => access.dtype != DType::I64,
                Term::Number(number) => number.as_integer().is_none(),
                Term::Apply(Func::Cast(kind), _) => kind.stored() != DType::I64,
                _ => is_float[term.args()[0]],
            });
        }
        let has_columns = task.has_columns();
        let sums = (0..terms.len()).filter(|&index| {
            readers[index] > 0
                && matches!(terms[index], Term::Apply(Func::Add, _) | Term::Across(Fold::Sum, _))
        });
        // A product with one number for each row is computed once for it.
        let summed = sums
            .flat_map(|sum| terms[sum].args().iter().map(move |arg| (sum, arg)))
            .filter(|&(sum, &arg)| has_columns[arg] || !has_columns[sum]);
        let sums_down = |write: &Write| write.to.strides[col - 1] == 0 && has_columns[write.term];
        let folded = task.writes.iter().filter(|write| {
            write.mode == Mode::Fold(Fold::Sum) && (write.to.strides[col] == 0 || sums_down(write))
        });
        let mut joined = vec![false; terms.len()];
        for &arg in summed.map(|(_, arg)| arg).chain(folded.map(|write| &write.term)) {
            joined[arg] = readers[arg] == 1
                && is_float[arg]
                && matches!(terms[arg], Term::Apply(Func::Mul | Func::Sqr, _));
        }
        for (term, _) in terms.iter().zip(&readers).filter(|(_, readers)| **readers > 0) {
            let Term::Apply(outer, args) = term else { continue };
            let Term::Apply(inner, _) = &terms[args[0]] else { continue };
            let is_pair = matches!(
                (outer, inner),
                (Func::Min, Func::Max) | (Func::Select, Func::Less | Func::LessEqual | Func::Equal)
            );
            joined[args[0]] |= is_pair && readers[args[0]] == 1 && is_float[args[0]];
        }
        Actions { task, readers, joined }
    }

    pub fn factors(&self, product: usize) -> [usize; 2] {
        let args = self.task.terms[product].args();
        [args[0], args[args.len() - 1]]
    }

    /// The instruction for a term and the terms that it reads, unless the term has joined another.
    pub fn of(&self, index: usize) -> Option<(Action, SmallVec<usize, 4>)> {
        let expand = |arg: usize| -> SmallVec<usize, 4> {
            if self.joined[arg] { self.factors(arg).into_iter().collect() } else { [arg].into() }
        };
        match &self.task.terms[index] {
            _ if self.joined[index] => None,
            Term::Apply(Func::Add, args) if self.joined[args[0]] || self.joined[args[1]] => {
                let [first, second] =
                    if self.joined[args[0]] { [args[0], args[1]] } else { [args[1], args[0]] };
                let action = if self.joined[second] { Action::Blend } else { Action::MulAdd };
                Some((action, expand(first).into_iter().chain(expand(second)).collect()))
            }
            Term::Apply(Func::Min, args) if self.joined[args[0]] => {
                Some((Action::Clamp, expand(args[0]).into_iter().chain([args[1]]).collect()))
            }
            Term::Apply(Func::Select, args)
                if self.joined[args[0]]
                    && let Term::Apply(compare, _) = &self.task.terms[args[0]] =>
            {
                Some((
                    Action::Choose(compare.clone()),
                    expand(args[0]).into_iter().chain([args[1], args[2]]).collect(),
                ))
            }
            Term::Apply(func @ Func::Prim(_), args) => Some((
                Action::Apply(func.clone()),
                (0..3).map(|i| *args.get(i).unwrap_or(&args[0])).collect(),
            )),
            Term::Apply(func, args) => Some((Action::Apply(func.clone()), args.iter().copied().collect())),
            Term::Across(how, arg) => {
                Some((if self.joined[*arg] { Action::Dot } else { Action::Across(*how) }, expand(*arg)))
            }
            Term::Load(_) | Term::Number(_) => None,
        }
    }
}
