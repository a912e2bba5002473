//! What a back end is asked to do, as plain data: loops over numbered buffers, called slots.
//!
//! Half floats are only stored. A sweep casts them to and from `F32`, or copies them; a product in `F32` may have them
//! as operands; and a take widens a table of them into a selection of `F32`.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{DType, Draw, Fold, Func, MatrixOp, Scalar, Sorting};
use crate::shape::{Shape, Strides};

/// The longest row that a sweep can hold whole.
pub(crate) const LONGEST_ROW: usize = 8192;
/// The most loads and writes in one sweep.
pub(crate) const MOST_ACCESSES: usize = 60;

/// Numbers that lie at most this far apart can still be read a vector at a time.
pub(crate) const SPARSEST: isize = 4;

/// Tasks to be done in order, with the buffers that they share.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    pub tasks: Vec<Task>,
    pub slots: Slots,
    /// The first so many slots are inputs, whose lengths are not known yet.
    pub inputs: usize,
    pub results: Vec<usize>,
}

/// The type and length of each numbered buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slots(Vec<(DType, usize)>);

impl Slots {
    pub fn add(&mut self, dtype: DType, len: usize) -> usize {
        self.0.push((dtype, len));
        self.0.len() - 1
    }

    pub fn dtype(&self, slot: usize) -> DType {
        self.0[slot].0
    }

    pub fn len(&self, slot: usize) -> usize {
        self.0[slot].1
    }

    pub fn bytes(&self, slot: usize) -> usize {
        self.len(slot).saturating_mul(self.dtype(slot).bytes())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// Which element of a slot each position of a loop touches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub slot: usize,
    pub dtype: DType,
    pub offset: isize,
    pub strides: Strides,
}

impl Access {
    /// How many positions of `space` it tells apart.
    pub fn met_in(&self, space: &[usize]) -> usize {
        space.iter().zip(&self.strides).filter(|(_, stride)| **stride != 0).map(|(len, _)| len).product()
    }

    /// The first and the last element touched in a space that is not empty.
    pub fn reach(&self, space: &[usize]) -> (isize, isize) {
        assert_eq!(space.len(), self.strides.len(), "an access has a stride for each axis");
        space.iter().zip(&self.strides).fold((self.offset, self.offset), |(first, last), (&len, &stride)| {
            let span = (len as isize - 1) * stride;
            (first + span.min(0), last + span.max(0))
        })
    }
}

/// One line of a sweep's scalar program. It refers only to earlier lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Load(Access),
    Number(Scalar),
    Apply(Func, SmallVec<usize, 3>),
    /// The fold of a term over the last axis. The sweep must have `whole_rows`.
    Across(Fold, usize),
}

impl Term {
    pub fn args(&self) -> &[usize] {
        match self {
            Term::Load(_) | Term::Number(_) => &[],
            Term::Apply(_, args) => args,
            Term::Across(_, arg) => std::slice::from_ref(arg),
        }
    }

    /// Roughly, in additions. Only a function has any.
    pub fn cost(&self) -> usize {
        if let Term::Apply(func, _) = self { func.cost() } else { 0 }
    }

    pub fn as_load(&self) -> Option<&Access> {
        if let Term::Load(access) = self { Some(access) } else { None }
    }

    pub fn as_load_mut(&mut self) -> Option<&mut Access> {
        if let Term::Load(access) = self { Some(access) } else { None }
    }

