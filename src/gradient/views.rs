//! One gradient for a view that is taken many times.

use rustc_hash::FxHashMap;

use crate::ir::Op;
use crate::tensor::Derivation;

/// Lets the readers of a large view that was taken many times read the first of them. Otherwise each
/// `m.reshape(..).tref(k)` in a loop would make a gradient as large as `m`.
pub(super) fn merge_repeated_views(steps: &mut [Derivation]) {
    const LARGE: usize = 1 << 10;
    let (mut firsts, mut moved) = (FxHashMap::default(), FxHashMap::<usize, usize>::default());
    for (place, step) in steps.iter_mut().enumerate() {
        if let Derivation::Step { sources, .. } | Derivation::Call { sources, .. } = step
            && !moved.is_empty()
        {
            sources.iter_mut().flatten().for_each(|source| *source = *moved.get(source).unwrap_or(source));
        }
        if let Derivation::Step { op: op @ (Op::View(_) | Op::Reshape(_)), sources, result, .. } = step
            && result.size() >= LARGE
        {
            let first = *firsts.entry((op.clone(), sources[0])).or_insert(place);
            moved.extend((first != place).then_some((place, first)));
        }
    }
}
