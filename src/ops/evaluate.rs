//! Computes a primitive now, on tensors that are not traced.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::short;
use crate::error::Result;
use crate::kernel::{Buffer, Datum, Element, Feedback, with_element};
use crate::op::{DType, Func, Graph, Kind, Op, Placement, Scalar, Source};
use crate::plan::{InputLayout, Origin, Plan};
use crate::shape::{Layout, checked_size, reshaped_strides};
use crate::tensor::Tensor;

/// Each thread keeps the plans of its recent operations, up to this much memory.
const KEPT_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Kept {
    by_digest: FxHashMap<u64, Rc<KeptPlan>>,
    bytes: usize,
}

struct KeptPlan {
    op: Op,
    inputs: SmallVec<[(Kind, InputLayout); 3]>,
    plan: Plan,
}

thread_local! {
    static KEPT: RefCell<Kept> = RefCell::default();
}

pub(super) fn evaluate(op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    let mut result = shortcut(op, args)?;
    if result.is_none() {
        run_plan(&plan_for(op, args)?.plan, args, None, |tensor| result = Some(tensor))?;
    }
    Ok(result.expect("an operation has one result"))
}

/// The answer, where it needs no plan: views, and small or simple work.
#[inline]
fn shortcut(op: &Op, args: &[&Tensor]) -> Result<Option<Tensor>> {
    Ok(match (op, args[0].flat()?) {
        (Op::Detach | Op::Custom(_), _) => Some(args[0].clone()),
        (Op::View(map), Some(flat)) => {
            checked_size("view", &map.shape())?;
            Some(flat.viewed(map))
        }
        (Op::View(map), None) if !map.axes.is_empty() => {
            let (Tensor::Scalar(number), shape) = (args[0], map.shape()) else {
                unreachable!("it is not traced")
            };
            checked_size("view", &shape)?;
            Some(Tensor::repeating(*number, Arc::new(Layout::new(shape, map.apply(&[]).1)))?)
        }
        (Op::Reshape(shape), Some(flat)) => reshaped_strides(&flat.layout.shape, &flat.layout.strides, shape)
            .map(|strides| flat.with_layout(0, Arc::new(Layout::new((**shape).clone(), strides)))),
        (Op::Map(func), _) => short::map(func, args).or_else(|| on_scalars(func, args)),
        (Op::Reduce { how, axes, keep: false }, Some(flat)) if axes.0 + 1 == 1 << flat.layout.shape.len() => {
            short::fold(*how, args[0]).map(|(number, _)| Tensor::Scalar(number))
        }
        (Op::Place(placement), _) if args.len() > 8 => {
            with_element!(args[0].dtype(), T => place_elements::<T>(placement, args)?)
        }
        _ => None,
    })
}

fn on_scalars(func: &Func, args: &[&Tensor]) -> Option<Tensor> {
    let number = |k: usize| {
        if let Tensor::Scalar(number) = args[k.min(args.len() - 1)] { Some(*number) } else { None }
    };
    let numbers = [number(0)?, number(1)?, number(2)?];
    if let Func::Cast(kind) = func { numbers[0].cast(*kind) } else { func.on_numbers(numbers) }
        .map(Tensor::Scalar)
}

/// Places many whole elements, as `ext` and its gradient do, without planning a loop for each.
fn place_elements<T: Element + std::ops::AddAssign>(
    placement: &Placement,
    parts: &[&Tensor],
) -> Result<Option<Tensor>> {
    let Placement { shape, maps, disjoint } = placement;
    let indices = maps.iter().map(|map| map.as_element(shape)).collect::<Option<Vec<_>>>();
    let Some(indices) = indices.filter(|_| *disjoint || T::DTYPE != DType::I64) else { return Ok(None) };
    let fill = |out: &mut [T]| {
        out.fill(T::default());
        let mut numbers = vec![T::default(); parts[0].size()];
        for (part, index) in parts.iter().zip(indices) {
            let out = &mut out[index * numbers.len()..][..numbers.len()];
            if *disjoint {
                part.copy_to(out);
            } else {
                part.copy_to(&mut numbers);
                out.iter_mut().zip(&numbers).for_each(|(sum, x)| *sum += *x);
            }
        }
    };
    Tensor::filled("stack", shape, fill).map(Some)
}

#[inline]
fn is_same(a: &Arc<Layout>, b: &Arc<Layout>) -> bool {
    Arc::ptr_eq(a, b) || a == b
}

