//! Leaves out the work that a fixed mask hides, as a causal one hides half of an attention's scores.
//!
//! `select(mask, x, fill)` has one number throughout the hidden part of a row, and so has every function of it. So the
//! rows go in blocks, each with the columns that it shows and one that stands for all the others. Nothing is assumed of
//! that number: a sum adds it as often as it occurs, and a product multiplies it by the sum of what it would meet.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::record::{record, replay_on};
use crate::engine::Runnable;
use crate::error::Result;
use crate::ir::{DType, Fold, Func, Graph, Node, Op, Placement, Product, Scalar, Source, Type};
use crate::shape::{AxisMap, AxisSet, MappedAxis, Shape};
use crate::tensor::Tensor;

const FEWEST_NUMBERS: usize = 1 << 18;
/// A block has a multiple of so many rows and columns, which fill the tiles of a product.
const GRAIN: [usize; 2] = [96, 16];
/// More would save little, and each takes time and memory to plan.
const MOST_BLOCKS: usize = 16;

/// What a value is to the `select` that it comes from.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It has the same rows and columns, and one number in the hidden part of each row.
    Wide,
    /// It has one number for each row.
    Narrow,
    /// It folds the columns away, and is joined from its blocks.
    End,
}

/// Some rows, and the columns that any of them shows.
type Block = [Range<usize>; 2];

/// The same results with less work, if any can be left out. The `inputs` from `first_fixed` on never change.
pub(super) fn without_hidden_work(graph: &Graph, inputs: &[&Tensor], first_fixed: usize) -> Option<Graph> {
    graph.nodes.iter().find_map(|node| shown_branch(graph, node))?;
    let readers = graph.readers();
    let (roles, seeds) = roles_in(graph, &readers, &Vec::from_fn(inputs.len(), |k| k < first_fixed));
    let blocks: FxHashMap<_, _> =
        seeds.into_iter().filter_map(|seed| Some((seed, blocks_of(graph, seed, inputs).ok()??))).collect();
    if blocks.is_empty() {
        return None;
    }
    let roles =
        roles.into_iter().map(|role| role.filter(|(seed, _)| blocks.contains_key(seed))).collect_vec();
    let mut is_wanted_whole = vec![false; roles.len()];
    graph.results.iter().for_each(|&result| is_wanted_whole[result] = true);
    let seed_of = |node: usize| roles[node].map(|(seed, _)| seed);
    for (index, node) in graph.nodes.iter().enumerate().filter(|(index, _)| readers[*index] > 0) {
        node.source.args().iter().for_each(|&arg| is_wanted_whole[arg] |= seed_of(arg) != seed_of(index));
    }
    let mut rewriter = Rewriter {
        old: graph,
        new: Graph::default(),
        moved: Vec::new(),
        readers,
        roles: &roles,
        parts: FxHashMap::default(),
    };
    for (index, node) in graph.nodes.iter().enumerate() {
        let moved = match roles[index] {
            Some((seed, role)) if role == Role::End || is_wanted_whole[index] => {
                rewriter.joined(index, seed, &blocks[&seed])
            }
            _ => rewriter.new.push(node.ty.clone(), node.source.renumbered(&rewriter.moved)),
        };
        rewriter.moved.push(moved);
    }
    Some(Graph {
        results: graph.results.iter().map(|&result| rewriter.moved[result]).collect(),
        ..rewriter.new
    })
}

fn has_columns(node: &Node) -> bool {
    node.ty.shape.last().is_some_and(|&len| len > 1)
}

fn is_float(node: &Node) -> bool {
    matches!(node.ty.kind.stored(), DType::F32 | DType::F64)
}

/// Whether a large `select` has more than one number for a row where its mask holds, or where it does not.
fn shown_branch(graph: &Graph, node: &Node) -> Option<bool> {
    let (Source::Step(Op::Map(Func::Select), args), &[.., rows, _]) = (&node.source, &node.ty.shape[..])
    else {
        return None;
    };
    let [mask, first, second] = [0, 1, 2].map(|k| has_columns(&graph.nodes[args[k]]));
    let is_large = rows >= 2 * GRAIN[0] && node.ty.shape.size() >= FEWEST_NUMBERS;
    (is_large && is_float(node) && mask && first != second).then_some(first)
}

/// The axis of a view that alone walks all of `source`, which is `len` long.
fn walker(map: &AxisMap, source: usize, len: usize) -> Option<usize> {
    let axis = map.axes.iter().positions(|axis| axis.source == Some(source as u8)).exactly_one().ok()?;
    (map.axes[axis] == MappedAxis::along(source, len, 1)).then_some(axis)
}

