//! Random tensors, and pairs that fit together. The size of the `Gen` bounds each length.

use quickcheck::{Arbitrary, Gen};

use super::Representation;
use super::numbers::{Numbers, awkward, exact};
use super::shrink::{plainer, smaller};
use crate::api::Key;
use crate::tensor::Tensor;

/// No shape holds more numbers than this, whatever the size of the `Gen`.
const MOST_NUMBERS: usize = 600;

fn key(g: &mut Gen) -> Key {
    // A drawn integer is often one of a few extremes, but a list of drawn bits is not.
    Key::new((0..64).fold(0, |bits, _| bits << 1 | u64::from(bool::arbitrary(g))))
}

fn below(g: &mut Gen, bound: usize) -> usize {
    key(g).integers(0..bound, []).item() as usize
}

/// `rank` lengths, of which the longest is halved until they hold few enough numbers.
fn lengths(g: &mut Gen, rank: usize, may_be_empty: bool) -> Vec<usize> {
    let mut length = |_| if may_be_empty && below(g, 16) == 0 { 0 } else { 1 + below(g, g.size().max(1)) };
    let mut lengths: Vec<usize> = (0..rank).map(&mut length).collect();
    while lengths.iter().fold(1_usize, |span, &len| span.saturating_mul(len.max(1))) > MOST_NUMBERS {
        *lengths.iter_mut().max().expect("a scalar is small enough") /= 2;
    }
    lengths
}

fn shape(g: &mut Gen, least_rank: usize, may_be_empty: bool) -> Vec<usize> {
    let rank = least_rank + below(g, 5_usize.saturating_sub(least_rank).max(2));
    lengths(g, rank, may_be_empty)
}

/// A shape that broadcasts to `shape`.
fn narrowed(g: &mut Gen, shape: &[usize]) -> Vec<usize> {
    let dropped = if bool::arbitrary(g) { 0 } else { below(g, shape.len() + 1) };
    shape[dropped..].iter().map(|&len| if below(g, 4) == 0 { 1 } else { len }).collect()
}

fn filled(g: &mut Gen, shape: &[usize], numbers: Numbers) -> Tensor {
    let numbers = numbers(&key(g), shape.iter().product());
    Representation::arbitrary(g).of(&Tensor::from_vec(shape, numbers))
}

/// Tensors whose shapes are drawn apart from their numbers.
pub trait Fillable: Arbitrary {
    fn holding(g: &mut Gen, numbers: Numbers) -> Self;
}

/// The simpler tensors that still `fit`.
fn shrunk<const N: usize, A: 'static>(
    tensors: [&Tensor; N],
    fit: fn([Tensor; N]) -> Option<A>,
) -> Box<dyn Iterator<Item = A>> {
    let tensors = tensors.map(Tensor::clone);
    Box::new(smaller(&tensors).into_iter().chain(plainer(&tensors)).filter_map(fit))
}

