//! The way forwards, which fills a tape, and the way back along it.

use smallvec::SmallVec;

use super::rules::share_of;
use super::shares::{Share, Shares};
use crate::error::Result;
use crate::tensor::{Derivation, GradientTape, Tensor};

/// The steps that led from some arguments to some results. The arguments have the first places.
pub(crate) struct Trail {
    steps: Vec<Derivation>,
    arguments: usize,
    /// The place of each result that depends on an argument.
    results: Vec<Option<usize>>,
}

impl Trail {
    /// Calls `f`, and follows the arguments whose index is `wanted`.
    pub fn follow(
        f: impl FnOnce(&[Tensor]) -> Vec<Tensor>,
        args: &[Tensor],
        wanted: impl Fn(usize) -> bool,
    ) -> (Vec<Tensor>, Trail) {
        let tape = GradientTape::open();
        tape.0.write(|steps| {
            steps.reserve(args.len() + 24);
            steps.resize_with(args.len(), || Derivation::Given);
        });
        let follow = |(index, arg): (usize, &Tensor)| {
            if wanted(index) { tape.0.value_at(index, arg.clone()) } else { arg.clone() }
        };
        let results = f(&args.iter().enumerate().map(follow).collect::<Vec<_>>());
        let below = results.iter().map(|result| result.settled().below(&tape.0));
        let (values, results) = below.map(|(value, place)| (value.clone(), place)).unzip();
        (values, Trail { steps: tape.close(), arguments: args.len(), results })
    }

    /// From the gradients of the first results, where they have any, to those of the arguments.
    pub fn pull_back(mut self, seeds: &[Option<Tensor>]) -> Result<Vec<Option<Tensor>>> {
        let mut shares: Vec<Shares> = self.steps.iter().map(|_| Shares::default()).collect();
        for (place, seed) in self.results.iter().zip(seeds) {
            if let (Some(place), Some(seed)) = (place, seed) {
                shares[*place].add(Share::Whole(seed.clone()))?;
            }
        }
        // Each step is dropped once it is read, so memory falls as the gradient moves back.
        for step in self.steps.drain(self.arguments..).rev() {
            let own = shares.pop().expect("each step has its shares");
            match step {
                Derivation::Given => {}
                Derivation::Step { op, args, sources, result } => {
                    let Some(z) = own.total()? else { continue };
                    for (k, source) in sources.iter().enumerate() {
                        if let Some(source) = source
                            && let Some(share) = share_of(&op, k, &args, &result, &z)?
                        {
                            shares[*source].add(share)?;
                        }
                    }
                }
                Derivation::Joint { rule, sources, results } => {
                    let first = shares.len() - results;
                    let zs = shares[first..].iter_mut().map(|of| std::mem::take(of).total());
                    let zs = zs.collect::<Result<SmallVec<_, 2>>>()?;
                    if zs.iter().all(Option::is_none) {
                        continue;
                    }
                    for (source, gradient) in sources.iter().zip(rule(&zs)?) {
                        if let (Some(source), Some(gradient)) = (source, gradient) {
                            shares[*source].add(Share::Whole(gradient))?;
                        }
                    }
                }
            }
        }
        shares.into_iter().map(Shares::total).collect()
    }
}