/// The axes of a view that walk the rows and the columns of its source.
fn walkers(map: &AxisMap, source: &[usize]) -> Option<[usize; 2]> {
    let rows = source.len().checked_sub(2)?;
    Some([walker(map, rows, source[rows])?, walker(map, rows + 1, source[rows + 1])?])
}

/// For a product that sums over the columns of its operand `k`: the axes that walk its rows and its columns, and the
/// axis of the result that has its rows.
fn summing(product: &Product, k: usize, operand: &[usize]) -> Option<([usize; 2], usize)> {
    let ([rows, columns], result) = (walkers(&product.maps[k], operand)?, &product.maps[2]);
    let kept = usize::from(result.axes[rows].source?);
    (result.axes[columns].source.is_none() && walker(result, kept, product.shape[kept]).is_some())
        .then_some(([rows, columns], kept))
}

/// For each node, the `select` that it comes from and its role; and those of them whose wide values nobody needs whole.
fn roles_in(graph: &Graph, readers: &[usize], changes: &[bool]) -> (Vec<Option<(usize, Role)>>, Vec<usize>) {
    let (changes, nodes) = (graph.reached(changes, &|_, _| true), &graph.nodes);
    let (mut roles, mut is_sound) = (vec![None; nodes.len()], vec![false; nodes.len()]);
    let with_role =
        |role: Option<(usize, Role)>, wanted| role.filter(|&(_, own)| own == wanted).map(|(seed, _)| seed);
    for (index, node) in nodes.iter().enumerate().filter(|(index, _)| readers[*index] > 0) {
        let args = node.source.args();
        let first =
            |role| args.iter().enumerate().find_map(|(k, &arg)| Some((k, with_role(roles[arg], role)?)));
        let is_wide = |arg: &usize, seed| roles[*arg] == Some((seed, Role::Wide));
        let role = match (&node.source, first(Role::Wide), first(Role::Narrow)) {
            (Source::Step(Op::Map(_) | Op::Detach, _), Some((_, seed)), _) => {
                let is_even = args.iter().all(|arg| is_wide(arg, seed) || !has_columns(&nodes[*arg]));
                (is_even && is_float(node)).then_some((seed, Role::Wide))
            }
            (Source::Step(Op::Reduce { axes, keep, .. }, _), Some((_, seed)), _) => {
                let is_along_rows = *axes == AxisSet::from_iter([nodes[args[0]].ty.shape.len() - 1]);
                is_along_rows.then_some((seed, if *keep { Role::Narrow } else { Role::End }))
            }
            (Source::Step(Op::Product(product), _), Some((k, seed)), _) => {
                summing(product, k, &nodes[args[k]].ty.shape)
                    .filter(|_| roles[args[1 - k]].is_none_or(|(_, role)| role == Role::End))
                    .map(|_| (seed, Role::End))
            }
            (Source::Step(Op::Map(_) | Op::Detach, _), None, Some((_, seed))) if !has_columns(node) => {
                Some((seed, Role::Narrow))
            }
            _ => None,
        };
        for seed in args.iter().filter_map(|&arg| with_role(roles[arg], Role::Wide)) {
            is_sound[seed] &= role.is_some_and(|(own, _)| own == seed);
        }
        is_sound[index] = role.is_none() && shown_branch(graph, node).is_some() && !changes[args[0]];
        roles[index] = role.or(is_sound[index].then_some((index, Role::Wide)));
    }
    graph
        .results
        .iter()
        .filter_map(|&result| with_role(roles[result], Role::Wide))
        .for_each(|seed| is_sound[seed] = false);
    (roles, is_sound.into_iter().positions(|is_sound| is_sound).collect())
}

/// The blocks of a `select`, if its mask hides enough.
fn blocks_of(graph: &Graph, seed: usize, inputs: &[&Tensor]) -> Result<Option<Vec<Block>>> {
    let node = &graph.nodes[seed];
    let (Some(shown), &[.., rows, columns]) = (shown_branch(graph, node), &node.ty.shape[..]) else {
        return Ok(None);
    };
    let height = rows.div_ceil(MOST_BLOCKS).next_multiple_of(GRAIN[0]);
    let heights = (0..rows).step_by(height).map(|start| start..rows.min(start + height));
    // Recorded, so that a mask which the graph makes is never stored whole.
    let marking = record(inputs.iter().copied().map(Tensor::ty).collect(), |inputs| {
        let mask =
            replay_on(&Graph { results: vec![node.source.args()[0]], ..graph.clone() }, inputs)?.remove(0);
        let last = mask.rank().max(2) - 1;
        let mask = mask.stretched("select", &Shape::joined(&mask.shape()[..last - 1], &[rows, columns]))?;
        let marks = |rows: Range<usize>| {
            let part = mask.viewed(AxisMap::range(&mask.shape(), last - 1, rows.start, rows.len()))?;
            if shown { part.not_equal(0) } else { part.equal(0) }.fold(Fold::Max, (0..last).collect(), false)
        };
        heights.clone().map(marks).collect()
    })?;
    let all = inputs.iter().copied().chain(&marking.captures).collect_vec();
    let block = |(rows, marks): (Range<usize>, Tensor)| {
        let shown = marks.to_vec::<f64>().into_iter().positions(|mark| mark != 0.0);
        let (first, last) = shown.minmax().into_option().unwrap_or((0, 0));
        [rows, first - first % GRAIN[1]..columns.min((last + 1).next_multiple_of(GRAIN[1]))]
    };
    let blocks: Vec<Block> =
        heights.zip(Runnable::new(&marking.graph, &all)?.all(|k| all[k], 0..0)?).map(block).collect();
    let kept: usize = blocks.iter().map(|[rows, columns]| rows.len() * columns.len()).sum();
    Ok((kept <= rows * columns / 5 * 4).then_some(blocks))
}

