//! The way forwards, which fills a tape, and the way back along it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::rules::{of_product, share_of};
use super::shares::Shares;
use super::views::merge_repeated_views;
use crate::error::Result;
use crate::ir::Op;
use crate::tensor::{CallRule, Derivation, GradientTape, Share, Slope, Tensor, once};

/// The steps that led from some arguments to some results. The arguments have the first places.
#[derive(Clone)]
pub(crate) struct Trail {
    steps: Vec<Derivation>,
    arguments: usize,
    /// The place of each result that depends on an argument.
    results: Vec<Option<usize>>,
}

impl Trail {
    /// Calls `f`, and follows the arguments whose index is `wanted`.
    pub fn follow(
        f: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
        args: &[Tensor],
        wanted: impl Fn(usize) -> bool,
    ) -> Result<(Vec<Tensor>, Trail)> {
        Trail::follow_any(&mut once(f), args, &wanted)
    }

    fn follow_any(
        f: &mut dyn FnMut(&[Tensor]) -> Result<Vec<Tensor>>,
        args: &[Tensor],
        wanted: &dyn Fn(usize) -> bool,
    ) -> Result<(Vec<Tensor>, Trail)> {
        let tape = GradientTape::open();
        tape.0.write(|steps| {
            // Room for a short function, so that the tape seldom grows.
            steps.reserve(args.len() + 24);
            steps.resize_with(args.len(), || Derivation::Given);
        });
        let follow = |(index, arg): (usize, &Tensor)| {
            if wanted(index) { tape.0.dual(arg.clone(), Slope::Place(index)) } else { arg.clone() }
        };
        let results = f(&args.iter().enumerate().map(follow).collect::<Vec<_>>())?;
        let apart = |result: &Tensor| (result.below(&tape.0).clone(), result.place_on(&tape.0));
        let (values, results) = results.iter().map(Tensor::settled).map(apart).unzip();
        let mut steps = tape.close();
        merge_repeated_views(&mut steps);
        Ok((values, Trail { steps, arguments: args.len(), results }))
    }

    /// From the gradients of the first results, where they have any, to those of the arguments.
    pub fn pull_back(self, seeds: &[Option<Tensor>]) -> Result<Vec<Option<Tensor>>> {
        self.shares(seeds)?.into_iter().map(Shares::total).collect()
    }

    /// The same, before they are added up.
    pub fn shares(mut self, seeds: &[Option<Tensor>]) -> Result<Vec<Shares>> {
        let mut shares: Vec<Shares> = self.steps.iter().map(|_| Shares::default()).collect();
        for (place, seed) in self.results.iter().zip(seeds) {
            if let (Some(place), Some(seed)) = (place, seed) {
                shares[*place].add(Share::Whole(seed.clone()))?;
            }
        }
        // Each step is dropped once it is read, so memory falls as the gradient moves back.
        for step in self.steps.drain(self.arguments..).rev() {
            let mut own = shares.pop().expect("each step has its shares");
            match step {
                Derivation::Given => {}
                Derivation::Step { op, args, sources, result } => {
                    // Shares of small parts of a view pass straight to its source, and so are never made dense.
                    if let (Op::View(map), Some(source)) = (&op, sources[0]) {
                        own.pass_through(map, || args[0].shape(), &mut shares[source])?;
                    }
                    let Some(z) = own.total()? else { continue };
                    for (k, source) in sources.iter().enumerate() {
                        let Some(shares) = source.map(|source| &mut shares[source]) else { continue };
                        if let Op::Product(product) = &op
                            && shares
                                .would_gather(args[k].size(), args[1 - k].size().saturating_add(z.size()))
                        {
                            let (product, factors) = of_product(product, k, &args, &z);
                            shares.add_product(product, factors)?;
                        } else if let Some(share) = share_of(&op, k, &args, &result, &z)? {
                            shares.add(share)?;
                        }
                    }
                }
                Derivation::Call { rule, sources, results } => {
                    let first = shares.len() - results;
                    let zs = shares[first..].iter_mut().map(|of| std::mem::take(of).total());
                    let zs = zs.collect::<Result<SmallVec<_, 2>>>()?;
                    if zs.iter().all(Option::is_none) {
                        continue;
                    }
                    for (k, share) in rule(&zs)? {
                        sources[k].map_or(Ok(()), |source| shares[source].add(share))?;
                    }
                }
            }
        }
        Ok(shares)
    }
}

/// Puts a call with several results on `tape` as one step. A gradient can flow from those that are `followed`.
pub(crate) fn noted_call(
    tape: &Arc<GradientTape>,
    args: &[&Tensor],
    results: Vec<Tensor>,
    followed: &[bool],
    rule: Arc<CallRule>,
) -> Vec<Tensor> {
    let sources = args.iter().map(|arg| arg.place_on(tape)).collect();
    let first = tape.write(|steps| {
        steps.extend(results.iter().map(|_| Derivation::Given));
        steps.push(Derivation::Call { rule, sources, results: results.len() });
        steps.len() - 1 - results.len()
    });
    let traced = |(k, result)| if followed[k] { tape.dual(result, Slope::Place(first + k)) } else { result };
    results.into_iter().enumerate().map(traced).collect()
}
