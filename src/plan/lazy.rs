//! A tensor that has not been computed yet: a scalar program over loads from stored ones.

use smallvec::SmallVec;

use crate::ir::task::{Access, Term};
use crate::ir::{DType, Func, Scalar};
use crate::shape::{AxisMap, Shape, reshaped_strides};

#[derive(Clone)]
pub(super) struct Lazy {
    pub shape: Shape,
    pub dtype: DType,
    /// The last is the value. Each load has a stride for each axis of `shape`.
    pub terms: Vec<Term>,
}

/// Adds `term` unless it is there already, and gives its place.
pub(super) fn intern(terms: &mut Vec<Term>, term: Term) -> usize {
    terms.iter().position(|known| *known == term).unwrap_or_else(|| {
        terms.push(term);
        terms.len() - 1
    })
}

/// Roughly, in additions.
pub(super) fn cost_of(terms: &[Term]) -> usize {
    terms.iter().map(Term::cost).sum()
}

/// The elements of `access` that a view shows.
pub(super) fn through(access: &Access, map: &AxisMap) -> Access {
    let (offset, mut strides) = map.apply(&access.strides);
    strides.iter_mut().zip(&map.axes).filter(|(_, axis)| axis.len == 1).for_each(|(stride, _)| *stride = 0);
    Access { offset: access.offset + offset, strides, ..*access }
}

impl Lazy {
    pub fn load(shape: Shape, access: Access) -> Lazy {
        Lazy { shape, dtype: access.dtype, terms: vec![Term::Load(access)] }
    }

    pub fn number(shape: Shape, number: Scalar) -> Lazy {
        Lazy { shape, dtype: number.kind.stored(), terms: vec![Term::Number(number)] }
    }

    /// `func` of arguments that all have one shape.
    pub fn apply(func: Func, dtype: DType, args: &[Lazy]) -> Lazy {
        let (mut terms, mut roots) = (Vec::new(), SmallVec::new());
        for arg in args {
            let mut moved = Vec::with_capacity(arg.terms.len());
            for term in &arg.terms {
                moved.push(intern(&mut terms, term.renumbered(&moved)));
            }
            roots.push(moved[moved.len() - 1]);
        }
        terms.push(Term::Apply(func, roots));
        Lazy { shape: args[0].shape.clone(), dtype, terms }
    }

    /// The same numbers, as `F32` if they are half floats.
    pub fn widened(self) -> Lazy {
        if self.dtype.is_half() { self.cast(DType::F32) } else { self }
    }

    pub fn cast(self, dtype: DType) -> Lazy {
        if self.dtype == dtype { self } else { Lazy::apply(Func::Cast(dtype.into()), dtype, &[self]) }
    }

    /// The stored half floats, if it does no more than widen them.
    pub fn as_halves(&self) -> Option<&Access> {
        match &self.terms[..] {
            [Term::Load(halves), Term::Apply(Func::Cast(_), _)] if halves.dtype.is_half() => Some(halves),
            _ => None,
        }
    }

    pub fn root(&self) -> &Term {
        &self.terms[self.terms.len() - 1]
    }

    /// The value of one of its terms, which must have the same element type.
    pub fn part(&self, root: usize) -> Lazy {
        let mut needed = vec![false; root + 1];
        needed[root] = true;
        for index in (0..=root).rev() {
            if needed[index] {
                self.terms[index].args().iter().for_each(|&arg| needed[arg] = true);
            }
        }
        let (mut terms, mut moved) = (Vec::new(), vec![0; root + 1]);
        for index in (0..=root).filter(|&index| needed[index]) {
            moved[index] = terms.len();
            terms.push(self.terms[index].renumbered(&moved));
        }
        Lazy { shape: self.shape.clone(), dtype: self.dtype, terms }
    }

    pub fn loads(&self) -> impl Iterator<Item = &Access> {
        self.terms.iter().filter_map(Term::as_load)
    }

    pub fn is_exact(&self) -> bool {
        self.terms.iter().all(|term| if let Term::Apply(func, _) = term { func.is_exact() } else { true })
    }

    pub fn varies_along(&self, axis: usize) -> bool {
        self.shape[axis] > 1 && self.loads().any(|load| load.strides[axis] != 0)
    }

    /// Its shape with the axes that only repeat cut to length 1.
    pub fn compact_shape(&self) -> Shape {
        (0..self.shape.len()).map(|axis| if self.varies_along(axis) { self.shape[axis] } else { 1 }).collect()
    }

    /// Whether it has at least `size` numbers, and several times as many as anything that it is made from.
    pub fn expands_to(&self, size: usize) -> bool {
        let largest_load = self.loads().map(|load| load.met_in(&self.shape)).max().unwrap_or(1);
        self.compact_shape().size() >= size.max(largest_load.saturating_mul(4))
    }

    /// Of the loads that move along every axis that the value does, the first with the most usual strides.
    /// A result follows its order in memory.
    pub fn leading_load(&self) -> Option<&Access> {
        let size = self.compact_shape().size();
        let whole = self.loads().filter(|load| load.met_in(&self.shape) == size);
        // Between equals, a batch of images keeps the layout that a convolution gave it.
        let is_plain_image = |load: &Access| self.shape.len() >= 4 && load.strides[1] != 1;
        // A load that meets its numbers many times, as a triangle's marks do, is in the cache in any order.
        let overlaps = |load: &Access| {
            let (first, last) = load.reach(&self.shape);
            last.abs_diff(first) < size / 16
        };
        whole.min_by_key(|load| {
            (
                overlaps(load),
                self.loads().filter(|other| other.strides != load.strides).count(),
                is_plain_image(load),
            )
        })
    }

    /// Its axes, in the order in which they lie in memory.
    pub fn memory_order(&self) -> impl DoubleEndedIterator<Item = usize> {
        let mut order: SmallVec<usize, 6> = (0..self.shape.len()).collect();
        if let Some(load) = self.leading_load() {
            order.sort_by_key(|&axis| std::cmp::Reverse(load.strides[axis].unsigned_abs()));
        }
        order.into_iter()
    }

    pub fn viewed(mut self, map: &AxisMap) -> Lazy {
        self.shape = map.shape();
        self.terms.iter_mut().filter_map(Term::as_load_mut).for_each(|load| *load = through(load, map));
        self
    }

    pub fn stretched(self, shape: &Shape) -> Lazy {
        if self.shape == *shape {
            return self;
        }
        let map = AxisMap::broadcast(&self.shape, shape);
        self.viewed(&map)
    }

    /// The same elements in another shape, if every load can show them so.
    pub fn reshaped(&self, shape: &Shape) -> Option<Lazy> {
        let mut terms = self.terms.clone();
        for load in terms.iter_mut().filter_map(Term::as_load_mut) {
            load.strides = reshaped_strides(&self.shape, &load.strides, shape)?;
        }
        Some(Lazy { shape: shape.clone(), dtype: self.dtype, terms })
    }
}