/// `map`, with two of its axes cut to `ranges`. If it `stays`, its source has been cut alike.
fn narrowed(map: &AxisMap, axes: [usize; 2], ranges: &Block, stays: bool) -> AxisMap {
    axes.into_iter().zip(ranges).fold(map.clone(), |map, (axis, range)| {
        map.then(&AxisMap::range(&map.shape(), axis, if stays { 0 } else { range.start }, range.len()))
    })
}

/// One block of one `select`.
#[derive(Clone, Copy)]
struct Site<'a> {
    seed: usize,
    block: &'a Block,
    columns: usize,
}

impl Site<'_> {
    /// The columns on either side of those that are shown.
    fn hidden(self) -> impl Iterator<Item = Range<usize>> {
        [0..self.block[1].start, self.block[1].end..self.columns]
            .into_iter()
            .filter(|range| !range.is_empty())
    }

    /// Its rows, in one of the hidden columns.
    fn sample(self) -> Option<Block> {
        self.hidden().next().map(|range| [self.block[0].clone(), range.start..range.start + 1])
    }
}

struct Rewriter<'a> {
    old: &'a Graph,
    new: Graph,
    /// Where each old node is, whole.
    moved: Vec<usize>,
    readers: Vec<usize>,
    roles: &'a [Option<(usize, Role)>],
    parts: FxHashMap<(usize, Block), usize>,
}