    /// The same term, after the lines that it refers to have moved.
    pub fn renumbered(&self, moved: &[usize]) -> Term {
        match self {
            Term::Apply(func, args) => {
                Term::Apply(func.clone(), args.iter().map(|&arg| moved[arg]).collect())
            }
            Term::Across(how, arg) => Term::Across(*how, moved[*arg]),
            leaf => leaf.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Store,
    /// Folds the axes whose stride is 0 into a slot that this write fills alone.
    Fold(Fold),
    /// Adds to what the slot holds. Positions may overlap.
    AddInto,
}

#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub term: usize,
    pub to: Access,
    pub mode: Mode,
}

/// A scalar program, run at each position of a space. It covers maps, broadcasts, reductions and copies.
#[derive(Clone, Debug)]
pub(crate) struct SweepTask {
    pub space: Shape,
    pub terms: Vec<Term>,
    pub writes: Vec<Write>,
    /// Each tile holds whole rows of the last axis.
    pub whole_rows: bool,
}

impl SweepTask {
    /// Writes the last of `terms`.
    pub fn new(space: Shape, terms: Vec<Term>, to: Access, mode: Mode) -> SweepTask {
        SweepTask { space, writes: vec![Write { term: terms.len() - 1, to, mode }], terms, whole_rows: false }
    }

    pub fn fill(slot: usize, len: usize, value: Scalar) -> SweepTask {
        let to = Access { slot, dtype: value.kind.stored(), offset: 0, strides: [1].into() };
        SweepTask::new(Shape::of(&[len]), vec![Term::Number(value)], to, Mode::Store)
    }

    /// The type of each term.
    pub fn types(&self) -> Vec<DType> {
        let mut types = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            types.push(match term {
                Term::Load(access) => access.dtype,
                Term::Number(number) => number.kind.stored(),
                Term::Apply(Func::Cast(kind), _) => kind.stored(),
                Term::Apply(..) | Term::Across(..) => types[term.args()[0]],
            });
        }
        types
    }

    /// For each term, whether it changes along the last axis.
    pub fn has_columns(&self) -> Vec<bool> {
        let mut has_columns = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            has_columns.push(match term {
                Term::Load(load) => load.strides.last() != Some(&0),
                Term::Apply(_, args) => args.iter().any(|&arg| has_columns[arg]),
                Term::Number(_) | Term::Across(..) => false,
            });
        }
        has_columns
    }

    pub fn loads(&self) -> impl Iterator<Item = &Access> {
        self.terms.iter().filter_map(Term::as_load)
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.loads().chain(self.writes.iter().map(|write| &write.to))
    }

    pub fn accesses_mut(&mut self) -> impl Iterator<Item = &mut Access> {
        let loads = self.terms.iter_mut().filter_map(Term::as_load_mut);
        loads.chain(self.writes.iter_mut().map(|write| &mut write.to))
    }

    /// Keeps only the axes in `order`.
    pub fn reorder(&mut self, order: &[usize]) {
        self.space = order.iter().map(|&axis| self.space[axis]).collect();
        for access in self.accesses_mut() {
            access.strides = order.iter().map(|&axis| access.strides[axis]).collect();
        }
    }

    /// Drops axes of length 1, and puts the others in the order in which they lie in memory.
    pub fn sort_axes(&mut self) {
        let free = self.space.len() - usize::from(self.whole_rows);
        let mut order: SmallVec<usize, 8> = (0..free).filter(|&axis| self.space[axis] != 1).collect();
        // Writes count twice: a scattered write costs more than a scattered read.
        let leaps = |axis: usize, longest: usize| {
            let accesses = self.accesses().chain(self.writes.iter().map(|write| &write.to));
            accesses.map(|access| access.strides[axis].unsigned_abs().min(longest) as u64).sum::<u64>()
        };
        order.sort_by_key(|&axis| std::cmp::Reverse(leaps(axis, usize::MAX)));
        // From one column to the next, all leaps past a cache line cost the same.
        if let Some(best) =
            (0..order.len()).rev().min_by_key(|&place| leaps(order[place], 16)).filter(|_| !self.whole_rows)
        {
            order[best..].rotate_left(1);
        }
        order.extend(free..self.space.len());
        self.reorder(&order);
    }
}

/// What a product sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Summand {
    Product,
    SquaredDifference,
}

/// A sum over pairs of floats in which each number meets many others, so that it pays to keep sums in registers.
#[derive(Clone, Debug)]
pub(crate) struct ProductTask {
    pub space: Shape,
    pub summand: Summand,
    pub operands: [Access; 2],
    /// The summed axes have stride 0.
    pub to: Access,
    /// Adds to what the slot holds, and positions may overlap. Otherwise the product fills its slot.
    pub add_into: bool,
    pub bias: Option<Access>,
    pub rectify: bool,
}

