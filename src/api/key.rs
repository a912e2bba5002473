//! Randomness as a value.

use std::ops::Range;

use super::subscript::{Chosen, Subscript};
use super::{apply, select};
use crate::cpu::mix;
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Distribution, Draw, Func, Kind, Op, Scalar};
use crate::shape::{Index, Shape};
use crate::tensor::Tensor;

/// The source of random numbers. The same key always gives the same ones, so take a new key for each use
/// with [`at`](Key::at).
///
/// ```
/// use little_tensor::Key;
///
/// let key = Key::new(7);
/// assert_eq!(key.normal([3]), key.normal([3]));
/// assert_ne!(key.at(0).normal([3]), key.at(1).normal([3]));
/// ```
#[doc(alias("PRNGKey", "seed", "rng", "Generator"))]
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    // Two `I64` scalars: tensors, so that a compiled step can take them as inputs.
    pub(crate) stream: Tensor,
    pub(crate) position: Tensor,
}

fn word(bits: i64) -> Tensor {
    Tensor::Scalar(Scalar::integer(Kind::I64, bits))
}

#[track_caller]
pub(crate) fn check_rate(op: &'static str, rate: f64) {
    if !(0.0..=1.0).contains(&rate) {
        Error::new(op, format!("a rate of {rate} is no probability"), "give a rate from 0 to 1").raise();
    }
}

impl Key {
    /// The key for a seed.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Key::new(7).uniform([3]), Key::new(7).uniform([3]));
    /// ```
    pub fn new(seed: u64) -> Key {
        Key { stream: word(seed as i64), position: word(0) }
    }

    /// The key at `position` in the endless row of independent keys that this one leads to.
    /// That is an integer or a scalar tensor.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let key = Key::new(7);
    /// let (weights, noise) = (key.at(0).normal([3]), key.at(1).normal([3]));
    /// assert_ne!(weights, noise);
    /// ```
    #[doc(alias("split", "fold_in"))]
    #[track_caller]
    pub fn at(&self, position: impl Subscript) -> Key {
        let stream = match [&self.stream, &self.position]
            .map(|t| if let Tensor::Scalar(n) = t { n.as_integer() } else { None })
        {
            [Some(stream), Some(position)] => word(mix(stream, position)),
            _ => apply(Func::Mix, [&self.stream, &self.position]).or_panic(),
        };
        match position.chosen("at").or_panic() {
            Chosen::Known(position) => Key { stream, position: word(position) },
            Chosen::Recorded(position) => Key { stream, position },
        }
    }

    pub(crate) fn draw(
        &self,
        op: &'static str,
        from: Distribution,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Tensor> {
        if !(self.stream.is_scalar() && self.position.is_scalar()) {
            let cause = format!("this is a stack of keys, of shape {}", self.position.shape());
            return Err(Error::new(op, cause, "draw from one at a time, with `tmap_tree` or `scan`"));
        }
        let draw = Op::Draw(Draw { from, dtype, shape: Shape::of(shape) }.into());
        bind(draw, &[&self.stream, &self.position]).map_err(|error| error.named(op))
    }

    /// Numbers spread evenly from 0 up to, but not including, 1, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = Key::new(1).uniform([10, 10]);
    /// assert!(t.min(..) >= 0 && t.max(..) < 1);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits).
    #[doc(alias("rand", "random"))]
    #[track_caller]
    pub fn uniform(&self, shape: impl AsRef<[usize]>) -> Tensor {
        self.draw("uniform", Distribution::Uniform, DType::F64, shape.as_ref()).or_panic()
    }

    /// Numbers from the normal distribution with mean 0 and variance 1, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let heights = 170 + 10 * Key::new(1).normal([10_000]);
    /// assert_close!(heights.std(.., 0), 10, 0.05);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits).
    #[doc(alias("randn", "random-tensor", "standard_normal"))]
    #[track_caller]
    pub fn normal(&self, shape: impl AsRef<[usize]>) -> Tensor {
        self.draw("normal", Distribution::Normal, DType::F64, shape.as_ref()).or_panic()
    }

    /// Integers spread evenly over `range`, as `I64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let dice = Key::new(1).integers(1..7, [1000]);
    /// assert!(dice.min(..) == 1 && dice.max(..) == 6);
    /// ```
    ///
    /// # Panics
    /// If the range is empty, or the shape is past the [limits](crate::limits).
    #[doc(alias = "randint")]
    #[track_caller]
    pub fn integers<I: Index>(&self, range: Range<I>, shape: impl AsRef<[usize]>) -> Tensor {
        let (low, high) = (range.start.signed(), range.end.signed());
        if low >= high {
            Error::new(
                "integers",
                format!("the range {low}..{high} is empty"),
                "make its end greater than its start",
            )
            .raise();
        }
        self.draw("integers", Distribution::Integers { low, high }, DType::I64, shape.as_ref()).or_panic()
    }

    /// The integers below `len` in a random order, as `I64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let mut order = Key::new(1).permutation(4).to_vec::<i64>();
    /// order.sort();
    /// assert_eq!(order, [0, 1, 2, 3]);
    /// ```
    ///
    /// # Panics
    /// If `len` is past the [limits](crate::limits).
    #[doc(alias("randperm", "shuffle"))]
    #[track_caller]
    pub fn permutation(&self, len: usize) -> Tensor {
        self.draw("permutation", Distribution::Permutation, DType::I64, &[len]).or_panic()
    }

    /// `t` with each number set to 0 with probability `rate`, and the others scaled up to keep the mean.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let thinned = Key::new(1).dropout(&Tensor::ones([100]), 0.5);
    /// assert!(thinned.min(..) == 0 && thinned.max(..) == 2);
    /// ```
    ///
    /// # Panics
    /// Unless `rate` is from 0 to 1.
    #[track_caller]
    pub fn dropout(&self, t: &Tensor, rate: f64) -> Tensor {
        check_rate("dropout", rate);
        let t = t.to_float().or_panic();
        if rate == 1.0 {
            return select(0, &*t, 0);
        }
        let mask = Distribution::Mask { dropped: (rate * 2f64.powi(32)) as u32 };
        // The mask is drawn where `t` lives.
        let key = Key { position: self.position.beside(&t).or_panic().into_owned(), ..self.clone() };
        select(key.draw("dropout", mask, t.dtype(), &t.shape()).or_panic(), &*t * (1.0 - rate).recip(), 0)
    }
}