impl Rewriter<'_> {
    fn step(&mut self, op: Op, args: &[usize]) -> usize {
        let ty = op.infer(&args.iter().map(|&arg| &self.new.nodes[arg].ty).collect_vec());
        self.new.push(ty.expect("a part fits where the whole did"), Source::Step(op, args.into()))
    }

    fn scaled(&mut self, node: usize, factor: f64) -> usize {
        let factor = Scalar::of(self.new.nodes[node].ty.kind.widened().stored(), factor);
        let factor = self.new.push(Type::new(factor.kind, Shape::default()), Source::Number(factor));
        self.step(Op::Map(Func::Mul), &[node, factor])
    }

    /// A value that has no wide columns, from its blocks.
    fn joined(&mut self, index: usize, seed: usize, blocks: &[Block]) -> usize {
        let (Node { ty, source }, whole) = (&self.old.nodes[index], &self.old.nodes[seed].ty.shape);
        let (mut axis, mut parts) = (ty.shape.len().saturating_sub(2), Vec::new());
        for block in blocks {
            let site = Site { seed, block, columns: whole[whole.len() - 1] };
            let part;
            (part, axis) = match source {
                Source::Step(Op::Product(product), args) => self.product(product, args, site),
                Source::Step(Op::Reduce { how, keep: false, .. }, args) => {
                    let kept = self.folded(*how, args[0], site);
                    let shape = self.new.nodes[kept].ty.shape.clone();
                    (
                        self.step(Op::View(AxisMap::pick(&shape, shape.len() - 1, 0).into()), &[kept]),
                        ty.shape.len() - 1,
                    )
                }
                _ => (self.part(index, block, site), axis),
            };
            parts.push(part);
        }
        let place = |[rows, _]: &Block| AxisMap::range(&ty.shape, axis, rows.start, rows.len()).into();
        let placement =
            Placement { shape: ty.shape.clone(), maps: blocks.iter().map(place).collect(), disjoint: true };
        self.new.push(ty.clone(), Source::Step(Op::Place(placement.into()), parts.into()))
    }

    /// Some rows and columns of a value. An axis that it lacks, or that it has once, stays so.
    fn part(&mut self, index: usize, ranges: &Block, site: Site<'_>) -> usize {
        let node @ Node { ty: Type { shape, .. }, source } = &self.old.nodes[index];
        let key = (index, if has_columns(node) { ranges.clone() } else { [ranges[0].clone(), 0..1] });
        if let Some(&known) = self.parts.get(&key) {
            return known;
        }
        let is_own = self.roles[index].is_some_and(|(seed, role)| seed == site.seed && role != Role::End);
        // What only the `select` reads is computed in parts too.
        let is_private = self.readers[index] == 1
            && self.roles[index].is_none()
            && matches!(shape[..], [.., (2..), (2..)]);
        let part = match source {
            Source::Step(op @ (Op::Map(_) | Op::Detach), args) if is_own || is_private => {
                let args = args.iter().map(|&arg| self.part(arg, ranges, site)).collect_vec();
                self.step(op.clone(), &args)
            }
            Source::Step(Op::Reduce { how, .. }, args) if is_own => self.folded(*how, args[0], site),
            Source::Step(Op::Product(product), args)
                if is_private && let Some(axes) = walkers(&product.maps[2], shape) =>
            {
                let shape = Shape::joined(&shape[..shape.len() - 2], &ranges.each_ref().map(Range::len));
                let maps = [0, 1, 2].map(|k| narrowed(&product.maps[k], axes, ranges, k == 2));
                self.step(
                    Op::Product(Product { shape, maps }.into()),
                    &[self.moved[args[0]], self.moved[args[1]]],
                )
            }
            _ => {
                let mut map = AxisMap::identity(shape);
                for (axis, range) in
                    (0..shape.len()).rev().zip(ranges.iter().rev()).filter(|(axis, _)| shape[*axis] > 1)
                {
                    (map.start[axis], map.axes[axis].len) = (range.start, range.len());
                }
                if shape.is_empty() {
                    self.moved[index]
                } else {
                    self.step(Op::View(map.into()), &[self.moved[index]])
                }
            }
        };
        *self.parts.entry(key).or_insert(part)
    }

    /// The fold of each of a block's whole rows, as one column.
    fn folded(&mut self, how: Fold, wide: usize, site: Site<'_>) -> usize {
        let (shape, shown) = (&self.old.nodes[wide].ty.shape, self.part(wide, site.block, site));
        let shown =
            self.step(Op::Reduce { how, axes: AxisSet::from_iter([shape.len() - 1]), keep: true }, &[shown]);
        let Some(sample) = site.sample() else { return shown };
        let mut hidden = self.part(wide, &sample, site);
        if how == Fold::Sum {
            hidden = self.scaled(hidden, (site.columns - site.block[1].len()) as f64);
        }
        self.step(Op::Map(how.func()), &[shown, hidden])
    }

    /// A block's share of a product with one wide operand, and the axis along which the shares lie.
    fn product(&mut self, product: &Product, args: &[usize], site: Site<'_>) -> (usize, usize) {
        let k = usize::from(self.roles[args[0]] != Some((site.seed, Role::Wide)));
        let (axes, kept) =
            summing(product, k, &self.old.nodes[args[k]].ty.shape).expect("its role was checked");
        let (mut shape, other) = (product.shape.clone(), self.moved[args[1 - k]]);
        shape.0[kept] = site.block[0].len();
        let times = |this: &mut Self, ranges: &Block, other: usize, others_map: AxisMap| {
            let mut maps = [0, 1, 2].map(|j| narrowed(&product.maps[j], axes, ranges, true));
            let mut operands = [other; 2];
            (operands[k], maps[1 - k]) = (this.part(args[k], ranges, site), others_map);
            this.step(Op::Product(Product { shape: shape.clone(), maps }.into()), &operands)
        };
        let others_map =
            |columns| narrowed(&product.maps[1 - k], axes, &[site.block[0].clone(), columns], false);
        let mut total = times(self, site.block, other, others_map(site.block[1].clone()));
        for (columns, sample) in site.hidden().cartesian_product(site.sample()) {
            // In this unit the sum cannot overflow, so a factor of 0 leaves nothing of it.
            let (unit, mut map) = (columns.len().next_power_of_two() as f64, others_map(columns));
            let mut space = map.shape();
            space.0[axes[1]] = 1;
            for (_, mapped) in map
                .axes
                .iter_mut()
                .enumerate()
                .filter(|(axis, mapped)| *axis != axes[1] && mapped.source.is_none())
            {
                mapped.len = 1;
            }
            let met = self.step(Op::View(map.into()), &[other]);
            let met = self.scaled(met, unit.recip());
            let sum = self
                .step(Op::Reduce { how: Fold::Sum, axes: AxisSet::from_iter([axes[1]]), keep: true }, &[met]);
            let whole = AxisMap::broadcast(&self.new.nodes[sum].ty.shape, &space);
            let hidden = times(self, &sample, sum, whole);
            let hidden = self.scaled(hidden, unit);
            total = self.step(Op::Map(Func::Add), &[total, hidden]);
        }
        (total, kept)
    }
}
