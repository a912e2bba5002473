//! Turns a graph's steps into tasks for the kernels.
//!
//! Maps and views stay lazy, so they run inside whatever reads them. A value is stored when it is a result,
//! when a kernel needs it in memory, or when leaving it lazy would compute it more than once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lazy::{Lazy, cost_of, through};
use super::sums::{as_product, written_out};
use super::{InputLayout, Limits};
use crate::ir::task::{Access, Mode, ProductTask, RunningTask, SweepTask, Task, Term, Work};
use crate::ir::{DType, Fold, Func, Graph, Op, Placement, Product, Scalar, Source, Type};
use crate::shape::{AxisMap, AxisSet, MappedAxis, Shape, Strides, column_major, dense_strides, row_major};

/// The most terms in an argument that stays lazy. Three such must fit one sweep.
const MOST_TERMS: usize = 64;

type Args = SmallVec<Lazy, 3>;

pub(super) struct Lowering {
    pub work: Work,
    pub limits: Limits,
}

/// The tasks for a graph, and its results as stored values. If it `packs`, those that it computes are row-major.
pub(super) fn lower(
    graph: &Graph,
    inputs: &[InputLayout],
    limits: Limits,
    packs: bool,
) -> (Lowering, Vec<Lazy>) {
    let mut lowering = Lowering { work: Work { inputs: inputs.len(), ..Work::default() }, limits };
    inputs.iter().for_each(|(dtype, _)| _ = lowering.work.slots.add(*dtype, 0));
    let (readers, mut values) = (graph.readers(), Vec::<Option<Lazy>>::with_capacity(graph.nodes.len()));
    let mut is_result = vec![false; graph.nodes.len()];
    graph.results.iter().for_each(|&result| is_result[result] = true);
    let (is_matched, mut parts) = (matched_with_extremes(graph), FxHashMap::<usize, Vec<Lazy>>::default());
    let is_transposed = transposed_matrices(graph);
    for (index, (node, &readers)) in graph.nodes.iter().zip(&readers).enumerate() {
        let (shape, dtype) = (node.ty.shape.clone(), node.ty.kind.stored());
        let args = node
            .source
            .args()
            .iter()
            .map(|&arg| values[arg].clone().expect("a live step has live arguments"));
        let value = match &node.source {
            _ if readers == 0 => None,
            Source::Input(slot) => {
                let strides =
                    inputs[*slot].1.as_ref().map_or_else(Strides::new, |layout| layout.strides.clone());
                Some(Lazy::load(shape, Access { slot: *slot, dtype, offset: 0, strides }))
            }
            Source::Number(number) => Some(Lazy::number(shape, *number)),
            Source::Step(..) if shape.size() == 0 => Some(lowering.empty(shape, dtype)),
            Source::Step(op, _) => {
                let value = match op {
                    Op::Product(product) if readers == 1 && is_transposed[index] => {
                        lowering.product(product, args.map(Lazy::widened).collect(), dtype, column_major)
                    }
                    _ => lowering.step(op, args.collect(), &node.ty),
                };
                let may_recompute =
                    || is_worth_recomputing(&value) && (!is_matched[index] || value.is_exact());
                Some(match is_result[index] {
                    true if packs && value.terms.len() > 1 => Lazy::load(shape, lowering.row_major(value)),
                    false if readers == 1 || may_recompute() => value,
                    _ => lowering.stored(value),
                })
            }
            Source::Loop(looped, _) => {
                parts.insert(index, lowering.looped(&looped.0, args.collect()));
                None
            }
            Source::Part { of, index } => Some(parts[of][*index].clone()),
        };
        values.push(value);
    }
    (
        lowering,
        graph.results.iter().map(|&result| values[result].clone().expect("results are live")).collect(),
    )
}

