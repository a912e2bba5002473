//! The loops inside `compile`.

use std::borrow::Cow;

use super::state;
use crate::compile::Turns;
use crate::error::Result;
use crate::ir::{DType, Kind};
use crate::tensor::Tensor;
use crate::tree::{Tree, lent_leaves, refilled};

pub(super) fn scan<S: Tree, X: Tree, Y: Tree>(
    f: &impl Fn(&S, &X) -> (S, Y),
    start: &S,
    xs: &X,
    count: usize,
) -> Result<(S, Y)> {
    let (mut first, scanned) = (None, xs.leaves());
    let turn = |state: &S, elements: &[Tensor]| {
        let (next, y) = f(state, &refilled(xs, elements.to_vec()));
        // A stack of plain numbers is one of floats.
        let floats = first.insert(y).leaves().into_iter().map(|y| match y.kind() {
            Kind::PlainInteger => y.to_float().map(Cow::into_owned),
            _ => Ok(y),
        });
        Ok((state::next("scan", state, next)?, floats.collect::<Result<_>>()?))
    };
    let (last, stacks) =
        settled_loop(Turns { count, stops: false, start: &[], scanned: &scanned }, start, turn)?;
    Ok((last, refilled(&first.expect("it was recorded"), stacks)))
}

pub(super) fn repeat_while<S: Tree>(
    holds: &impl Fn(&S) -> Result<Tensor>,
    f: &impl Fn(&S) -> S,
    start: &S,
    goes_on: &Tensor,
) -> Result<S> {
    let flag = |holds: &Tensor| holds.not_equal(0).cast(DType::F64);
    let turn = |(_, state): &(Tensor, S), _: &[Tensor]| {
        let next = state::next("repeat_while", state, f(state))?;
        Ok(((flag(&holds(&next)?), next), Vec::new()))
    };
    let turns = Turns { count: usize::MAX, stops: true, start: &[], scanned: &[] };
    Ok(settled_loop(turns, &(flag(goes_on), start.map_leaves(Tensor::clone)), turn)?.0.1)
}

/// The last state and the stacks. The turn is recorded again for as long as a plain number in the state takes a type.
fn settled_loop<S: Tree>(
    turns: Turns<'_>,
    start: &S,
    mut turn: impl FnMut(&S, &[Tensor]) -> Result<(S, Vec<Tensor>)>,
) -> Result<(S, Vec<Tensor>)> {
    let (leaves, mut settled) = (start.leaves(), None);
    let turns = Turns { start: &leaves, ..turns };
    let body = turns.record(|states, elements| {
        let (next, stacked) = turn(&refilled(start, states.to_vec()), elements)?;
        if lent_leaves(&next).iter().zip(states).any(|(new, old)| new.kind() != old.kind()) {
            settled = Some(state::settled_like(start, &next)?);
        }
        Ok([next.leaves(), stacked].concat())
    })?;
    if let Some(start) = settled {
        return settled_loop(turns, &start, turn);
    }
    let mut results = turns.bind(body)?;
    let stacks = results.split_off(leaves.len());
    Ok((refilled(start, results), stacks))
}
