//! The derivative of a loop is another loop: forwards it carries tangents beside the states, and backwards it goes
//! through the turns from the last to the first.

use std::sync::Arc;

use itertools::Itertools;

use super::kept::worth_keeping;
use super::loop_sums::{Sum, Turn};
use super::loops::{Turns, bind_loop, element_type};
use super::record::replay_on;
use super::way_back::{ShareForms, way_back};
use crate::api::step;
use crate::error::{Error, Result};
use crate::gradient::{Shares, noted_call, push_forward, with_tangent};
use crate::ir::{Kind, Loop, Op, Shared, Type};
use crate::tensor::{GradientTape, Recorded, Share, Tensor};

/// With this many multiplications in the products of a turn, its costly steps are stacked and not computed again.
const WORTH_STACKING: usize = 1 << 16;
/// Over more turns than this, an `F32` gradient is added up in `F64`, or it would drift.
const LONGEST_F32_SUM: usize = 1 << 10;

pub(super) fn with_tangents(
    tape: &Arc<GradientTape>,
    looped: &Loop,
    args: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let &Loop { states, scanned, turns: count, stops, .. } = looped;
    let given = args.iter().map(|arg| arg.tangent_on(tape).is_some()).collect();
    let (moves, result_moves) = looped.reached(given, &Op::passes_gradient);
    let pairs = args.iter().map(|arg| (arg.below(tape).clone(), arg.tangent_on(tape).cloned())).collect_vec();
    let (own, fixed) = pairs.split_at(states + scanned);
    let (start, scanned) =
        (interleaved(&own[..states], &moves)?, interleaved(&own[states..], &moves[states..])?);
    let results = Turns { count, stops, start: &start, scanned: &scanned }.of(|states, elements| {
        let inputs =
            paired(states.iter().chain(elements).cloned(), &moves[..own.len()]).chain(fixed.iter().cloned());
        interleaved(&push_forward(|inputs| replay_on(&looped.body, inputs), inputs)?, &result_moves)
    })?;
    Ok(paired(results.into_iter(), &result_moves)
        .map(|(value, tangent)| with_tangent(tape, value, tangent))
        .collect())
}

/// Each value, followed by its tangent if it `moves`.
fn interleaved(pairs: &[(Tensor, Option<Tensor>)], moves: &[bool]) -> Result<Vec<Tensor>> {
    let both = |((value, tangent), &moves): (&(Tensor, Option<Tensor>), &bool)| {
        let tangent = moves.then(|| tangent.clone().map_or_else(|| value.zero_gradient(), Ok));
        [Ok(value.clone())].into_iter().chain(tangent)
    };
    pairs.iter().zip(moves).flat_map(both).collect()
}

/// The opposite of `interleaved`.
fn paired(
    mut list: impl Iterator<Item = Tensor>,
    moves: &[bool],
) -> impl Iterator<Item = (Tensor, Option<Tensor>)> {
    moves.iter().map_while(move |&moves| Some((list.next()?, moves.then(|| list.next()).flatten())))
}

pub(super) fn under_gradient(
    tape: &Arc<GradientTape>,
    looped: &Shared<Loop>,
    args: &[&Tensor],
) -> Result<Vec<Tensor>> {
    let Loop { body, states, .. } = &*looped.0;
    let values = args.iter().map(|arg| arg.below(tape)).collect_vec();
    let given = args.iter().map(|arg| arg.place_on(tape).is_some()).collect();
    let (wanted, followed) = looped.0.reached(given, &Op::passes_gradient);
    if looped.0.stops {
        return Ok(noted_call(
            tape,
            args,
            bind_loop(looped, &values)?,
            &followed,
            Arc::new(|_| Err(unknown_turns())),
        ));
    }
    let kept = match body.multiplications() {
        ..WORTH_STACKING => Vec::new(),
        _ => worth_keeping(body, &body.reached(&wanted, &Op::passes_gradient)),
    };
    // The body's first nodes are the states that a turn begins with.
    let mut stacking = Loop::clone(&looped.0);
    stacking.body.results.extend((0..*states).chain(kept.iter().copied()));
    let mut results = bind_loop(&Shared(Arc::new(stacking)), &values)?;
    let (stacks, args_below) = (results.split_off(body.results.len()), values.into_iter().cloned().collect());
    let turns = PastTurns { looped: looped.0.clone(), args: args_below, wanted, kept, stacks };
    Ok(noted_call(tape, args, results, &followed, Arc::new(move |zs| turns.shares(zs))))
}