/// For each node, whether it is both folded to an extreme and tested for equality, as by the gradient of `max`.
/// If the two saw different last bits, the extreme would not be found again.
fn matched_with_extremes(graph: &Graph) -> Vec<bool> {
    let (mut is_folded, mut is_tested) = (vec![false; graph.nodes.len()], vec![false; graph.nodes.len()]);
    for node in &graph.nodes {
        match &node.source {
            Source::Step(Op::Reduce { how: Fold::Max | Fold::Min, .. }, args) => is_folded[args[0]] = true,
            Source::Step(Op::Map(Func::Equal), args) => args.iter().for_each(|&arg| is_tested[arg] = true),
            _ => {}
        }
    }
    is_folded.into_iter().zip(is_tested).map(|(folded, tested)| folded && tested).collect()
}

/// For each node, whether it is read as a transposed matrix, as the gradient of `x.matmul(&w.t())` is by that of `w`.
fn transposed_matrices(graph: &Graph) -> Vec<bool> {
    let mut is_transposed = vec![false; graph.nodes.len()];
    for node in &graph.nodes {
        if let Source::Step(Op::View(map), args) = &node.source
            && let shape @ [_, _] = &graph.nodes[args[0]].ty.shape[..]
        {
            is_transposed[args[0]] |= **map == AxisMap::permutation(shape, [1, 0]);
        }
    }
    is_transposed
}

fn is_comparison(value: &Lazy) -> bool {
    matches!(value.root(), Term::Apply(func, _) if func.is_comparison())
        && value.terms.len() <= 5
        && cost_of(&value.terms) <= 2
}

/// A value much larger than what it is made from, a mere comparison, or one step from a large tensor, is cheaper to
/// compute again than to store.
fn is_worth_recomputing(value: &Lazy) -> bool {
    let cost = cost_of(&value.terms);
    // Reading its one large source costs no more than reading a copy, and little is left to do.
    let size = value.shape.size();
    let is_light = || value.loads().filter(|load| load.met_in(&value.shape) > size / 4).count() == 1;
    is_comparison(value)
        || value.as_halves().is_some()
        || value.expands_to(1 << 14)
        || (size >= 1 << 17 && cost == 1 && is_light())
}

impl Lowering {
    fn step(&mut self, op: &Op, mut args: Args, ty: &Type) -> Lazy {
        let (shape, dtype) = (&ty.shape, ty.kind.stored());
        if !dtype.is_half() {
            args = args.into_iter().map(Lazy::widened).collect();
        }
        match op {
            Op::Map(Func::Cast(_)) if dtype.is_half() || args[0].dtype == dtype => {
                let value = self.unless_long(args.remove(0), 1);
                value.cast(dtype.widened()).cast(dtype)
            }
            Op::Map(func) => self.map(func, args, shape, dtype),
            Op::Reduce { how, axes, keep } => self.reduce(*how, *axes, *keep, args.remove(0)),
            Op::Arg { how, axis } => self.running(*how, *axis, args.remove(0), ty),
            Op::Cumsum { axis } => self.running(Fold::Sum, *axis, args.remove(0), ty),
            Op::Recurrence { start } => self.recurrence(*start, args.remove(0), args.remove(0)),
            Op::Sort(how) => self.sort(*how, args.remove(0), ty),
            Op::Matrix(op) => self.matrix(*op, args.into_iter().collect(), ty),
            Op::View(map) => self.view(args.remove(0), map),
            Op::Reshape(_) => args[0].reshaped(shape).unwrap_or_else(|| {
                let packed = self.row_major(args.remove(0));
                Lazy::load(shape.clone(), Access { strides: row_major(shape), ..packed })
            }),
            Op::Place(placement) => self.place(placement, args, dtype),
            Op::Product(product) => self.product(product, args, dtype, row_major),
            Op::Take { axis } => {
                let positions = self.for_each_line(args.remove(1), &args[0].shape, *axis);
                self.take(args.remove(0), *axis, positions, shape)
            }
            Op::Put { axis, .. } => {
                let positions = self.for_each_line(args.remove(1), shape, *axis);
                self.put(args.remove(0), *axis, positions, shape)
            }
            Op::TakeAlong { axis } => self.take(args.remove(0), *axis, args.remove(0), shape),
            Op::PutAlong { axis, .. } => self.put(args.remove(0), *axis, args.remove(0), shape),
            Op::Search { counts_equals } => self.search(args.remove(0), args.remove(0), *counts_equals),
            Op::Draw(draw) => {
                let key = [self.access(args.remove(0)), self.access(args.remove(0))];
                let to = self.fresh(dtype, shape, row_major(shape));
                self.work.tasks.push(Task::Draw { draw: draw.clone(), key, to: flat(&to) });
                Lazy::load(shape.clone(), to)
            }
            Op::Detach | Op::Custom(_) => args.remove(0),
        }
    }