impl ProductTask {
    /// A long sum into few results is split along the sum. Nothing may follow it, as its parts are added later.
    pub fn splits_its_sum(&self) -> bool {
        !self.add_into && self.depth() >= 2048.max(self.to.met_in(&self.space) / 4)
    }

    /// How many pairs each position of the results sums.
    pub fn depth(&self) -> usize {
        self.space
            .iter()
            .zip(&self.to.strides)
            .filter(|(_, stride)| **stride == 0)
            .map(|(len, _)| len)
            .product()
    }

    /// Its space, with the summed axes cut to length 1.
    pub fn results(&self) -> Shape {
        self.space
            .iter()
            .zip(&self.to.strides)
            .map(|(&len, &stride)| if stride == 0 { 1 } else { len })
            .collect()
    }
}

/// Work along the last axis of `space`, one line at a time.
#[derive(Clone, Debug)]
pub(crate) struct RunningTask {
    pub space: Shape,
    /// The position of an extreme, or for `Sum` the running sum.
    pub how: Fold,
    pub from: Access,
    pub to: Access,
}

/// `to[i] = from[i] + factors[i] * to[i - 1]` along the last axis of `space`, from `to[-1] = start`.
#[derive(Clone, Debug)]
pub(crate) struct RecurrenceTask {
    pub space: Shape,
    pub start: u8,
    pub from: Access,
    pub factors: Access,
    pub to: Access,
}

/// Sorts `rows` rows of `len` numbers. Those lie end to end, and so do the rows of the result.
#[derive(Clone, Debug)]
pub(crate) struct SortTask {
    pub how: Sorting,
    pub rows: usize,
    pub len: usize,
    pub from: Access,
    pub to: Access,
}

/// A factorisation or a solver, for each place on the leading axes, which all its shapes share.
#[derive(Clone, Debug)]
pub(crate) struct MatrixTask {
    pub op: MatrixOp,
    /// `a` or its `Lu`, and then `b` if there is one.
    pub args: Vec<(Access, Shape)>,
    /// Its matrices are column-major, and lie end to end.
    pub to: (Access, Shape),
}

/// A move between a table and a row-major selection, of `count` numbers from each of its lines along `axis`.
#[derive(Clone, Debug)]
pub(crate) struct IndexTask {
    pub shape: Shape,
    pub axis: usize,
    pub count: usize,
    pub table: Access,
    /// They have the shape of the selection. Those that all lines share have been checked. Others may be negative,
    /// to count from the end, or out of range, which is an error.
    pub positions: Access,
    pub selection: Access,
    /// A put of whole rows of floats may add each at so many positions in turn. Its selection is that much smaller.
    pub repeats: usize,
}

impl IndexTask {
    /// The shape of the selection.
    pub fn selected(&self) -> Shape {
        let mut selected = self.shape.clone();
        selected.0[self.axis] = self.count;
        selected
    }

    pub fn slots(&self) -> [usize; 3] {
        [self.table.slot, self.positions.slot, self.selection.slot]
    }

    /// Whether all lines have the same positions, which then name whole entries.
    pub fn shares_positions(&self) -> bool {
        (0..self.shape.len())
            .all(|axis| axis == self.axis || self.shape[axis] == 1 || self.positions.strides[axis] == 0)
    }
}

