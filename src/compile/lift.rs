//! Records a function on one element, and replays each step on all elements at once.

use std::sync::Arc;

use itertools::Itertools;

use super::loops::{Turns, bind_loop, element_type};
use super::record::{Replay, record};
use crate::api::select;
use crate::engine::bind;
use crate::error::{OrPanic, Result};
use crate::gradient::{CustomRule, rebind};
use crate::ir::{DType, Func, Graph, Loop, Node, Op, Placement, Product, Shared, Source};
use crate::shape::{AxisMap, Shape};
use crate::tensor::Tensor;

#[derive(Clone)]
struct Value {
    tensor: Tensor,
    /// It has one more axis in front, with an entry for each element. Otherwise all elements share it.
    varies: bool,
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Value {
        Value { tensor, varies: false }
    }
}

impl Value {
    /// With an entry for each of `len` elements.
    fn for_each(&self, len: usize) -> Result<Tensor> {
        let repeated = || self.tensor.viewed(AxisMap::identity(&self.tensor.shape()).with_repeat(0, len));
        if self.varies { Ok(self.tensor.clone()) } else { repeated() }
    }
}

/// For each result of `f`, the tensor of it for the first elements of all `operands`, for their second, and so on.
pub(crate) fn lift(
    operands: &[&Tensor],
    f: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    let (len, recorded) =
        (operands[0].tlen(), record(operands.iter().copied().map(element_type).collect(), f)?);
    let varying = operands.iter().map(|&operand| Value { tensor: operand.clone(), varies: true });
    let inputs = varying.chain(recorded.captures.into_iter().map(Value::from)).collect_vec();
    let graph = &recorded.graph;
    Lifting { graph, len }.replay(graph, &inputs)?.iter().map(|result| result.for_each(len)).collect()
}

/// Replays `graph` for `len` elements at once.
struct Lifting<'a> {
    graph: &'a Graph,
    len: usize,
}

impl Replay for Lifting<'_> {
    type Value = Value;

    fn step(&self, node: usize, op: &Op, args: &[&Value]) -> Result<Value> {
        if args.iter().any(|arg| arg.varies) {
            Ok(Value { tensor: lifted(op, args, self.len, &self.graph.nodes[node].ty.shape)?, varies: true })
        } else {
            rebind(op, &args.iter().map(|arg| &arg.tensor).collect_vec()).map(Value::from)
        }
    }

    fn looped(&self, looped: &Shared<Loop>, args: &[&Value]) -> Result<Vec<Value>> {
        let (&Loop { ref body, states, scanned, turns: count, stops }, len) = (&*looped.0, self.len);
        let (varies, result_varies) =
            looped.0.reached(args.iter().map(|arg| arg.varies).collect(), &|_, _| true);
        let as_marked = |(value, &varies): (&Value, &bool)| {
            if varies { value.for_each(len) } else { Ok(value.tensor.clone()) }
        };
        // The elements lie along the first axis, but a loop wants its turns there.
        let swapped = |stack: &Tensor, varies: bool| stack.with_axis_moved(0, usize::from(varies));
        let mut results = if stops && varies[0] {
            each_until_it_stops(looped, args, len)?
        } else {
            let start: Vec<_> =
                args.iter().copied().zip(&varies).take(states).map(as_marked).try_collect()?;
            let scanned: Vec<_> = args[states..states + scanned]
                .iter()
                .map(|arg| swapped(&arg.tensor, arg.varies))
                .try_collect()?;
            Turns { count, stops, start: &start, scanned: &scanned }.of(|states, elements| {
                let own = states
                    .iter()
                    .chain(elements)
                    .zip(&varies)
                    .map(|(tensor, &varies)| Value { tensor: tensor.clone(), varies });
                let inputs =
                    own.chain(args[states.len() + elements.len()..].iter().copied().cloned()).collect_vec();
                Lifting { graph: body, len }
                    .replay(body, &inputs)?
                    .iter()
                    .zip(&result_varies)
                    .map(as_marked)
                    .collect()
            })?
        };
        for (stack, &varies) in results.iter_mut().zip(&result_varies).skip(states) {
            *stack = swapped(stack, varies)?;
        }
        Ok(results.into_iter().zip(result_varies).map(|(tensor, varies)| Value { tensor, varies }).collect())
    }
}

