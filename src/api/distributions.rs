//! More that a key can draw: floats of either type, choices, and normal numbers within bounds.

use super::{Key, Number};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Distribution, Scalar};
use crate::tensor::Tensor;

impl Key {
    fn floats(&self, op: &'static str, from: Distribution, shape: &[usize], dtype: DType) -> Result<Tensor> {
        if !matches!(dtype, DType::F32 | DType::F64) {
            let help = "draw `F32` or `F64` and `cast` it, or draw whole numbers with `integers`";
            return Err(Error::new(op, format!("cannot draw such numbers as {dtype}"), help));
        }
        self.draw(op, from, dtype, shape)
    }

    /// [`uniform`](Key::uniform) in either float type. In `F32` they are the same numbers cut short, so none is ever 1.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let key = Key::new(1);
    /// assert_close!(key.uniform_as([3], DType::F32), key.uniform([3]));
    /// ```
    ///
    /// # Panics
    /// Unless `dtype` is `F32` or `F64`, and the shape is within the [limits](crate::limits).
    #[track_caller]
    pub fn uniform_as(&self, shape: impl AsRef<[usize]>, dtype: DType) -> Tensor {
        self.floats("uniform_as", Distribution::Uniform, shape.as_ref(), dtype).or_panic()
    }

    /// [`normal`](Key::normal) in either float type. In `F32` they are the same numbers, rounded.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let key = Key::new(1);
    /// assert_eq!(key.normal_as([3], DType::F32), key.normal([3]).cast(DType::F32));
    /// ```
    ///
    /// # Panics
    /// Unless `dtype` is `F32` or `F64`, and the shape is within the [limits](crate::limits).
    #[track_caller]
    pub fn normal_as(&self, shape: impl AsRef<[usize]>, dtype: DType) -> Tensor {
        self.floats("normal_as", Distribution::Normal, shape.as_ref(), dtype).or_panic()
    }

    /// Numbers from the part of the standard normal distribution that lies from `low` to `high`, as `F64`.
    /// Either bound may be infinite, or far out in a tail.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = Key::new(1).truncated_normal(-2, 2, [1000]);
    /// assert!(t.abs().max(..) <= 2);
    /// ```
    ///
    /// # Panics
    /// Unless `low` is below `high`, and the shape is within the [limits](crate::limits).
    #[doc(alias("trunc_normal", "truncnorm"))]
    #[track_caller]
    pub fn truncated_normal(
        &self,
        low: impl Number,
        high: impl Number,
        shape: impl AsRef<[usize]>,
    ) -> Tensor {
        self.truncated_normal_as(low, high, shape, DType::F64)
    }

    /// [`truncated_normal`](Key::truncated_normal) in either float type. In `F32` they are the same numbers, rounded.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Key::new(1).truncated_normal_as(-2, 2, [3], DType::F32).dtype(), DType::F32);
    /// ```
    ///
    /// # Panics
    /// Where `truncated_normal` would, or unless `dtype` is `F32` or `F64`.
    #[track_caller]
    pub fn truncated_normal_as(
        &self,
        low: impl Number,
        high: impl Number,
        shape: impl AsRef<[usize]>,
        dtype: DType,
    ) -> Tensor {
        let (low, high) = (low.plain().to_f64(), high.plain().to_f64());
        if low.partial_cmp(&high).is_none_or(|order| order.is_ge()) {
            let cause = format!("nothing lies between {low} and {high}");
            Error::new("truncated_normal", cause, "give the lower bound first").raise();
        }
        let [low, high] = [low, high].map(|bound| Scalar::of(DType::F64, bound));
        self.floats("truncated_normal", Distribution::TruncatedNormal { low, high }, shape.as_ref(), dtype)
            .or_panic()
    }

    /// For each probability, 1 with that chance and else 0, in its float type. It has no gradient.
    /// Below 0, and at NaN, the draw is always 0; from 1 on, always 1.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let tosses = Key::new(1).bernoulli(&Tensor::full([10_000], 0.25));
    /// assert_close!(tosses.mean(..), 0.25, 0.02);
    /// ```
    #[doc(alias = "binomial")]
    #[track_caller]
    pub fn bernoulli(&self, probabilities: &Tensor) -> Tensor {
        let probabilities = probabilities.to_float().or_panic();
        let uniform =
            self.floats("bernoulli", Distribution::Uniform, &probabilities.shape(), probabilities.dtype());
        uniform.or_panic().less(&*probabilities)
    }

    /// For each row of scores, a class drawn with the chances that [`softmax`](Tensor::softmax) gives, as `I64`.
    /// A score of -∞ rules its class out. For probabilities, take their `log`; for many draws from one row, broadcast it.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let chances = tensor![0.25, 0, 0.75];
    /// let classes = Key::new(1).categorical(&chances.log().broadcast_to([10_000, 3]));
    /// assert_close!(classes.bincount(3) / 10_000, chances, 0.02);
    /// ```
    ///
    /// # Panics
    /// If `scores` is a scalar, or its rows are empty.
    #[doc(alias("multinomial", "choice"))]
    #[track_caller]
    pub fn categorical(&self, scores: &Tensor) -> Tensor {
        let (scores, shape) = (scores.detach(), scores.shape());
        if shape.last().is_none_or(|&classes| classes == 0) {
            let cause = format!("shape {shape} has no classes to choose from");
            Error::new("categorical", cause, "give a score for each class along the last axis").raise();
        }
        let uniform =
            self.floats("categorical", Distribution::Uniform, &shape, scores.kind().float().dtype());
        // The largest score after Gumbel noise. The noise of 0 would be -∞, and tie with the classes that are ruled out.
        (scores - (-uniform.or_panic().maximum(1e-30).log()).log()).argmax(-1)
    }
}
