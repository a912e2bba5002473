//! Turns the gradient of a padded convolution into other convolutions.
//!
//! As recorded, each tap adds into places that other taps add into, and then the padding is cut off. Here each place
//! that is kept gathers its own taps, so it is written once. The edges have fewer taps, and products of their own:
//! padding with zeros would turn an infinite weight into NaN there.

use std::ops::Range;

use itertools::Itertools;

use crate::ir::{Graph, Node, Op, Placement, Product, Source, Type};
use crate::shape::{AxisMap, MappedAxis, Shape};

/// The middle, the four edges and the four corners.
const MOST_REGIONS: usize = 9;
/// With fewer multiplications for each, starting them costs more than they save.
const FEWEST_MULTIPLICATIONS: usize = 1 << 20;

/// An axis of the result that both a window's place and its taps move along.
struct Side {
    axis: usize,
    /// The product's axes for those two, and the axis of the windowed operand that the place walks.
    place: usize,
    tap: usize,
    walked: usize,
    /// From one tap to the next.
    apart: usize,
    /// The places that are kept, in runs that have the same taps.
    runs: Vec<[Range<usize>; 2]>,
}

pub(super) fn with_windows_gathered(graph: Graph) -> Graph {
    let overlaps = |node: &Node| matches!(&node.source, Source::Step(Op::Product(product), _) if product.maps[2].overlaps());
    if !graph.nodes.iter().any(overlaps) {
        return graph;
    }
    let (readers, mut new, mut moved) = (graph.readers(), Graph::default(), Vec::new());
    for node in &graph.nodes {
        let index = gathered(&graph, &readers, node, &moved, &mut new)
            .unwrap_or_else(|| new.push(node.ty.clone(), node.source.renumbered(&moved)));
        moved.push(index);
    }
    Graph { results: graph.results.iter().map(|&result| moved[result]).collect(), ..new }
}

/// The new form of `node`, if it is a part of such a product, which may have been reshaped.
fn gathered(
    graph: &Graph,
    readers: &[usize],
    node: &Node,
    moved: &[usize],
    new: &mut Graph,
) -> Option<usize> {
    let Source::Step(Op::View(view), cut) = &node.source else { return None };
    let Node { ty: whole, source } = &graph.nodes[cut[0]];
    let summed = if let Source::Step(Op::Reshape(_), args) = source { args[0] } else { cut[0] };
    let Source::Step(Op::Product(product), operands) = &graph.nodes[summed].source else { return None };
    if readers[cut[0]] > 1 || readers[summed] > 1 || node.ty.shape.size() == 0 || !product.maps[2].overlaps()
    {
        return None;
    }
    let (k, sides) = (0..2).find_map(|k| Some((k, sides_of(product, k, view, &whole.shape)?)))?;
    let regions: usize = sides.iter().map(|side| side.runs.len()).product();
    if regions > MOST_REGIONS || product.maps[2].shape().size() / regions < FEWEST_MULTIPLICATIONS {
        return None;
    }
    let (mut kept, mut reshaped, mut view) =
        (product.shape.clone(), whole.shape.clone(), AxisMap::clone(view));
    for Side { axis, runs, .. } in &sides {
        let len = runs.iter().map(|[places, _]| places.len()).sum();
        (kept.0[*axis], reshaped.0[*axis]) = (len, len);
        view.start[*axis] -= runs[0][0].start;
    }
    let regions = sides.iter().map(|side| &side.runs).multi_cartesian_product();
    let regions: Vec<_> =
        regions.map(|runs| region(product, k, &sides, &runs, &kept)).collect::<Option<_>>()?;
    let mut step = |op: Op, shape: Shape, args: &[usize]| {
        new.push(Type::new(whole.kind, shape), Source::Step(op, args.into()))
    };
    let (mut parts, mut maps) = (Vec::new(), Vec::new());
    for (product, map) in regions {
        parts.push(step(Op::Product(product.into()), map.shape(), &[moved[operands[0]], moved[operands[1]]]));
        maps.push(map.into());
    }
    let placed =
        step(Op::Place(Placement { shape: kept.clone(), maps, disjoint: true }.into()), kept, &parts);
    let placed = step(Op::Reshape(reshaped.clone().into()), reshaped, &[placed]);
    Some(step(Op::View(view.into()), node.ty.shape.clone(), &[placed]))
}

/// The sides of a product whose operand `k` moves with the windows. `view` shows a part of its result, as `reshaped`.
fn sides_of(
    Product { shape, maps }: &Product,
    k: usize,
    view: &AxisMap,
    reshaped: &Shape,
) -> Option<Vec<Side>> {
    let mut sides = Vec::new();
    for axis in 0..shape.len() {
        let walkers = maps[2].axes.iter().positions(|own| own.source == Some(axis as u8) && own.len > 1);
        let Some(mut pair @ [_, _]) = walkers.collect_array() else { continue };
        pair.sort_by_key(|&own| maps[k].axes[own].source.is_none());
        let ([place, tap], [places, taps]) = (pair, pair.map(|own| maps[2].axes[own]));
        let (walked, apart) = (usize::from(maps[k].axes[place].source?), usize::try_from(taps.step).ok()?);
        let is_plain = (places.step, maps[2].start[axis], maps[k].axes[place].step) == (1, 0, 1)
            && [maps[k].axes[tap].source, maps[1 - k].axes[place].source] == [None; 2]
            && reshaped.get(..=axis) == Some(&shape[..=axis]);
        let [first, last] = is_plain.then(|| view.span(axis))?.map(|end| end as usize);
        let taps_at =
            |at: &usize| (at + 1).saturating_sub(places.len).div_ceil(apart)..taps.len.min(at / apart + 1);
        let run = |(taps, mut places): (Range<usize>, itertools::Group<'_, _, _, _>)| {
            let start = places.next()?;
            (!taps.is_empty()).then(|| [start..start + 1 + places.count(), taps])
        };
        let runs = (first..=last).chunk_by(taps_at).into_iter().map(run).collect::<Option<_>>()?;
        sides.push(Side { axis, place, tap, walked, apart, runs });
    }
    Some(sides)
}

/// The product for one run of each side, and where its result lies among all that are `kept`.
fn region(
    whole: &Product,
    k: usize,
    sides: &[Side],
    runs: &[&[Range<usize>; 2]],
    kept: &Shape,
) -> Option<(Product, AxisMap)> {
    let (mut maps, mut within) = (whole.maps.clone(), AxisMap::identity(kept));
    for (&Side { axis, place, tap, walked, apart, runs: ref all }, [places, taps]) in sides.iter().zip(runs) {
        // The taps are taken from the last to the first, so that the window lies forwards.
        let mut backwards = AxisMap::range(&maps[1 - k].shape(), tap, taps.end - 1, taps.len());
        (backwards.axes[tap].step, backwards.axes[place].len) = (-1, places.len());
        maps[1 - k] = maps[1 - k].then(&backwards);
        maps[k].start[walked] += places.start - (taps.end - 1) * apart;
        (maps[k].axes[place].len, maps[k].axes[tap]) =
            (places.len(), MappedAxis::along(walked, taps.len(), apart as isize));
        (maps[2].axes[place].len, maps[2].axes[tap]) = (places.len(), MappedAxis::repeat(taps.len()));
        (within.start[axis], within.axes[axis].len) = (places.start - all[0][0].start, places.len());
    }
    maps[2].tiles(&within.shape()).then(|| (Product { shape: within.shape(), maps }, within))
}
