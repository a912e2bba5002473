//! A large mask that holds for one run of each row, as a causal one does, is kept as the ends of those runs.
//!
//! A recording then holds a few numbers for each row, and its kernels compare those instead of reading the mask.

use itertools::Itertools;

use super::record::{record, replay_on};
use super::replayed;
use crate::api::select;
use crate::error::Result;
use crate::ir::{DType, Func, Op, Source};
use crate::shape::keep;
use crate::tensor::{Recorded, Tensor};

const FEWEST_NUMBERS: usize = 1 << 18;
/// `F32` counts exactly that far.
const COLUMNS: std::ops::Range<usize> = 64..1 << 24;

/// The same function, which makes such masks itself.
pub(super) fn with_masks_as_intervals(recorded: Recorded) -> Result<Recorded> {
    let Recorded { graph, arguments, captures, .. } = &recorded;
    let is_large = |capture: &Tensor| match (capture, &capture.lent_shape()[..]) {
        (Tensor::Flat(flat), [_, .., columns]) => {
            flat.buffer.len().min(capture.size()) >= FEWEST_NUMBERS
                && COLUMNS.contains(columns)
                && matches!(capture.dtype(), DType::F32 | DType::F64)
        }
        _ => false,
    };
    let mut only_chooses = captures.iter().map(is_large).collect_vec();
    if *arguments == 0 || !only_chooses.contains(&true) {
        return Ok(recorded);
    }
    let read_as_numbers = graph.nodes.iter().flat_map(|node| match &node.source {
        Source::Step(Op::Map(Func::Select), args) => &args[1..],
        source => source.args(),
    });
    for &node in read_as_numbers.chain(&graph.results) {
        if let Source::Input(input) = graph.nodes[node].source
            && let Some(capture) = input.checked_sub(*arguments)
        {
            only_chooses[capture] = false;
        }
    }
    let ends =
        |(capture, only_chooses): (&Tensor, bool)| if only_chooses { ends_of(capture) } else { Ok(None) };
    let ends: Vec<_> = captures.iter().zip(only_chooses).map(ends).try_collect()?;
    if ends.iter().all(Option::is_none) {
        return Ok(recorded);
    }
    record(graph.nodes[..*arguments].iter().map(|node| node.ty.clone()).collect(), |args| {
        let made = |(capture, ends): (&Tensor, &Option<[Tensor; 2]>)| {
            let Some([start, end]) = ends else { return Ok(capture.clone()) };
            let places = columns_of(capture).recorded_beside(&args[0])?;
            let (has_begun, goes_on) = (start.less_equal(&places), places.less(end));
            Ok(match [start.max(..) == 0, end.min(..) == places.size()] {
                [true, _] => goes_on,
                [_, true] => has_begun,
                _ => has_begun * goes_on,
            })
        };
        let inputs = args.iter().cloned().map(Ok).chain(captures.iter().zip(&ends).map(made));
        replay_on(graph, &inputs.collect::<Result<Vec<_>>>()?)
    })
}

fn columns_of(mask: &Tensor) -> Tensor {
    Tensor::arange_as(0, mask.shape()[mask.rank() - 1], 1, mask.dtype())
}

/// Where each row's run starts, and one past its end.
fn ends_of(mask: &Tensor) -> Result<Option<[Tensor; 2]>> {
    let [start, end, gaps] = replayed!([], [mask], |[mask]| {
        let places = columns_of(mask);
        let start = select(mask, &places, places.size()).min(keep(-1));
        let end = select(mask, places + 1, 0).max(keep(-1));
        let gaps = (&end - &start - mask.not_equal(0).sum(keep(-1))).max(..);
        [start, end, gaps]
    })?;
    Ok((gaps.item() <= 0.0).then_some([start, end]))
}
