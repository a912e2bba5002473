//! Einstein's notation: diagonals, sums, and then products of pairs in a good order.

mod equation;
mod order;

use equation::{Equation, Label, Term};
use itertools::Itertools;
use order::{Labels, first_pair, kept};

use crate::engine::bind;
use crate::error::{OrPanic, Result};
use crate::ir::{Fold, Kind, Op, Product};
use crate::shape::{AxisMap, MappedAxis, checked_size};
use crate::tensor::Tensor;

/// The product of `operands`, summed over the letters that the result lacks.
///
/// The equation has a term for each operand, with a letter for each axis, and after `->` one for the result.
/// Without that, the result has the letters that occur once, in ASCII order. `...` stands for leading or other axes,
/// which broadcast. A letter that is repeated within a term takes a diagonal, and between terms a length of 1 stretches.
///
/// Operands are multiplied two at a time: for up to five, in the order that takes the fewest multiplications.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let (m, v) = (tensor![[1, 2], [3, 4]], tensor![10, 1]);
/// assert_eq!(einsum("ij,j->i", &[&m, &v]), tensor![12, 34]);
/// assert_eq!(einsum("i,ij,j", &[&v, &m, &v]), 154);
/// assert_eq!(einsum("...ii->...i", &[&m]), tensor![1, 4]);
/// ```
///
/// # Panics
/// If the equation is malformed or does not fit the shapes, or an integer overflows.
#[doc(alias("tensordot", "contract", "multi_dot"))]
#[track_caller]
pub fn einsum(equation: &str, operands: &[&Tensor]) -> Tensor {
    try_einsum(equation, operands).map_err(|error| error.named("einsum")).or_panic()
}

fn try_einsum(equation: &str, operands: &[&Tensor]) -> Result<Tensor> {
    let equation = Equation::read(equation, &operands.iter().map(|t| t.shape()).collect_vec())?;
    let Equation { inputs, output, lengths } = &equation;
    let (kind, result) = (Kind::join_all(operands.iter().map(|t| t.kind())), set_of(output));
    let mut factors = Vec::with_capacity(operands.len());
    for (tensor, labels) in operands.iter().zip(inputs) {
        factors.push(
            Factor { tensor: tensor.stored_as(kind)?.into_owned(), labels: labels.clone() }.plain(lengths)?,
        );
    }
    let sets = |factors: &[Factor]| factors.iter().map(|factor| set_of(&factor.labels)).collect_vec();
    let all = sets(&factors);
    for (k, factor) in factors.iter_mut().enumerate() {
        factor.sum_apart_from(kept(&all, [k, k], result))?;
    }
    while factors.len() > 1 {
        let all = sets(&factors);
        let ([a, b], _) = first_pair(&all, result, lengths);
        let other = factors.remove(b);
        factors[a] = factors[a].times(&other, kept(&all, [a, b], result), &equation)?;
    }
    let Factor { tensor, labels } = factors.remove(0);
    if labels == *output { Ok(tensor) } else { tensor.viewed(map_onto(output, &labels, lengths)) }
}

/// A tensor, with a label for each of its axes.
struct Factor {
    tensor: Tensor,
    labels: Term,
}

fn set_of(labels: &[Label]) -> Labels {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

/// The view with the axes `space` of a tensor that has the axes `own`. It repeats along those that it lacks.
fn map_onto(space: &[Label], own: &[Label], lengths: &[usize; 128]) -> AxisMap {
    let mapped = |label: &Label| match (own.iter().position(|own| own == label), lengths[usize::from(*label)])
    {
        (Some(axis), len) => MappedAxis::along(axis, len, 1),
        (None, len) => MappedAxis::repeat(len),
    };
    AxisMap::new(own.len(), space.iter().map(mapped))
}

impl Factor {
    /// With each label once, and without the axes that only stretch.
    fn plain(self, lengths: &[usize; 128]) -> Result<Factor> {
        let Factor { mut tensor, mut labels } = self;
        while let Some([a, b]) = (0..labels.len()).array_combinations().find(|&[a, b]| labels[a] == labels[b])
        {
            let last = labels.len() - 1;
            tensor = tensor.with_axis_moved(b, last)?.with_axis_moved(a, last)?.diagonal_of("einsum", 0)?;
            labels.remove(b);
            labels[a..].rotate_left(1);
        }
        for axis in (0..labels.len()).rev() {
            if tensor.shape()[axis] != lengths[usize::from(labels[axis])] {
                tensor = tensor.viewed(AxisMap::pick(&tensor.shape(), axis, 0))?;
                labels.remove(axis);
            }
        }
        Ok(Factor { tensor, labels })
    }

    fn sum_apart_from(&mut self, needed: Labels) -> Result<()> {
        let is_needed = |label: &Label| needed >> label & 1 == 1;
        self.tensor = self.tensor.fold(
            Fold::Sum,
            self.labels.iter().positions(|label| !is_needed(label)).collect(),
            false,
        )?;
        self.labels.retain(|label| is_needed(label));
        Ok(())
    }

    fn times(
        &self,
        other: &Factor,
        needed: Labels,
        Equation { output, lengths, .. }: &Equation,
    ) -> Result<Factor> {
        let (own, others) = (set_of(&self.labels), set_of(&other.labels));
        let mut space: Term = self
            .labels
            .iter()
            .chain(other.labels.iter().filter(|&label| own >> label & 1 == 0))
            .copied()
            .collect();
        // As in a batch of matrix products: the shared axes, then the others in the result's order, then the summed ones.
        let has = |set: Labels, label: &Label| set >> label & 1 == 1;
        space.sort_by_key(|label| {
            (!has(needed, label), !has(own & others, label), output.iter().position(|wanted| wanted == label))
        });
        let labels: Term = space[..needed.count_ones() as usize].into();
        let shape = map_onto(&labels, &labels, lengths).shape();
        checked_size("einsum", &shape)?;
        let maps = [&self.labels, &other.labels, &labels].map(|own| map_onto(&space, own, lengths));
        Ok(Factor {
            tensor: bind(Op::Product(Product { shape, maps }.into()), &[&self.tensor, &other.tensor])?,
            labels,
        })
    }
}
