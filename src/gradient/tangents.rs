//! Derivatives that go forwards: each value carries its tangent, so no tape is kept.
//!
//! There is no second table. A function of numbers has the same slope both ways, and most other primitives are
//! linear in each argument, so they are their own rules. A factorisation's rule is turned round.

use std::sync::Arc;

use itertools::Itertools;

use super::custom::CustomRule;
use super::matrices::of_matrix;
use super::rows::{delayed, origins};
use super::rules::{extremes, times_slope};
use super::trail::Trail;
use crate::api::select;
use crate::engine::bind;
use crate::error::Result;
use crate::ir::{Fold, Op, Placement};
use crate::tensor::{GradientTape, Slope, Tensor};

/// The results of `f`, each with its tangent if it depends on an argument that has one.
pub(crate) fn push_forward(
    f: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
    args: impl Iterator<Item = (Tensor, Option<Tensor>)>,
) -> Result<Vec<(Tensor, Option<Tensor>)>> {
    let tape = GradientTape::open();
    let results = f(&args.map(|(value, tangent)| with_tangent(&tape.0, value, tangent)).collect_vec())?;
    let apart = |result: &Tensor| (result.below(&tape.0).clone(), result.tangent_on(&tape.0).cloned());
    Ok(results.iter().map(Tensor::settled).map(apart).collect())
}

/// A tangent has the shape and the type of its value, but is never a half float.
pub(crate) fn with_tangent(tape: &Arc<GradientTape>, value: Tensor, tangent: Option<Tensor>) -> Tensor {
    match tangent {
        Some(tangent) => tape.dual(value, Slope::Tangent(tangent, tangent_of)),
        None => value,
    }
}

fn tangent_of(op: &Op, args: &[&Tensor], tangents: &[Option<&Tensor>], y: &Tensor) -> Result<Option<Tensor>> {
    let moving = || tangents.iter().enumerate().filter_map(|(k, tangent)| Some((k, (*tangent)?)));
    if let Op::Place(placement) = op {
        let (maps, parts): (Vec<_>, Vec<_>) =
            moving().map(|(k, part)| (placement.maps[k].clone(), part)).unzip();
        let moved = Placement { shape: placement.shape.clone(), maps, disjoint: placement.disjoint };
        return bind(Op::Place(moved.into()), &parts).map(Some);
    }
    let mut total = None::<Tensor>;
    for (k, tangent) in moving() {
        if let Some(part) = part_of(op, k, args, tangent, y)? {
            total = Some(if let Some(sum) = total { sum.try_add(part)? } else { part });
        }
    }
    total.map(|total| total.to_kind(y.kind().widened())?.stretched("jvp", &y.lent_shape())).transpose()
}

/// What the tangent of argument `k` adds to that of the result `y`.
fn part_of(op: &Op, k: usize, args: &[&Tensor], tangent: &Tensor, y: &Tensor) -> Result<Option<Tensor>> {
    match op {
        Op::Map(func) => times_slope(func, k, args.len(), |k| args[k], || y, tangent),
        Op::Reduce { how: Fold::Max | Fold::Min, axes, keep } => {
            let (is_extreme, ties) = extremes(args[0], y, *axes, *keep)?;
            Ok(Some(select(is_extreme, tangent, 0).fold(Fold::Sum, *axes, *keep)? / ties))
        }
        Op::Custom(_) if k == 0 => Ok(Some(tangent.clone())),
        Op::Custom(rule) if k > CustomRule::of(rule).arity => Ok(None),
        Op::Custom(rule) => {
            let args = args[1..].iter().copied().cloned().collect_vec();
            turned_round(|z| CustomRule::of(rule).gradient(k - 1, &args, z), y, tangent)
        }
        Op::Matrix(op) => turned_round(|z| of_matrix(*op, k, args, y, z), y, tangent),
        Op::Recurrence { start } => {
            let added = if k == 0 { tangent.clone() } else { tangent * delayed(y, *start)? };
            bind(Op::Recurrence { start: 0 }, &[&added, args[1]]).map(Some)
        }
        Op::Sort(how) => tangent.taken_along(y.rank() - 1, &origins(*how, args[0])?).map(Some),
        Op::Reduce { .. }
        | Op::Cumsum { .. }
        | Op::View(_)
        | Op::Reshape(_)
        | Op::Place(_)
        | Op::Product(_)
        | Op::Take { .. }
        | Op::Put { .. }
        | Op::TakeAlong { .. }
        | Op::PutAlong { .. } => {
            bind(op, &(0..args.len()).map(|j| if j == k { tangent } else { args[j] }).collect_vec()).map(Some)
        }
        Op::Arg { .. } | Op::Search { .. } | Op::Draw(_) | Op::Detach => Ok(None),
    }
}

/// A rule that goes backwards is linear in the gradient `z` of the result `y`. So its own gradient by `z` goes forwards.
fn turned_round(
    rule: impl Fn(&Tensor) -> Result<Tensor>,
    y: &Tensor,
    tangent: &Tensor,
) -> Result<Option<Tensor>> {
    let (_, trail) = Trail::follow(|z| Ok(vec![rule(&z[0])?]), &[y.zero_gradient()?], |_| true)?;
    Ok(trail.pull_back(&[Some(tangent.clone())])?.remove(0))
}
