//! The gradient of a graph, as another graph.

use itertools::Itertools;

use super::record::{record, replay_knowing};
use crate::error::Result;
use crate::gradient::Trail;
use crate::ir::{Graph, Type};
use crate::tensor::{Recorded, Share, Tensor};

/// Which input each share of the gradient is for, and what kind of share it is. Its tensors only hold their places.
pub(super) struct ShareForms(pub Vec<(usize, Share)>);

impl ShareForms {
    /// The shares, from the results of the way back.
    pub fn filled(&self, results: Vec<Tensor>) -> Vec<(usize, Share)> {
        let mut shares = self.0.clone();
        let places = shares.iter_mut().flat_map(|(_, share)| share.tensors_mut());
        places.zip(results).for_each(|(place, result)| *place = result);
        shares
    }
}

/// Records the gradient of `graph` by the inputs that are `wanted`.
///
/// It takes the graph's inputs and then its `kept` nodes, which have the `known` types, and then the gradient of each
/// result that has a type among `seeds`.
pub(super) fn way_back(
    graph: &Graph,
    wanted: &[bool],
    kept: &[usize],
    known: &[Type],
    seeds: &[Option<Type>],
) -> Result<(Recorded, ShareForms)> {
    let mut forms = Vec::new();
    let recorded = record(known.iter().chain(seeds.iter().flatten()).cloned().collect(), |symbols| {
        let (known, zs) = symbols.split_at(known.len());
        let (inputs, values) = known.split_at(wanted.len());
        let (_, trail) =
            Trail::follow(|inputs| replay_knowing(graph, inputs, (kept, values)), inputs, |k| wanted[k])?;
        let mut zs = zs.iter();
        let seeds = seeds.iter().map(|seed| seed.as_ref().and_then(|_| zs.next().cloned())).collect_vec();
        for (input, shares) in trail.shares(&seeds)?.into_iter().enumerate() {
            forms.extend(shares.gathered()?.into_iter().map(|share| (input, share)));
        }
        Ok(forms.iter_mut().flat_map(|(_, share)| share.tensors_mut()).map(|tensor| tensor.clone()).collect())
    })?;
    Ok((recorded, ShareForms(forms)))
}