    pub fn fresh(&mut self, dtype: DType, shape: &Shape, strides: Strides) -> Access {
        Access { slot: self.work.slots.add(dtype, shape.size()), dtype, offset: 0, strides }
    }

    /// A tensor with no elements, which nothing will read.
    pub fn empty(&mut self, shape: Shape, dtype: DType) -> Lazy {
        let access = self.fresh(dtype, &shape, SmallVec::from_elem(0, shape.len()));
        Lazy::load(shape, access)
    }

    pub fn zeros(&mut self, dtype: DType, shape: &Shape, strides: Strides) -> Access {
        let access = self.fresh(dtype, shape, strides);
        self.work.tasks.push(Task::Sweep(SweepTask::fill(access.slot, shape.size(), Scalar::of(dtype, 0.0))));
        access
    }

    pub fn sweep(&mut self, space: Shape, value: Lazy, to: Access, mode: Mode) {
        self.work.tasks.push(Task::Sweep(SweepTask::new(space, value.terms, to, mode)));
    }

    /// The value in memory, with no room spent on axes that only repeat.
    pub fn access(&mut self, value: Lazy) -> Access {
        if let [Term::Load(access)] = &value.terms[..] {
            return access.clone();
        }
        let compact = value.compact_shape();
        let to = self.fresh(value.dtype, &compact, dense_strides(&compact, value.memory_order()));
        self.sweep(compact, value, to.clone(), Mode::Store);
        to
    }

    /// `access`, for a kernel that widens half floats as it reads them.
    pub fn operand(&mut self, value: Lazy) -> Access {
        value.as_halves().cloned().unwrap_or_else(|| self.access(value))
    }

    /// One of so many `arguments`, which must all fit one sweep beside its write.
    fn unless_long(&mut self, value: Lazy, arguments: usize) -> Lazy {
        let is_long = value.terms.len() > MOST_TERMS
            || cost_of(&value.terms) > self.limits.cost / 2
            || value.loads().count() > (self.limits.accesses - 1) / arguments;
        if is_long { self.stored(value) } else { value }
    }

    /// The value as one term: a load, or a number.
    fn stored(&mut self, value: Lazy) -> Lazy {
        if value.terms.len() == 1 { value } else { Lazy::load(value.shape.clone(), self.access(value)) }
    }

    pub fn row_major(&mut self, value: Lazy) -> Access {
        let strides = row_major(&value.shape);
        match &value.terms[..] {
            [Term::Load(access)] if access.strides == strides => access.clone(),
            _ => {
                let to = self.fresh(value.dtype, &value.shape, strides);
                self.sweep(value.shape.clone(), value, to.clone(), Mode::Store);
                to
            }
        }
    }

    fn view(&mut self, value: Lazy, map: &AxisMap) -> Lazy {
        if map.overlaps() && value.as_halves().is_none() { self.stored(value) } else { value }.viewed(map)
    }

