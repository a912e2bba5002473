//! Simpler tensors in place of those on which a law failed. Each keeps its representation.

use itertools::Itertools;

use super::Representation;
use super::numbers::plainer_than;
use crate::api::Slice;
use crate::tensor::Tensor;

/// The tensors with fewer axes, or shorter ones. Lengths that were equal stay equal, so most still fit together.
pub(super) fn smaller<const N: usize>(tensors: &[Tensor; N]) -> Vec<[Tensor; N]> {
    let changed = |change: &dyn Fn(usize, &Tensor) -> Tensor| {
        std::array::from_fn(|k| Representation::nearest(&tensors[k]).of(&change(k, &tensors[k])))
    };
    let mut found = Vec::new();
    for chosen in (0..N).filter(|&k| !tensors[k].is_scalar()).powerset().skip(1) {
        let first = |t: &Tensor| if t.tlen() > 0 { t.tref(0) } else { t.sum(0) };
        found.push(changed(&|k, t| if chosen.contains(&k) { first(t) } else { t.clone() }));
    }
    for len in tensors.iter().flat_map(|t| t.shape().to_vec()).filter(|&len| len > 1).unique() {
        for kept in [0..len / 2, len / 2..len, 0..len - 1, 1..len].into_iter().unique() {
            let cut = |&own: &usize| if own == len { kept.clone().into() } else { Slice::from(..) };
            found.push(changed(&|_, t| t.slice(t.shape().iter().map(cut).collect_vec())));
        }
    }
    found
}

/// The tensors with one of them all zeros, or with one plainer number.
pub(super) fn plainer<const N: usize>(tensors: &[Tensor; N]) -> impl Iterator<Item = [Tensor; N]> + use<N> {
    let tensors = tensors.clone();
    (0..N).flat_map(move |k| {
        let (tensors, numbers) = (tensors.clone(), tensors[k].to_vec::<f64>());
        let zeros = numbers.iter().any(|&x| x != 0.0).then(|| vec![0.0; numbers.len()]);
        let changes = numbers.clone().into_iter().enumerate();
        let changed =
            changes.flat_map(|(at, x)| plainer_than(x).map(move |x| (at, x))).map(move |(at, x)| {
                let mut changed = numbers.clone();
                changed[at] = x;
                changed
            });
        zeros.into_iter().chain(changed).map(move |numbers| {
            let mut tensors = tensors.clone();
            let plain = Tensor::from_vec(tensors[k].shape(), numbers).cast(tensors[k].dtype());
            tensors[k] = Representation::nearest(&tensors[k]).of(&plain);
            tensors
        })
    })
}
