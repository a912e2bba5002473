//! Turns the gradient of a padded convolution into another convolution.
//!
//! As recorded, each tap adds into places that other taps add into, and then the padding is cut off. Here each place
//! that is kept gathers its own taps, so it is written once, and a GPU needs one kernel for all of them.

use itertools::Itertools;

use crate::ir::{Graph, Node, Op, Placement, Product, Source, Type};
use crate::shape::{AxisMap, MappedAxis};

pub(super) fn with_windows_gathered(graph: Graph) -> Graph {
    let overlaps = |node: &Node| matches!(&node.source, Source::Step(Op::Product(product), _) if product.maps[2].overlaps());
    if !graph.nodes.iter().any(overlaps) {
        return graph;
    }
    let (readers, mut new, mut moved) = (graph.readers(), Graph::default(), Vec::new());
    for node in &graph.nodes {
        let index = gathered(&graph, &readers, node, &moved, &mut new).unwrap_or_else(|| {
            let mut source = node.source.clone();
            source.args_mut().iter_mut().for_each(|arg| *arg = moved[*arg]);
            new.push(node.ty.clone(), source)
        });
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
    (0..2).find_map(|k| {
        let given = &graph.nodes[operands[k]].ty;
        let (mut maps, mut view) = (product.maps.clone(), AxisMap::clone(view));
        let (mut shapes, mut padded) = ([product.shape.clone(), whole.shape.clone()], given.shape.clone());
        let mut inside = AxisMap::identity(&given.shape);
        for side in 0..product.shape.len() {
            let walkers =
                maps[2].axes.iter().positions(|axis| axis.source == Some(side as u8) && axis.len > 1);
            let Some(mut pair @ [_, _]) = walkers.collect_array() else { continue };
            pair.sort_by_key(|&axis| maps[k].axes[axis].source.is_none());
            let ([place, tap], [places, taps]) = (pair, pair.map(|axis| maps[2].axes[axis]));
            let own = usize::from(maps[k].axes[place].source?);
            let is_plain = (places.step, maps[2].start[side], given.shape[own]) == (1, 0, places.len)
                && taps.step > 0
                && maps[k].axes[place] == MappedAxis::along(own, places.len, 1)
                && [maps[k].axes[tap].source, maps[1 - k].axes[place].source] == [None; 2]
                && whole.shape.get(..=side) == Some(&product.shape[..=side]);
            let [first, last] = is_plain.then(|| view.span(side))?.map(|end| end as usize);
            let len = Some(last + 1 - first).filter(|&len| len <= places.len)?;
            inside.start[own] = (taps.step as usize * (taps.len - 1)).saturating_sub(first);
            padded.0[own] = inside.start[own] + places.len.max(last + 1);
            maps.iter_mut().for_each(|map| map.axes[place].len = len);
            // The taps are taken from the last to the first.
            maps[k].start[own] = inside.start[own] + first - taps.step as usize * (taps.len - 1);
            maps[k].axes[tap] = MappedAxis::along(own, taps.len, taps.step);
            let mut backwards = AxisMap::identity(&maps[1 - k].shape());
            (backwards.start[tap], backwards.axes[tap].step) = (taps.len - 1, -1);
            maps[1 - k] = maps[1 - k].then(&backwards);
            (maps[2].axes[tap], view.start[side]) = (MappedAxis::repeat(taps.len), view.start[side] - first);
            shapes.iter_mut().for_each(|shape| shape.0[side] = len);
        }
        let ([shape, reshaped], mut args) = (shapes, [moved[operands[0]], moved[operands[1]]]);
        maps[2].tiles(&shape).then_some(())?;
        let mut step = |op: Op, ty: Type, args: &[usize]| new.push(ty, Source::Step(op, args.into()));
        let padding = Placement { shape: padded.clone(), maps: vec![inside.into()], disjoint: true };
        args[k] = step(Op::Place(padding.into()), Type::new(given.kind, padded), &[args[k]]);
        let sums = step(
            Op::Product(Product { shape: shape.clone(), maps }.into()),
            Type::new(whole.kind, shape),
            &args,
        );
        let sums = step(Op::Reshape(reshaped.clone().into()), Type::new(whole.kind, reshaped), &[sums]);
        Some(step(Op::View(view.into()), node.ty.clone(), &[sums]))
    })
}