    fn map(&mut self, func: &Func, args: Args, shape: &Shape, dtype: DType) -> Lazy {
        let args: Args = args.into_iter().map(|arg| arg.stretched(shape)).collect();
        // The gradient of a sum starts as ones.
        let is_one = |arg: &Lazy| matches!(arg.root(), Term::Number(number) if number.to_f64() == 1.0);
        if let (Func::Mul, Some(one)) = (func, args.iter().position(is_one)) {
            return args[1 - one].clone();
        }
        // A product is quicker than a quotient, and by a power of two it has the same bits.
        if let (Func::Div, Some(Term::Number(divisor))) = (func, args.get(1).map(Lazy::root))
            && let (0.5, -64..=64) = libm::frexp(divisor.to_f64())
        {
            let inverse = Lazy::number(Shape::default(), Scalar::of(dtype, divisor.to_f64().recip()));
            return self.map(&Func::Mul, [args[0].clone(), inverse].into(), shape, dtype);
        }
        let varies: AxisSet =
            (0..shape.len()).filter(|&axis| args.iter().any(|arg| arg.varies_along(axis))).collect();
        let count = args.len();
        let ready = |arg: Lazy| {
            // A repeated argument is computed once, unless storing it would take far more room than its sources.
            let roomy = if is_comparison(&arg) { 1 << 16 } else { 1 << 24 };
            let is_repeated = arg.compact_shape().size() < varies.count_in(shape) && !arg.expands_to(roomy);
            if is_repeated && arg.as_halves().is_none() {
                self.stored(arg)
            } else {
                self.unless_long(arg, count)
            }
        };
        Lazy::apply(func.clone(), dtype, &args.into_iter().map(ready).collect::<Args>())
    }

    fn reduce(&mut self, how: Fold, axes: AxisSet, keep: bool, value: Lazy) -> Lazy {
        let shape = axes.reduce(&value.shape, keep);
        if value.shape.size() == 0 {
            return Lazy::number(shape, how.identity(value.dtype));
        }
        let (compact, dtype) = (value.compact_shape(), value.dtype);
        if compact != value.shape {
            // What only repeats is folded once.
            let times = axes.count_in(&value.shape) / axes.count_in(&compact);
            let once = self.reduce(how, axes, keep, Lazy { shape: compact, ..value }).stretched(&shape);
            let times = Lazy::number(
                Shape::default(),
                Scalar::of(dtype, if how == Fold::Sum { times as f64 } else { 1.0 }),
            );
            return self.map(&Func::Mul, [times, once].into(), &shape, dtype);
        }
        if let Some(parts) = written_out(&value, axes, keep) {
            let both = |a, b| self.map(&how.func(), [a, b].into(), &shape, dtype);
            return parts.into_iter().reduce(both).expect("there is something to fold");
        }
        let kept = axes.reduce(&value.shape, true);
        let to = self.fresh(dtype, &kept, dense_strides(&kept, value.memory_order()));
        let strides =
            (0..kept.len()).filter(|&axis| keep || !axes.has(axis)).map(|axis| to.strides[axis]).collect();
        let result = Lazy::load(shape, Access { strides, ..to });
        self.fold(value, to, Mode::Fold(how));
        result
    }

    /// Folds `value` into `to`: as a matrix product, if it is a sum of pairs that each meet many others.
    fn fold(&mut self, value: Lazy, to: Access, mode: Mode) {
        let is_sum = matches!(mode, Mode::AddInto | Mode::Fold(Fold::Sum)) && value.dtype != DType::I64;
        if is_sum && let Some((summand, pair)) = as_product(&value, |axis| to.strides[axis] != 0) {
            let (operands, add_into) = (pair.map(|operand| self.operand(operand)), mode == Mode::AddInto);
            let task = ProductTask {
                space: value.shape,
                summand,
                operands,
                to,
                add_into,
                bias: None,
                rectify: false,
            };
            return self.work.tasks.push(Task::Product(task));
        }
        self.sweep(value.shape.clone(), value, to, mode);
    }

    fn product(
        &mut self,
        Product { shape, maps }: &Product,
        args: Args,
        dtype: DType,
        lay_out: fn(&[usize]) -> Strides,
    ) -> Lazy {
        let space = maps[2].shape();
        if space.contains(&0) {
            return Lazy::number(shape.clone(), Scalar::of(dtype, 0.0));
        }
        let factors = args.into_iter().zip(maps).map(|(arg, map)| self.view(arg, map)).collect();
        let (mut value, fills) = (self.map(&Func::Mul, factors, &space, dtype), maps[2].tiles(shape));
        // Results that would only repeat are computed once.
        let (mut distinct, mut map) = (shape.clone(), maps[2].clone());
        for (axis, mapped) in map.axes.iter_mut().enumerate().filter(|_| fills) {
            if let Some(source) = mapped.source.map(usize::from)
                && *mapped == MappedAxis::along(source, shape[source], 1)
                && !value.varies_along(axis)
            {
                (distinct.0[source], value.shape.0[axis], mapped.len) = (1, 1, 1);
            }
        }
        let (result, mode) = match fills {
            true => (self.fresh(dtype, &distinct, lay_out(&distinct)), Mode::Fold(Fold::Sum)),
            false => (self.zeros(dtype, shape, row_major(shape)), Mode::AddInto),
        };
        self.fold(value, through(&result, &map), mode);
        Lazy::load(distinct, result).stretched(shape)
    }