/// A loop that stops, for elements that each stop at a turn of their own.
///
/// Where it does no harm to compute a turn too many, a few elements go side by side, until the last of them stops.
fn each_until_it_stops(looped: &Shared<Loop>, args: &[&Value], len: usize) -> Result<Vec<Tensor>> {
    const NUMBERS_ABREAST: usize = 512;
    const FEWEST_ABREAST: usize = 16;
    let Loop { body, states, scanned, .. } = &*looped.0;
    let cannot_fail = |node: &Node| match &node.source {
        Source::Step(Op::Map(Func::Prim(_)) | Op::Matrix(_), _) | Source::Loop(..) => false,
        Source::Step(..) => node.ty.kind.stored() != DType::I64,
        _ => true,
    };
    let widest = body.nodes.iter().map(|node| node.ty.shape.size()).fold(1, usize::max);
    let abreast = len.min(NUMBERS_ABREAST / widest);
    if abreast < FEWEST_ABREAST
        || *scanned > 0
        || body.results.len() > *states
        || !body.nodes.iter().all(cannot_fail)
    {
        return one_by_one(args, len, |args| bind_loop(looped, args));
    }
    // `count` runs of `width` elements, from `first` on.
    let runs = |first: usize, count: usize, width: usize| {
        let cut = |arg: &&Value| {
            let cell = &arg.tensor.shape()[usize::from(arg.varies)..];
            let part = || arg.tensor.viewed(AxisMap::range(&arg.tensor.shape(), 0, first, count * width));
            let tensor = if arg.varies {
                part()?.with_shape(Shape::joined(&[count, width], cell))?
            } else {
                arg.tensor.clone()
            };
            Ok(Value { tensor, varies: arg.varies })
        };
        let cut: Vec<Value> = args.iter().map(cut).collect::<Result<_>>()?;
        let lasts = one_by_one(&cut.iter().collect_vec(), count, |run| {
            let value =
                |(&tensor, arg): (&&Tensor, &&Value)| Value { tensor: tensor.clone(), varies: arg.varies };
            side_by_side(&looped.0, &run.iter().zip(args).map(value).collect_vec(), width)
        })?;
        let joined = |last: &Tensor| last.with_shape(Shape::joined(&[count * width], &last.shape()[2..]));
        lasts.iter().map(joined).collect::<Result<Vec<_>>>()
    };
    let (most, rest) = (runs(0, len / abreast, abreast)?, len % abreast);
    if rest == 0 {
        return Ok(most);
    }
    most.into_iter().zip(runs(len - rest, 1, rest)?).map(|(a, b)| Tensor::try_concat(&[a, b], 0)).collect()
}

/// The last states of `len` elements. Each keeps its own from the turn at which it stops.
fn side_by_side(looped: &Loop, args: &[Value], len: usize) -> Result<Vec<Tensor>> {
    let Loop { body, states, turns: count, .. } = looped;
    let with_any = |states: Vec<Tensor>| [vec![states[0].max(0)], states].concat();
    let start = with_any(args[..*states].iter().map(|state| state.for_each(len)).try_collect()?);
    let mut last = Turns { count: *count, stops: true, start: &start, scanned: &[] }.of(|own, _| {
        let (own, goes_on) = (&own[1..], &own[1]);
        let inputs = own.iter().map(|state| Value { tensor: state.clone(), varies: true });
        let next = Lifting { graph: body, len }
            .replay(body, &inputs.chain(args[*states..].iter().cloned()).collect_vec())?;
        let kept = |(next, state): (&Value, &Tensor)| {
            let aligned = goes_on.with_shape(Shape::joined(&[len], &vec![1; state.rank() - 1]))?;
            Ok(select(aligned, next.for_each(len)?, state))
        };
        Ok(with_any(next.iter().zip(own).map(kept).collect::<Result<_>>()?))
    })?;
    Ok(last.split_off(1))
}