/// [Exact numbers](crate::check#numbers) as `F64`, in any shape up to rank 4 and any [`Representation`].
impl Arbitrary for Tensor {
    fn arbitrary(g: &mut Gen) -> Self {
        Self::holding(g, exact)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Tensor>> {
        shrunk([self], |[t]| Some(t))
    }
}

impl Fillable for Tensor {
    fn holding(g: &mut Gen, numbers: Numbers) -> Self {
        let shape = shape(g, 0, true);
        filled(g, &shape, numbers)
    }
}

/// A tensor of rank `RANK` or more, with no empty axis.
///
/// ```
/// use little_tensor::check::{AtLeast, check_law};
/// use little_tensor::{sum, sum_cols};
///
/// check_law(|AtLeast::<2>(t)| sum_cols(&t) == sum(&t.t()));
/// ```
#[derive(Clone, Debug)]
pub struct AtLeast<const RANK: usize>(pub Tensor);

impl<const RANK: usize> Arbitrary for AtLeast<RANK> {
    fn arbitrary(g: &mut Gen) -> Self {
        Self::holding(g, exact)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        shrunk([&self.0], |[t]| (t.rank() >= RANK).then_some(AtLeast(t)))
    }
}

impl<const RANK: usize> Fillable for AtLeast<RANK> {
    fn holding(g: &mut Gen, numbers: Numbers) -> Self {
        let shape = shape(g, RANK, false);
        AtLeast(filled(g, &shape, numbers))
    }
}

/// Like [`AtLeast`], with numbers between -2 and 2 that are clear of 0 and of each other.
/// Finite differences are fair there for `abs`, `rectify` and `max` too.
///
/// ```
/// use little_tensor::check::{Distinct, check_gradient, check_law};
/// use little_tensor::{abs, max};
///
/// check_law(|Distinct::<1>(t)| check_gradient(|theta| max(&abs(&theta[0])), &[t]));
/// ```
#[derive(Clone, Debug)]
pub struct Distinct<const RANK: usize>(pub Tensor);

impl<const RANK: usize> Arbitrary for Distinct<RANK> {
    fn arbitrary(g: &mut Gen) -> Self {
        let (shape, key) = (shape(g, RANK, false), key(g));
        let size: usize = shape.iter().product();
        let sizes = 0.1 + 1.9 * (key.at(0).permutation(size) + key.at(1).uniform([])) / size;
        let signs = 2 * key.at(2).integers(0..2, [size]) - 1;
        Distinct(Representation::arbitrary(g).of(&(signs * sizes).reshape(shape)))
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let smaller = smaller(std::array::from_ref(&self.0)).into_iter();
        Box::new(smaller.filter_map(|[t]| (t.rank() >= RANK).then_some(Distinct(t))))
    }
}

/// Two tensors of one shape.
///
/// ```
/// use little_tensor::check::{SameShape, check_law};
///
/// check_law(|SameShape(t, u)| (&t + &u).sum(..) == t.sum(..) + u.sum(..));
/// ```
#[derive(Clone, Debug)]
pub struct SameShape(pub Tensor, pub Tensor);

impl Arbitrary for SameShape {
    fn arbitrary(g: &mut Gen) -> Self {
        Self::holding(g, exact)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        shrunk([&self.0, &self.1], |[t, u]| (t.shape() == u.shape()).then_some(SameShape(t, u)))
    }
}

impl Fillable for SameShape {
    fn holding(g: &mut Gen, numbers: Numbers) -> Self {
        let shape = shape(g, 0, true);
        SameShape(filled(g, &shape, numbers), filled(g, &shape, numbers))
    }
}

/// Two tensors whose shapes broadcast together.
///
/// ```
/// use little_tensor::check::{Broadcastable, check_law};
/// use little_tensor::{ext2, mul};
///
/// check_law(|Broadcastable(t, u)| ext2(mul, 0, 0)(&t, &u) == &t * &u);
/// ```
#[derive(Clone, Debug)]
pub struct Broadcastable(pub Tensor, pub Tensor);

impl Arbitrary for Broadcastable {
    fn arbitrary(g: &mut Gen) -> Self {
        Self::holding(g, exact)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        shrunk([&self.0, &self.1], |[t, u]| t.try_add(&u).is_ok().then_some(Broadcastable(t, u)))
    }
}

impl Fillable for Broadcastable {
    fn holding(g: &mut Gen, numbers: Numbers) -> Self {
        let both = shape(g, 0, true);
        let (left, right) = (narrowed(g, &both), narrowed(g, &both));
        Broadcastable(filled(g, &left, numbers), filled(g, &right, numbers))
    }
}

/// Two matrices, or batches of them, that [`matmul`](Tensor::matmul) accepts.
///
/// ```
/// use little_tensor::check::{Multipliable, check_law};
///
/// check_law(|Multipliable(a, b)| a.matmul(&b).t() == b.t().matmul(&a.t()));
/// ```
#[derive(Clone, Debug)]
pub struct Multipliable(pub Tensor, pub Tensor);

impl Arbitrary for Multipliable {
    fn arbitrary(g: &mut Gen) -> Self {
        Self::holding(g, exact)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        shrunk([&self.0, &self.1], |[a, b]| {
            (a.rank().min(b.rank()) >= 2 && a.try_matmul(&b).is_ok()).then_some(Multipliable(a, b))
        })
    }
}

impl Fillable for Multipliable {
    fn holding(g: &mut Gen, numbers: Numbers) -> Self {
        let rank = 3 + below(g, 3);
        let all = lengths(g, rank, true);
        let (batch, matrices) = all.split_at(rank - 3);
        let (left, right) = (narrowed(g, batch), narrowed(g, batch));
        let (left, right) = ([&left, &matrices[..2]].concat(), [&right, &matrices[1..]].concat());
        Multipliable(filled(g, &left, numbers), filled(g, &right, numbers))
    }
}

/// A tensor, an [`AtLeast`] or a pair, with [awkward numbers](crate::check#numbers) among the exact ones.
///
/// ```
/// use little_tensor::check::{Awkward, Broadcastable, check_law};
/// use little_tensor::prelude::*;
///
/// // `==` would fail on NaN, which `assert_close!` matches.
/// check_law(|Awkward::<Tensor>(t)| assert_close!(abs(&-&t), abs(&t)));
/// check_law(|Awkward(Broadcastable(t, u))| assert_close!(&t * &u, &u * &t));
/// ```
#[derive(Clone, Debug)]
pub struct Awkward<A = Tensor>(pub A);

impl<A: Fillable> Arbitrary for Awkward<A> {
    fn arbitrary(g: &mut Gen) -> Self {
        Awkward(A::holding(g, awkward))
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.0.shrink().map(Awkward))
    }
}