    fn place(&mut self, Placement { shape, maps, disjoint }: &Placement, parts: Args, dtype: DType) -> Lazy {
        let largest = parts.iter().zip(maps).max_by_key(|(part, _)| part.shape.size());
        let strides =
            largest.and_then(|(part, map)| order_like(part, map, shape)).unwrap_or_else(|| row_major(shape));
        let fills = *disjoint && parts.iter().map(|part| part.shape.size()).sum::<usize>() == shape.size();
        let border = if let ([only], true) = (&maps[..], disjoint) { thin_border(only, shape) } else { None };
        let result = if fills || border.is_some() {
            self.fresh(dtype, shape, strides)
        } else {
            self.zeros(dtype, shape, strides)
        };
        for map in border.iter().flatten() {
            let zeros = Lazy::number(map.shape(), Scalar::of(dtype, 0.0));
            self.sweep(map.shape(), zeros, through(&result, map), Mode::Store);
        }
        for (part, map) in parts.into_iter().zip(maps).filter(|(part, _)| part.shape.size() > 0) {
            let mode = if *disjoint { Mode::Store } else { Mode::AddInto };
            self.sweep(part.shape.clone(), part, through(&result, map), mode);
        }
        Lazy::load(shape.clone(), result)
    }

    fn running(&mut self, how: Fold, axis: usize, value: Lazy, ty: &Type) -> Lazy {
        let last =
            AxisMap::permutation(&value.shape, (0..value.shape.len()).filter(|&a| a != axis).chain([axis]));
        let result = self.fresh(ty.kind.stored(), &ty.shape, row_major(&ty.shape));
        let mut to = result.clone();
        if how != Fold::Sum {
            to.strides.insert(axis, 0);
        }
        let from = through(&self.access(value), &last);
        self.work.tasks.push(Task::Running(RunningTask {
            space: last.shape(),
            how,
            from,
            to: through(&to, &last),
        }));
        Lazy::load(ty.shape.clone(), result)
    }
}

/// What lies around a box that nearly fills a large tensor, as an image does once it is padded.
fn thin_border(inside: &AxisMap, shape: &Shape) -> Option<Vec<AxisMap>> {
    let (size, rest) = (shape.size(), shape.size() - inside.shape().size());
    let border = (size >= 1 << 16 && rest <= size / 4).then(|| inside.surroundings(shape))??;
    (border.iter().map(|map| map.shape().size()).sum::<usize>() == rest).then_some(border)
}

/// The strides that lay a result out like a part that is placed in it.
fn order_like(part: &Lazy, map: &AxisMap, shape: &Shape) -> Option<Strides> {
    let lead = part.leading_load()?;
    let finest = |axis: usize| {
        let sources =
            map.axes.iter().zip(&lead.strides).filter(|(mapped, _)| mapped.source == Some(axis as u8));
        sources
            .map(|(_, stride)| stride.unsigned_abs())
            .filter(|&stride| stride != 0)
            .min()
            .or((shape[axis] == 1).then_some(0))
    };
    let strides: SmallVec<usize, 6> = (0..shape.len()).map(finest).collect::<Option<_>>()?;
    let mut order: SmallVec<usize, 6> = (0..shape.len()).collect();
    order.sort_by_key(|&axis| std::cmp::Reverse(strides[axis]));
    Some(dense_strides(shape, order.into_iter()))
}

/// A row-major access as one run.
pub(super) fn flat(access: &Access) -> Access {
    Access { strides: [1].into(), ..*access }
}
