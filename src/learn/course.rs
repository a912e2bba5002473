//! A descent that has met its theta, and so knows what becomes of each parameter.
//!
//! Its state is one list: each parameter that learns, with its accompaniments. A frozen one is no part of that.

use std::cell::Cell;
use std::mem::DropGuard;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::descent::{Descent, Rule};
use crate::error::{Combinator, Error, Result};
use crate::gradient::parameter;
use crate::ir::Kind;
use crate::tensor::{Tensor, Trace};

const OP: &str = "gradient_descent";

pub(super) struct Course<'a> {
    learners: Vec<Learner<'a>>,
    /// Theta, as far as it is frozen.
    frozen: Vec<Option<Tensor>>,
    longest_gradient: Option<f64>,
    /// What the state means, as a checkpoint holds it.
    pub kind: Arc<str>,
    pub names: Option<Arc<[String]>>,
    pub is_compiled: bool,
    pub origin: Combinator,
}

struct Learner<'a> {
    /// Its place in theta, and its part of the state.
    index: usize,
    part: Range<usize>,
    rule: Rule<'a>,
}

impl<'a> Course<'a> {
    pub fn new(descent: &Descent<'a>, theta: &[Tensor]) -> Result<Course<'a>> {
        descent.check_fits(theta.len())?;
        let rules = (0..theta.len()).map(|index| descent.rule_at(index)).collect_vec();
        let (mut learners, mut end) = (Vec::new(), 0);
        for (index, rule) in rules.iter().enumerate().filter_map(|(index, rule)| Some((index, (*rule)?))) {
            end += rule.width;
            learners.push(Learner { index, part: end - rule.width..end, rule: rule.clone() });
        }
        let runs = rules.iter().map(|rule| rule.map_or("frozen", |rule| rule.kind)).dedup_with_count();
        let kind = match &runs.collect_vec()[..] {
            [] => descent.rule.kind.to_owned(),
            [(_, kind)] => (*kind).to_owned(),
            runs => runs.iter().map(|(count, kind)| format!("{count} {kind}")).join(", "),
        };
        Ok(Course {
            learners,
            frozen: rules.iter().zip(theta).map(|(rule, t)| rule.is_none().then(|| t.clone())).collect(),
            longest_gradient: descent.longest_gradient,
            kind: kind.into(),
            names: descent.names.clone(),
            is_compiled: descent.is_compiled,
            origin: descent.origin,
        })
    }

    pub fn state_len(&self) -> usize {
        self.learners.last().map_or(0, |last| last.part.end)
    }

    /// The places in theta of the parameters that learn.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.learners.iter().map(|learner| learner.index)
    }

    pub fn inflate(&self, theta: &[Tensor]) -> Result<Vec<Tensor>> {
        let inflated = |Learner { index, rule, .. }: &Learner| {
            Ok(rule.functions.inflate(&parameter(OP, *index, &theta[*index])?))
        };
        self.learners.iter().map(inflated).flatten_ok().collect()
    }

    pub fn deflate(&self, state: &[Tensor]) -> Vec<Tensor> {
        self.with_frozen(&self.deflated(state).collect_vec())
    }

    fn deflated(&self, state: &[Tensor]) -> impl Iterator<Item = Tensor> {
        self.learners.iter().map(|learner| learner.rule.functions.deflate(&state[learner.part.clone()]))
    }

    /// The parameters that learn, as floats.
    pub fn learning(&self, state: &[Tensor]) -> Result<Vec<Tensor>> {
        self.places().zip(self.deflated(state)).map(|(index, t)| parameter(OP, index, &t)).collect()
    }

    pub fn with_frozen(&self, learning: &[Tensor]) -> Vec<Tensor> {
        let mut learning = learning.iter();
        self.frozen.iter().filter_map(|frozen| frozen.as_ref().or_else(|| learning.next())).cloned().collect()
    }

    /// How a message speaks of a parameter.
    pub fn name_of(&self, index: usize) -> String {
        self.names.as_ref().map_or_else(|| index.to_string(), |names| format!("{:?}", names[index]))
    }

    /// The state after one revision, given a gradient for each parameter that learns.
    ///
    /// A parameter that no gradient reaches stays as it is, with its accompaniments.
    pub fn updated(
        &self,
        state: &[Tensor],
        gradients: Vec<Option<Tensor>>,
        statistics: &[(usize, Tensor)],
        revision: &Tensor,
    ) -> Result<Vec<Tensor>> {
        if let Some((place, _)) = statistics.iter().find(|(place, _)| *place >= self.frozen.len()) {
            let cause = format!(
                "the objective gave a statistic for parameter {place}, but theta has {}",
                self.frozen.len()
            );
            return Err(Error::new(OP, cause, "give each statistic its index in theta"));
        }
        let mut next = Vec::with_capacity(state.len() + 1);
        for (learner, g) in self.learners.iter().zip(self.clipped(gradients)?) {
            let (inflated, functions) = (&state[learner.part.clone()], &learner.rule.functions);
            let revised = match (statistics.iter().find(|(place, _)| *place == learner.index), g) {
                (Some((_, statistic)), _) => functions.inflate(statistic),
                (None, Some(g)) => functions.update(inflated, &g, revision),
                (None, None) => inflated.into(),
            };
            for (new, old) in revised.into_iter().zip(inflated) {
                next.push(learner.kept_like(new, old)?);
            }
        }
        Ok(next)
    }

    fn clipped(&self, gradients: Vec<Option<Tensor>>) -> Result<Vec<Option<Tensor>>> {
        let Some(longest) = self.longest_gradient else { return Ok(gradients) };
        let squares = gradients.iter().flatten().fold(Tensor::from(0.0), |sum, g| sum + g.sum_of_squares());
        // As a plain number, the scale leaves each gradient its own type.
        let scale = (longest / (squares.sqrt() + 1e-6)).minimum(1).to_kind(Kind::PlainFloat)?.into_owned();
        Ok(gradients.into_iter().map(|g| Some(g? * &scale)).collect())
    }
}

impl Learner<'_> {
    /// Training keeps theta's shapes and types.
    fn kept_like(&self, new: Tensor, old: &Tensor) -> Result<Tensor> {
        // An accompaniment may start as a plain 0, and take its shape and type from the first gradient.
        if old.is_plain_number() && (self.rule.width > 1 || new.is_scalar()) {
            return Ok(if new.is_scalar() { new.to_kind(old.kind().float())?.into_owned() } else { new });
        }
        if !new.has_shape(&old.shape()) {
            let (index, old, new) = (self.index, old.shape(), new.shape());
            let cause = format!("a revision turned shape {old} of parameter {index} into {new}");
            return Err(Error::new(OP, cause, "make `update` give each tensor the shape that it had"));
        }
        Ok(if new.kind() == old.kind() { new } else { new.to_kind(old.kind())?.into_owned() })
    }
}

thread_local! {
    /// The tape of the descent whose objective is running. It only ever leads to a refusal.
    static LEARNING: Cell<Option<u64>> = const { Cell::new(None) };
}

pub(super) fn while_learning<R>(learning: &[Tensor], obj: impl FnOnce() -> R) -> R {
    let level = learning.first().and_then(Tensor::as_trace).map(Trace::level);
    let _ending = DropGuard::new(LEARNING.replace(level), |outer| LEARNING.set(outer));
    obj()
}

/// Whether a descent is about to revise `parameter`.
pub(super) fn is_learning(parameter: &Tensor) -> bool {
    parameter.as_trace().is_some_and(|trace| Some(trace.level()) == LEARNING.get())
}