/// A loop over the elements, for a step that has no form for all at once.
fn one_by_one(
    args: &[&Value],
    count: usize,
    step: impl FnOnce(&[&Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    let varying = args.iter().filter(|arg| arg.varies).map(|arg| arg.tensor.clone()).collect_vec();
    Turns { count, stops: false, start: &[], scanned: &varying }.of(|_, elements| {
        let mut elements = elements.iter();
        step(
            &args
                .iter()
                .filter_map(|arg| if arg.varies { elements.next() } else { Some(&arg.tensor) })
                .collect_vec(),
        )
    })
}

/// One step for `len` elements, each of whose results has the shape `cell`.
fn lifted(op: &Op, args: &[&Value], len: usize, cell: &[usize]) -> Result<Tensor> {
    let shape = Shape::joined(&[len], cell);
    let on = |op: Op, args: Vec<Tensor>| bind(op, &args.iter().collect_vec());
    let as_given = || args.iter().map(|arg| arg.tensor.clone()).collect_vec();
    let all_varying = || args.iter().map(|arg| arg.for_each(len)).collect::<Result<Vec<_>>>();
    match op {
        Op::Map(_) => {
            // Broadcasting pairs axes from the right, so the new axis must stay leftmost in each.
            let aligned = |arg: &&Value| match shape.len() - arg.tensor.rank() {
                missing if missing > 0 && arg.varies => {
                    let map = AxisMap::identity(&arg.tensor.shape());
                    arg.tensor.viewed((0..missing).fold(map, |map, _| map.with_repeat(1, 1)))
                }
                _ => Ok(arg.tensor.clone()),
            };
            on(op.clone(), args.iter().map(aligned).try_collect()?)
        }
        Op::Reduce { how, axes, keep } => {
            on(Op::Reduce { how: *how, axes: axes.shifted(), keep: *keep }, as_given())
        }
        Op::Arg { how, axis } => on(Op::Arg { how: *how, axis: axis + 1 }, as_given()),
        Op::Cumsum { axis } => on(Op::Cumsum { axis: axis + 1 }, as_given()),
        Op::Recurrence { .. } | Op::Sort(_) | Op::Search { .. } | Op::Matrix(_) => {
            on(op.clone(), all_varying()?)
        }
        Op::TakeAlong { axis } if !args[0].varies => {
            args[0].for_each(1)?.taken_along(axis + 1, &args[1].tensor)
        }
        Op::TakeAlong { axis } => on(Op::TakeAlong { axis: axis + 1 }, all_varying()?),
        Op::PutAlong { axis, len } => on(Op::PutAlong { axis: axis + 1, len: *len }, all_varying()?),
        Op::View(map) => args[0].tensor.viewed(map.lifted(len)),
        Op::Reshape(_) => args[0].tensor.with_shape(shape),
        Op::Place(placement) => {
            let maps = placement.maps.iter().map(|map| map.lifted(len).into()).collect();
            on(Op::Place(Placement { shape, maps, disjoint: placement.disjoint }.into()), all_varying()?)
        }
        Op::Product(product) => {
            let map = |k: usize| match args.get(k) {
                Some(arg) if !arg.varies => product.maps[k].clone().with_repeat(0, len),
                _ => product.maps[k].lifted(len),
            };
            on(Op::Product(Product { shape, maps: [0, 1, 2].map(map) }.into()), as_given())
        }
        Op::Take { axis } if !args[1].varies => on(Op::Take { axis: axis + 1 }, as_given()),
        Op::Take { axis } if !args[0].varies => on(op.clone(), as_given())?.with_axis_moved(*axis, 0),
        Op::Take { axis } => {
            // The tables are laid end to end, and each element's positions move on to its own.
            let mut joined = Shape::of(&args[0].tensor.shape()[1..]);
            let positions = end_to_end(&args[1].tensor, joined[*axis])?;
            joined.0[*axis] *= len;
            let table = args[0].tensor.with_axis_moved(0, *axis)?.with_shape(joined)?;
            on(op.clone(), vec![table, positions])?.with_axis_moved(*axis, 0)
        }
        Op::Put { axis, len: places } if !args[1].varies => {
            on(Op::Put { axis: axis + 1, len: *places }, as_given())
        }
        Op::Put { axis, len: places } => {
            let entries = args[0].for_each(len)?.with_axis_moved(0, *axis)?;
            let put = Op::Put { axis: *axis, len: places * len };
            let mut apart = Shape::of(cell);
            apart.0.insert(*axis, len);
            on(put, vec![entries, end_to_end(&args[1].tensor, *places)?])?
                .with_shape(apart)?
                .with_axis_moved(*axis, 0)
        }
        Op::Detach => on(Op::Detach, as_given()),
        Op::Custom(rule) => {
            let for_one = CustomRule::of(rule).clone();
            let varies = (0..args.len()).map(|k| k <= for_one.arity || args[k].varies).collect_vec();
            let tensor = |(arg, varies): (&&Value, &bool)| {
                if *varies { arg.for_each(len) } else { Ok(arg.tensor.clone()) }
            };
            let args: Vec<Tensor> = args.iter().zip(&varies).map(tensor).try_collect()?;
            lifted_rule(for_one, varies).bind(&args[0], None, &args[1..])
        }
        Op::Draw(_) => Ok(one_by_one(args, len, |key| Ok(vec![bind(op, key)?]))?.remove(0)),
    }
}

/// The rule for all elements at once. `varies` has an entry for each of the step's arguments.
fn lifted_rule(for_one: CustomRule, varies: Vec<bool>) -> CustomRule {
    let mut for_all = for_one.clone();
    for_all.forwards = for_one.forwards.clone().map(|forwards| {
        let varies = varies[1..].to_vec();
        Arc::new(move |args: &[Tensor]| lift_some(args, &varies, |args| Ok(forwards(args))).or_panic()) as _
    });
    for_all.gradient = Arc::new(move |k, args, z| {
        let all = [std::slice::from_ref(z), args].concat();
        lift_some(&all, &varies, |one| for_one.gradient(k, &one[1..], &one[0])).or_panic()
    });
    for_all
}

/// `lift`, where all elements share the operands that do not vary.
fn lift_some(
    operands: &[Tensor],
    varies: &[bool],
    f: impl Fn(&[Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    let (places, mut one) = (varies.iter().positions(|&varies| varies).collect_vec(), operands.to_vec());
    let for_one = |elements: &[Tensor]| {
        places.iter().zip(elements).for_each(|(&k, element)| one[k] = element.clone());
        Ok(vec![f(&one)?])
    };
    Ok(lift(&places.iter().map(|&k| &operands[k]).collect_vec(), for_one)?.remove(0))
}

/// Adds `places` to the positions of the second element, twice that to those of the third, and so on.
fn end_to_end(positions: &Tensor, places: usize) -> Result<Tensor> {
    let shape: Shape =
        (0..positions.rank()).map(|axis| if axis == 0 { positions.tlen() } else { 1 }).collect();
    positions.try_add(Tensor::from_fn(shape, |at| at[0] * places))
}
