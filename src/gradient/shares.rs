//! Adding up the gradients that a value gets from the steps that read it.
//!
//! A step that read only a part hands back only that part. The parts are placed all at once at the end,
//! or descending a tensor of n elements would cost n².

use std::sync::Arc;

use itertools::Itertools;

use super::rules::of_view;
use crate::engine::bind;
use crate::error::Result;
use crate::ir::{Op, Placement, Product};
use crate::shape::{AxisMap, Shape};
use crate::tensor::{Share, Tensor};

/// Whole shares are added in runs of so many, and so are the sums of runs. One running `F32` sum would drift.
const RUN: usize = 64;

/// Parts that cover less than one in so many of a value's numbers are handed on as they are.
const SPARSE: usize = 8;

/// Thin products wait until their operands have so many times the numbers of their result.
const GATHERED: usize = 4;

#[derive(Default)]
pub(crate) struct Shares {
    /// The sum of the latest whole shares, and how many they are.
    whole: Option<Tensor>,
    count: usize,
    parts: Option<Box<Parts>>,
}

#[derive(Default)]
struct Parts {
    shape: Shape,
    /// The sum of the earlier runs of whole shares.
    earlier: Shares,
    viewed: Vec<(Arc<AxisMap>, Tensor)>,
    /// The axis, some positions, and the gradients of the entries there.
    taken: Vec<(usize, Tensor, Tensor)>,
    /// One product, and the operands of each share that it gives.
    products: Option<(Product, [Vec<Tensor>; 2])>,
}

impl Shares {
    #[inline]
    pub fn add(&mut self, share: Share) -> Result<()> {
        match share {
            Share::Whole(z) => {
                let sum = if let Some(sum) = self.whole.take() { sum.try_add(z)? } else { z };
                self.count += 1;
                if self.count.is_multiple_of(RUN) {
                    self.parts(sum.shape()).earlier.add(Share::Whole(sum))?;
                } else {
                    self.whole = Some(sum);
                }
            }
            Share::Viewed { shape, map, z } => self.parts(shape).viewed.push((map, z)),
            Share::Taken { shape, axis, positions, z } => self.parts(shape).taken.push((axis, positions, z)),
        }
        Ok(())
    }

    /// Whether a product with so many numbers in its result, and in its operands, should wait for others like it.
    /// The weights of a loop get one such share at each turn, and one deep product is quicker than many thin ones.
    #[inline]
    pub fn would_gather(&self, result: usize, operands: usize) -> bool {
        self.count > 0 && result >= 1 << 13 && operands <= result / 2
    }

    pub fn add_product(&mut self, product: Product, factors: [&Tensor; 2]) -> Result<()> {
        let (size, own) = (product.shape.size(), factors[0].size() + factors[1].size());
        let joins = |(known, lists): &(Product, [Vec<Tensor>; 2])| {
            *known == product
                && lists.iter().zip(factors).all(|(list, factor)| list[0].ty() == factor.ty())
                && lists[0].len() < RUN.min(GATHERED * size / own.max(1))
        };
        if !self.parts(product.shape.clone()).products.as_ref().is_none_or(joins) {
            self.multiply()?;
        }
        let (_, lists) =
            self.parts(product.shape.clone()).products.get_or_insert((product, Default::default()));
        lists.iter_mut().zip(factors).for_each(|(list, factor)| list.push(factor.clone()));
        Ok(())
    }

    /// Adds the products that have waited.
    fn multiply(&mut self) -> Result<()> {
        let Some((product, [left, right])) = self.parts.as_mut().and_then(|parts| parts.products.take())
        else {
            return Ok(());
        };
        let sum = match (&left[..], &right[..]) {
            ([left], [right]) => bind(Op::Product(product.into()), &[left, right]),
            _ => bind(
                product.summed(left.len()),
                &[&Tensor::try_stack(&left, 0)?, &Tensor::try_stack(&right, 0)?],
            ),
        };
        self.add(Share::Whole(sum?))
    }

    fn parts(&mut self, shape: Shape) -> &mut Parts {
        self.parts.get_or_insert_with(|| Box::new(Parts { shape, ..Parts::default() }))
    }