fn unknown_turns() -> Error {
    Error::new(
        "repeat_while",
        "a compiled gradient cannot go back through it, because the number of its turns is not known",
        "write it as a `scan` over the most turns that it may take, or go forwards with `jvp`",
    )
}

/// The turns that a loop has taken, as its gradient needs them.
struct PastTurns {
    looped: Arc<Loop>,
    args: Vec<Tensor>,
    wanted: Vec<bool>,
    kept: Vec<usize>,
    /// The states that each turn began with, and then its kept nodes.
    stacks: Vec<Tensor>,
}

impl PastTurns {
    fn shares(&self, zs: &[Option<Tensor>]) -> Result<Vec<(usize, Share)>> {
        let Loop { states, scanned, turns: count, .. } = *self.looped;
        let (mut back, forms, seeded) = self.one_turn_back(zs)?;
        let first_fixed = states + scanned;
        let reached = forms
            .0
            .iter()
            .map(|(input, _)| *input)
            .filter(|input| (states..first_fixed).contains(input))
            .dedup()
            .collect_vec();
        // A fixed argument's shares are added up as the turns go by, but its lookups are stacked.
        let is_summed =
            |(input, share): &(usize, Share)| *input >= first_fixed && !matches!(share, Share::Taken { .. });
        let is_stacked = |form: &(usize, Share)| form.0 >= first_fixed && !is_summed(form);

        let seed = |&state: &usize| match &zs[state] {
            Some(z) => Ok(z.to_kind(self.args[state].kind())?.into_owned()),
            None => self.args[state].zero_gradient(),
        };
        let sums = self.sums(&back, &forms, seeded.len(), is_summed);
        let (mut terms, mut factors) = (Vec::new(), Vec::new());
        sums.iter().for_each(|sum| sum.list(&mut terms, &mut factors));
        let first_term = back.graph.results.len();
        back.graph.results.extend(terms.iter().chain(&factors));

        let no_sum = |&term: &usize| {
            let Type { kind, shape } = &back.graph.nodes[term].ty;
            let kind = if count > LONGEST_F32_SUM && *kind == Kind::F32 { Kind::F64 } else { *kind };
            Tensor::from(0.0).to_kind(kind)?.stretched("scan", shape)
        };
        let start: Vec<Tensor> = seeded.iter().map(seed).chain(terms.iter().map(no_sum)).try_collect()?;
        let by_turn =
            self.stacks[..states].iter().chain(&self.args[states..first_fixed]).chain(&self.stacks[states..]);
        let backwards = by_turn.chain(zs[states..].iter().flatten()).map(reversed).collect_vec();

        let mut results =
            Turns { count, stops: false, start: &start, scanned: &backwards }.of(|carried, elements| {
                let ((state_zs, sums), (own, rest)) =
                    (carried.split_at(seeded.len()), elements.split_at(first_fixed));
                let (kept, stack_zs) = rest.split_at(self.kept.len());
                let inputs =
                    [own, &self.args[first_fixed..], kept, state_zs, stack_zs, &back.captures].concat();
                // A plain number has taken a type in its stack.
                let typed = |(node, input): (usize, &Tensor)| match back
                    .graph
                    .nodes
                    .get(node)
                    .filter(|_| node < back.arguments)
                {
                    Some(node) => Ok(input.to_kind(node.ty.kind)?.into_owned()),
                    None => Ok(input.clone()),
                };
                let inputs: Vec<Tensor> = inputs.iter().enumerate().map(typed).collect::<Result<_>>()?;
                let mut results = replay_on(&back.graph, &inputs)?;
                let factors = results.split_off(first_term + sums.len());
                let (terms, shares) = (results.split_off(first_term), forms.filled(results));
                let total = |&input: &usize| {
                    let mut of_input = Shares::default();
                    let first = shares.partition_point(|(own, _)| *own < input);
                    shares[first..]
                        .iter()
                        .take_while(|(own, _)| *own == input)
                        .try_for_each(|(_, share)| of_input.add(share.clone()))?;
                    of_input.total()?.map_or_else(|| inputs[input].zero_gradient(), Ok)
                };
                let sums = sums.iter().zip(terms).map(|(sum, z)| sum.try_add(z));
                seeded
                    .iter()
                    .map(total)
                    .chain(sums)
                    .chain(reached.iter().map(total))
                    .chain(tensors_of(&shares, is_stacked).chain(factors).map(Ok))
                    .collect()
            })?;

        let mut stacks = results.split_off(results.len() - factors.len()).into_iter();
        let mut carried = results.drain(seeded.len()..start.len()).collect_vec().into_iter();
        let mut totals = sums.iter().map(|sum| sum.total(&mut carried, &mut stacks));
        let mut results = results.into_iter();
        let mut next = || results.next().expect("the loop gives each of these");
        let mut shares = seeded.iter().map(|&state| (state, Share::Whole(next()))).collect_vec();
        for (input, mut share) in forms.0.iter().filter(|form| is_summed(form)).cloned() {
            for (z, total) in share.tensors_mut().zip(&mut totals) {
                *z = total?.to_kind(z.kind())?.into_owned();
            }
            shares.push((input, share));
        }
        shares.extend(reached.iter().map(|&input| (input, Share::Whole(reversed(&next())))));
        for (input, mut share) in forms.0.iter().filter(|form| is_stacked(form)).cloned() {
            if let Share::Taken { axis, positions, z, .. } = &mut share {
                (*z, *positions) = (next().with_axis_moved(0, *axis)?, next());
            }
            shares.push((input, share));
        }
        Ok(shares)
    }