pub(crate) fn layout_of(tensor: &Tensor) -> Result<InputLayout> {
    Ok((tensor.kind().stored(), tensor.flat()?.map(|flat| flat.layout.clone())))
}

#[inline]
pub(crate) fn has_layout(tensor: &Tensor, (_, layout): &InputLayout) -> bool {
    match (tensor.flat(), layout) {
        (Ok(Some(flat)), Some(layout)) => is_same(&flat.layout, layout),
        (Ok(None), None) => true,
        _ => false,
    }
}

/// A plan of the one step, made on first use.
fn plan_for(op: &Op, args: &[&Tensor]) -> Result<Rc<KeptPlan>> {
    let mut hasher = FxHasher::default();
    op.hash(&mut hasher);
    for arg in args {
        (arg.kind(), arg.flat()?.map(|flat| &flat.layout)).hash(&mut hasher);
    }
    let digest = hasher.finish();
    let fits = |kept: &Rc<KeptPlan>| {
        let same = |(arg, (kind, layout)): (&&Tensor, &(Kind, InputLayout))| {
            arg.kind() == *kind && has_layout(arg, layout)
        };
        kept.op == *op && kept.inputs.len() == args.len() && args.iter().zip(&kept.inputs).all(same)
    };
    if let Ok(Some(kept)) = KEPT.try_with(|kept| kept.borrow().by_digest.get(&digest).cloned().filter(fits)) {
        return Ok(kept);
    }
    let mut graph = Graph::default();
    let sources =
        args.iter().enumerate().map(|(index, arg)| graph.push(arg.ty(), Source::Input(index))).collect();
    let ty = op.infer(&graph.nodes.iter().map(|node| &node.ty).collect::<Vec<_>>())?;
    graph.results = vec![graph.push(ty, Source::Step(op.clone(), sources))];
    let layouts = args.iter().map(|arg| layout_of(arg)).collect::<Result<Vec<_>>>()?;
    let plan = Plan::new(&graph, &layouts);
    let made = Rc::new(KeptPlan {
        op: op.clone(),
        inputs: args.iter().map(|arg| arg.kind()).zip(layouts).collect(),
        plan,
    });
    let bytes = 512 + made.plan.routine.bytes();
    if bytes < KEPT_BYTES / 2 {
        // What is evicted may hold a user's closure, so it is dropped after the cache is released.
        let _evicted = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            let full = (kept.bytes + bytes > KEPT_BYTES).then(|| std::mem::take(&mut *kept));
            kept.bytes += bytes;
            (full, kept.by_digest.insert(digest, made.clone()))
        });
    }
    Ok(made)
}

/// A tensor that is not traced, and has been packed if it is nested.
#[inline]
fn datum(tensor: &Tensor) -> Datum<&Buffer> {
    match (tensor, tensor.flat()) {
        (Tensor::Scalar(number), _) => Datum::Number(*number),
        (_, Ok(Some(flat))) => Datum::Buffer(&flat.buffer, flat.offset),
        _ => unreachable!("the inputs of a kernel are numbers or buffers"),
    }
}

/// Runs `plan` on inputs with the layouts that it was made for, and hands each result to `give`.
#[inline]
pub(crate) fn run_plan(
    plan: &Plan,
    inputs: &[&Tensor],
    feedback: Option<Feedback<'_>>,
    mut give: impl FnMut(Tensor),
) -> Result<()> {
    let mut computed = SmallVec::<[_; 8]>::new();
    plan.routine.run(inputs.iter().map(|input| datum(input)), &mut computed, feedback)?;
    for output in &plan.outputs {
        let source = match output.of {
            Origin::Input(index) => datum(inputs[index]),
            Origin::Number(number) => Datum::Number(number),
            Origin::Computed(index) => computed[index].borrowed(),
        };
        let typed = |number: Scalar| number.cast(output.kind).expect("a result is stored in its own type");
        let start = |offset: usize| offset.wrapping_add_signed(output.offset);
        give(match (source, output.layout.shape.is_empty()) {
            (Datum::Number(number), true) => Tensor::Scalar(typed(number)),
            (Datum::Number(number), false) => Tensor::repeating(typed(number), output.layout.clone())?,
            (Datum::Buffer(buffer, offset), true) => Tensor::Scalar(typed(buffer.get(start(offset)))),
            (Datum::Buffer(buffer, offset), false) => {
                Tensor::in_buffer(buffer, start(offset), output.layout.clone())
            }
        });
    }
    Ok(())
}
