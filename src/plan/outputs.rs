//! Where the results of a graph lie, once its work is done.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::InputLayout;
use super::lazy::Lazy;
use crate::ir::task::Term;
use crate::ir::{Kind, Scalar};
use crate::shape::{Layout, Strides};

/// A result of the graph, as a view.
pub(crate) struct Output {
    pub of: Origin,
    pub offset: isize,
    pub layout: Arc<Layout>,
    pub kind: Kind,
    pub is_scalar: bool,
    /// An input with the same layout.
    pub laid_like: Option<usize>,
    /// No later output shows the same one of the work's results.
    pub is_last: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Input(usize),
    /// One of the work's results.
    Computed(usize),
    Number(Scalar),
}

/// The slots that hold these stored values, and each value as a view.
pub(super) fn outputs_of<'a>(
    values: impl Iterator<Item = (&'a Lazy, Kind)>,
    inputs: &[InputLayout],
) -> (Vec<usize>, Vec<Output>) {
    let layouts = inputs.iter().enumerate().rev().filter_map(|(k, (_, layout))| Some((layout.as_ref()?, k)));
    let inputs_by_layout: FxHashMap<_, _> = layouts.collect();
    let (mut results, mut outputs, mut places) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (value, kind) in values {
        let (of, offset, strides) = match value.root() {
            Term::Number(number) => (Origin::Number(*number), 0, Strides::from_elem(0, value.shape.len())),
            Term::Load(load) if load.slot < inputs.len() => {
                (Origin::Input(load.slot), load.offset, load.strides.clone())
            }
            Term::Load(load) => {
                let place = *places.entry(load.slot).or_insert(results.len());
                results.extend((place == results.len()).then_some(load.slot));
                (Origin::Computed(place), load.offset, load.strides.clone())
            }
            _ => unreachable!("a result is stored"),
        };
        let layout = Arc::new(Layout::new(value.shape.clone(), strides));
        let (is_scalar, laid_like) = (value.shape.is_empty(), inputs_by_layout.get(&layout).copied());
        outputs.push(Output { of, offset, layout, kind, is_scalar, laid_like, is_last: false });
    }
    let mut is_shown = vec![false; results.len()];
    for output in outputs.iter_mut().rev() {
        if let Origin::Computed(result) = output.of {
            output.is_last = !std::mem::replace(&mut is_shown[result], true);
        }
    }
    (results, outputs)
}