    /// How each result of the way `back` is added up over the turns, if its share `is_summed`.
    /// That takes the gradients of so many `seeded` states.
    fn sums(
        &self,
        back: &Recorded,
        forms: &ShareForms,
        seeded: usize,
        is_summed: impl Fn(&(usize, Share)) -> bool,
    ) -> Vec<Sum> {
        let Loop { body, states, scanned, .. } = &*self.looped;
        let of_results =
            forms.0.iter().flat_map(|form| std::iter::repeat_n(form, form.1.clone().tensors_mut().count()));
        let results = back.graph.results.iter().copied().zip(of_results).collect_vec();
        let summed = results.iter().filter(|(_, form)| is_summed(form)).map(|(node, _)| *node);
        if body.multiplications() < WORTH_STACKING {
            return summed.map(Sum::Carried).collect();
        }
        let (fixed, first_z) = (states + scanned..self.args.len(), self.args.len() + self.kept.len());
        let changes = Vec::from_fn(back.arguments + back.captures.len(), |input| {
            input < back.arguments && !fixed.contains(&input)
        });
        // The graph's first nodes are its arguments.
        let given = (0..first_z).chain(first_z + seeded..back.arguments);
        let made = results
            .iter()
            .filter(|(_, (input, _))| (*states..fixed.start).contains(input))
            .map(|(node, _)| *node);
        let turn = Turn::new(&back.graph, &changes, given.chain(made).collect());
        summed.map(|node| turn.sum_of(node)).collect()
    }

    /// The way back through one turn, and the states that a gradient reaches at some turn.
    /// A zero for any other state could meet an infinite slope there, and give NaN.
    fn one_turn_back(&self, zs: &[Option<Tensor>]) -> Result<(Recorded, ShareForms, Vec<usize>)> {
        let Loop { body, states, .. } = &*self.looped;
        let known = (0..self.args.len()).map(|input| match input < states + self.looped.scanned {
            true => body.nodes[input].ty.clone(),
            false => self.args[input].ty(),
        });
        let known = known.chain(self.kept.iter().map(|&node| body.nodes[node].ty.clone())).collect_vec();
        let seed = |(index, z): (usize, &Option<Tensor>)| {
            z.as_ref().map(|z| if index < *states { known[index].clone() } else { element_type(z) })
        };
        let mut seeds: Vec<Option<Type>> = zs.iter().enumerate().map(seed).collect();
        loop {
            let (back, forms) = way_back(body, &self.wanted, &self.kept, &known, &seeds)?;
            let unseeded = forms
                .0
                .iter()
                .map(|(input, _)| *input)
                .filter(|&input| input < *states && seeds[input].is_none())
                .collect_vec();
            if unseeded.is_empty() {
                return Ok((back, forms, seeds[..*states].iter().positions(Option::is_some).collect()));
            }
            unseeded.into_iter().for_each(|state| seeds[state] = Some(known[state].clone()));
        }
    }
}

fn reversed(stack: &Tensor) -> Tensor {
    stack.slice(step(.., -1))
}

fn tensors_of(
    shares: &[(usize, Share)],
    chosen: impl Fn(&(usize, Share)) -> bool,
) -> impl Iterator<Item = Tensor> {
    let tensors =
        |(_, share): &(usize, Share)| share.clone().tensors_mut().map(|tensor| tensor.clone()).collect_vec();
    shares.iter().filter(move |share| chosen(share)).flat_map(tensors)
}