    /// Hands the source of a view those parts of the view's gradient that are small, as parts of its own.
    #[inline]
    pub fn pass_through(
        &mut self,
        view: &AxisMap,
        shape: impl Fn() -> Shape,
        source: &mut Shares,
    ) -> Result<()> {
        if let Some(parts) =
            self.parts.as_mut().filter(|parts| parts.is_sparse(parts.viewed.iter().map(|(_, z)| z)))
        {
            for (map, z) in parts.viewed.drain(..) {
                source.add(of_view(&view.then(&map).into(), shape(), &z)?)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn total(self) -> Result<Option<Tensor>> {
        if self.parts.is_none() { Ok(self.whole) } else { self.total_apart_from(None) }
    }

    /// The same gradient in few shares: the small parts as they are, and the sum of all else.
    pub fn gathered(self) -> Result<Vec<Share>> {
        let mut shares = Vec::new();
        let whole = self.total_apart_from(Some(&mut shares))?;
        shares.extend(whole.map(Share::Whole));
        Ok(shares)
    }

    fn total_apart_from(mut self, mut small: Option<&mut Vec<Share>>) -> Result<Option<Tensor>> {
        self.multiply()?;
        let Some(mut parts) = self.parts.take() else { return Ok(self.whole) };
        if let Some(sum) = std::mem::take(&mut parts.earlier).total()? {
            self.add(Share::Whole(sum))?;
        }
        let (viewed, mut taken) = (std::mem::take(&mut parts.viewed), std::mem::take(&mut parts.taken));
        let shape = || parts.shape.clone();
        if let Some(small) =
            small.as_mut().filter(|_| viewed.len() <= RUN && parts.is_sparse(viewed.iter().map(|(_, z)| z)))
        {
            small.extend(viewed.into_iter().map(|(map, z)| Share::Viewed { shape: shape(), map, z }));
        } else if !viewed.is_empty() {
            let (maps, zs): (Vec<_>, Vec<_>) = viewed.into_iter().unzip();
            let disjoint = are_disjoint(&maps);
            let place = Op::Place(Placement { shape: shape(), maps, disjoint }.into());
            self.add(Share::Whole(bind(place, &zs.iter().collect_vec())?))?;
        }
        taken.sort_by_key(|(axis, ..)| *axis);
        for (axis, group) in &taken.into_iter().chunk_by(|(axis, ..)| *axis) {
            let (positions, z) = match group.exactly_one() {
                Ok((_, positions, z)) => (positions, z),
                Err(group) => {
                    let in_a_row = |(_, positions, z): (usize, Tensor, Tensor)| {
                        let mut shape = shape();
                        shape.0[axis] = positions.size();
                        Ok((positions.with_shape(Shape::of(&[shape[axis]]))?, z.with_shape(shape)?))
                    };
                    let (positions, zs): (Vec<_>, Vec<_>) = group.map(in_a_row).collect::<Result<_>>()?;
                    (Tensor::try_concat(&positions, 0)?, Tensor::try_concat(&zs, axis)?)
                }
            };
            match small.as_mut().filter(|_| parts.is_sparse([&z].into_iter())) {
                Some(small) => small.push(Share::Taken { shape: shape(), axis, positions, z }),
                None => self
                    .add(Share::Whole(bind(Op::Put { axis, len: parts.shape[axis] }, &[&z, &positions])?))?,
            }
        }
        self.total()
    }
}

impl Product {
    /// The sum of `count` such products, whose operands are stacked.
    pub fn summed(&self, count: usize) -> Op {
        let [left, right, result] = &self.maps;
        let maps = [left.lifted(count), right.lifted(count), result.clone().with_repeat(0, count)];
        Op::Product(Product { shape: self.shape.clone(), maps }.into())
    }
}

/// Whether some views, such as those of a `split` or of a loop's turns, surely meet no element twice.
fn are_disjoint(maps: &[Arc<AxisMap>]) -> bool {
    const FEW: usize = 16;
    let are_in_line = |maps: &[&Arc<AxisMap>]| {
        (0..maps[0].start.len()).any(|source| {
            let spans = maps.iter().map(|map| map.span(source)).sorted_unstable();
            spans.array_windows().all(|[[_, last], [first, _]]| last < first)
        })
    };
    maps.iter().all(|map| !map.overlaps())
        && (are_in_line(&maps.iter().collect_vec())
            || maps.len() <= FEW && maps.iter().array_combinations().all(|pair: [_; 2]| are_in_line(&pair)))
}

impl Parts {
    fn is_sparse<'a>(&self, zs: impl Iterator<Item = &'a Tensor>) -> bool {
        zs.map(Tensor::size).sum::<usize>() < self.shape.size() / SPARSE
    }
}