/// A [`Loop`](super::Loop), whose body has one input for each of `args`, and one result for each of `results`.
///
/// States and results are row-major, but the elements of a stack may lie apart. The body sees a scanned argument, and a stack, without its first axis.
#[derive(Clone, Debug)]
pub(crate) struct LoopTask {
    pub body: Work,
    pub states: usize,
    pub scanned: usize,
    pub turns: usize,
    pub stops: bool,
    pub args: Vec<(Access, Shape)>,
    pub results: Vec<(Access, Shape)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Task {
    Sweep(SweepTask),
    Product(ProductTask),
    Running(RunningTask),
    Recurrence(RecurrenceTask),
    Sort(SortTask),
    Matrix(MatrixTask),
    Take(IndexTask),
    Put(IndexTask),
    /// Its `positions` are the numbers that are looked for, and its selection gets their places.
    Search {
        task: IndexTask,
        counts_equals: bool,
    },
    Draw {
        draw: Arc<Draw>,
        key: [Access; 2],
        to: Access,
    },
    Loop(Box<LoopTask>),
}

impl Task {
    pub fn reads(&self) -> SmallVec<&Access, 4> {
        match self {
            Task::Sweep(sweep) => sweep.loads().collect(),
            Task::Product(product) => product.operands.iter().chain(&product.bias).collect(),
            Task::Running(running) => [&running.from].into(),
            Task::Recurrence(task) => [&task.from, &task.factors].into(),
            Task::Sort(sort) => [&sort.from].into(),
            Task::Matrix(task) => task.args.iter().map(|(access, _)| access).collect(),
            Task::Take(task) | Task::Search { task, .. } => [&task.table, &task.positions].into(),
            Task::Put(put) => [&put.selection, &put.positions].into(),
            Task::Draw { key, .. } => key.iter().collect(),
            Task::Loop(looped) => looped.args.iter().map(|(access, _)| access).collect(),
        }
    }

    pub fn writes(&self) -> SmallVec<&Access, 4> {
        match self {
            Task::Sweep(sweep) => sweep.writes.iter().map(|write| &write.to).collect(),
            Task::Product(ProductTask { to, .. })
            | Task::Running(RunningTask { to, .. })
            | Task::Recurrence(RecurrenceTask { to, .. })
            | Task::Sort(SortTask { to, .. })
            | Task::Matrix(MatrixTask { to: (to, _), .. })
            | Task::Draw { to, .. } => [to].into(),
            Task::Take(task) | Task::Search { task, .. } => [&task.selection].into(),
            Task::Put(put) => [&put.table].into(),
            Task::Loop(looped) => looped.results.iter().map(|(access, _)| access).collect(),
        }
    }

    /// Whether it has no number to compute. A loop has some, even if one of its tensors is empty.
    pub fn is_idle(&self) -> bool {
        !matches!(self, Task::Loop(_)) && self.footprint().iter().any(|(_, space)| space.contains(&0))
    }

    /// Each access with the space that it is made over. The kernels touch nothing else.
    pub fn footprint(&self) -> Vec<(&Access, Shape)> {
        let space = match self {
            Task::Sweep(SweepTask { space, .. })
            | Task::Product(ProductTask { space, .. })
            | Task::Recurrence(RecurrenceTask { space, .. })
            | Task::Running(RunningTask { space, .. }) => space,
            Task::Sort(SortTask { how, rows, len, from, to }) => {
                return vec![(from, Shape::of(&[rows * len])), (to, Shape::of(&[rows * how.count]))];
            }
            Task::Matrix(MatrixTask { args, to, .. }) => {
                return args.iter().chain([to]).map(|(access, shape)| (access, shape.clone())).collect();
            }
            Task::Take(task) | Task::Put(task) | Task::Search { task, .. } => {
                return vec![
                    (&task.table, task.shape.clone()),
                    (&task.positions, task.selected()),
                    (&task.selection, Shape::of(&[task.selected().size() / task.repeats])),
                ];
            }
            Task::Loop(looped) => {
                return looped
                    .args
                    .iter()
                    .chain(&looped.results)
                    .map(|(access, shape)| (access, shape.clone()))
                    .collect();
            }
            Task::Draw { draw, key: [stream, position], to } => {
                let scalar = Shape::default;
                return vec![(stream, scalar()), (position, scalar()), (to, Shape::of(&[draw.shape.size()]))];
            }
        };
        self.reads().into_iter().chain(self.writes()).map(|access| (access, space.clone())).collect()
    }
}
