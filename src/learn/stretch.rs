//! A compiled descent makes a stretch of revisions as one loop, in which its state is revised in place.

use itertools::Itertools;

use crate::api::select;
use crate::compile::{Turns, record, replay_on};
use crate::error::Result;
use crate::ir::{DType, Kind};
use crate::tensor::Tensor;

/// The most revisions in a stretch.
const LONGEST: usize = 256;

/// How many of the revisions that are `left` the next stretch makes, and the most that its loop has room for.
///
/// A GPU is handed all the turns of a loop at once, so there a stretch is always full. A few lengths serve every count.
pub(super) fn next_stretch(state: &[Tensor], left: usize) -> [usize; 2] {
    let count = left.min(LONGEST);
    if state.iter().any(Tensor::is_on_a_gpu) { [4_usize.pow(count.ilog(4)); 2] } else { [count, LONGEST] }
}

/// From a state, the revision's number as an integer and that as a plain float, to the next state and then the loss.
pub(super) type Revise<'a> = dyn Fn(&[Tensor], &Tensor, &Tensor) -> Vec<Tensor> + 'a;

/// The state after `count` revisions from number `first`, and then a vector that begins with their losses.
///
/// It ends early at a loss that is not finite. It makes only one revision, and gives one loss, where that changes the
/// form of the state, where a gradient may have to go back through it, or where that is the `longest` that is asked for.
pub(super) fn stretch(
    revise: &Revise<'_>,
    state: &[Tensor],
    [first, count]: [&Tensor; 2],
    longest: usize,
) -> Result<Vec<Tensor>> {
    let args = [state, &[first.clone(), first.to_kind(Kind::PlainFloat)?.into_owned()]].concat();
    let one = record(args.iter().map(Tensor::ty).collect(), |args| {
        let [state @ .., number, revision] = args else { unreachable!("they were put there") };
        let mut next = revise(state, number, revision);
        let loss = next.pop().expect("the loss comes last");
        Ok([next, vec![loss.to_float()?.into_owned()]].concat())
    })?;
    let keeps_form =
        state.iter().zip(&one.graph.results).all(|(old, &new)| old.has_type(&one.graph.nodes[new].ty));
    if longest == 1 || !keeps_form || one.captures.iter().any(|capture| capture.as_trace().is_some()) {
        let mut next = replay_on(&one.graph, &[args, one.captures].concat())?;
        next[state.len()] = next[state.len()].unsqueeze(0);
        return Ok(next);
    }
    let turns = Tensor::from_fn([longest], |at| at[0]);
    // No loss lies below the bound of the last turn, and no NaN below any.
    let bounds = select((&turns + 1).less(count), f64::INFINITY, -1);
    let numbers = turns + first;
    // The test is in the loss's own type, since a GPU may have no other.
    let loss_type = one.graph.nodes[one.graph.results[state.len()]].ty.kind.dtype();
    let scanned = [bounds.cast(loss_type), numbers.cast(DType::F64), numbers];
    let start = [Tensor::full([], 1.0)].into_iter().chain(state.iter().cloned()).collect_vec();
    let mut results =
        Turns { count: longest, stops: true, start: &start, scanned: &scanned }.of(|states, elements| {
            let [bound, revision, number] = elements else { unreachable!("they were put there") };
            let clocks = [number.clone(), revision.to_kind(Kind::PlainFloat)?.into_owned()];
            let mut next = replay_on(&one.graph, &[&states[1..], &clocks, &one.captures].concat())?;
            next.insert(0, next[state.len()].abs().less(bound).cast(DType::F64));
            Ok(next)
        })?;
    results.remove(0);
    Ok(results)
}
