//! Products, norms, and whether any or all numbers hold.

use crate::api::{Number, select};
use crate::compile::replayed;
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Fold, Op};
use crate::nn::{all_units, fused, power_of_two_in};
use crate::shape::{Axes, AxisMap, AxisSet, Index, MappedAxis, resolve_axis};
use crate::tensor::Tensor;

impl Tensor {
    /// Multiplies along `axes`. The product of nothing is 1. A number's derivative is the product of the others,
    /// also where some are 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].prod(0), tensor![3, 8]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated, or an integer overflows.
    #[doc(alias = "product")]
    #[track_caller]
    pub fn prod(&self, axes: impl Axes) -> Tensor {
        let (keep, axes) = (axes.kept(), AxisSet::resolve("prod", &axes, &self.shape()).or_panic());
        let product = replayed!([axes.0, keep.into()], [self], |[x]| {
            // Part of a product may overflow, though a 0 in another part would have made it small.
            let x = if x.dtype() == DType::I64 { x * x.holds(Fold::Min, axes, true) } else { x.clone() };
            let kept = (0..x.rank()).filter(|&axis| axes.has(axis)).try_fold(x.clone(), product_along);
            kept.and_then(|kept| kept.with_shape(axes.reduce(&x.shape(), keep))).or_panic()
        });
        product.map_err(|error| error.named("prod")).or_panic()
    }

    /// The running product along `axis`, each number included. Its gradient is right where some are 0, too.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3, 4].cumprod(0), tensor![1, 2, 6, 24]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range, or an integer overflows.
    #[doc(alias = "cumulative_prod")]
    #[track_caller]
    pub fn cumprod(&self, axis: impl Index) -> Tensor {
        let axis = resolve_axis("cumprod", axis.signed(), self.rank(), &self.shape()).or_panic();
        let of_rows = |rows: &Tensor| {
            let zeros = Tensor::from(0).to_kind(rows.kind())?.stretched("cumprod", &rows.shape())?;
            bind(Op::Recurrence { start: 1 }, &[&zeros, rows])
        };
        self.as_rows_along(axis, of_rows).or_panic()
    }

    /// 1 if any number along `axes` is not 0, else 0. Of nothing it is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[0, 2], [0, 0]].any(-1), tensor![1, 0]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[track_caller]
    pub fn any(&self, axes: impl Axes) -> Tensor {
        let (keep, axes) = (axes.kept(), AxisSet::resolve("any", &axes, &self.shape()).or_panic());
        replayed!([axes.0, keep.into()], [self], |[x]| x.holds(Fold::Max, axes, keep)).or_panic()
    }

    /// 1 if no number along `axes` is 0, else 0. Of nothing it is 1.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![1, 2, 3].greater(0).all(..) == 1);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range or repeated.
    #[track_caller]
    pub fn all(&self, axes: impl Axes) -> Tensor {
        let (keep, axes) = (axes.kept(), AxisSet::resolve("all", &axes, &self.shape()).or_panic());
        replayed!([axes.0, keep.into()], [self], |[x]| x.holds(Fold::Min, axes, keep)).or_panic()
    }

    fn holds(&self, how: Fold, axes: AxisSet, keep: bool) -> Tensor {
        // The extreme of nothing is an infinity, which is on the right side of 0.
        self.not_equal(0).fold(how, axes, keep).or_panic().greater(0)
    }

    /// The `p`-norm of the numbers along `axes`, as one vector: for 1 the sum of their sizes, for 2 its length, and for
    /// `f64::INFINITY` the largest size. That of nothing is 0. A norm that its type can hold neither overflows nor
    /// underflows, and its gradient at 0 is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[3, -4], [0, 0]].norm(2, -1), tensor![5, 0]);
    /// assert_eq!(tensor![3, -4].norm(f64::INFINITY, ..), 4);
    /// ```
    ///
    /// # Panics
    /// If `p` is none of those three, or an axis is out of range or repeated.
    #[doc(alias("vector_norm", "hypot", "length"))]
    #[track_caller]
    pub fn norm(&self, p: impl Number, axes: impl Axes) -> Tensor {
        let (p, keep) = (p.plain().to_f64(), axes.kept());
        let axes = AxisSet::resolve("norm", &axes, &self.shape()).or_panic();
        if ![1.0, 2.0, f64::INFINITY].contains(&p) {
            let help =
                "give 1, 2 or `f64::INFINITY`; for another, write `t.abs().pow(p).sum(axes).pow(1.0 / p)`";
            Error::new("norm", format!("there is no norm for p = {p}"), help).raise();
        }
        fused!([axes.0, keep.into(), p.to_bits()], [self], |[x]| {
            let fold = |t: Tensor, how: Fold| t.fold(how, axes, true).or_panic();
            let kept = if p == 1.0 || x.size() == 0 {
                fold(x.abs(), Fold::Sum)
            } else if p == 2.0 {
                let [low, high] = [Fold::Min, Fold::Max].map(|how| fold(x.detach(), how));
                let (largest, units) = (high.maximum(-low), all_units(&x));
                let unit = power_of_two_in(&largest.maximum(*units.start()).minimum(*units.end()));
                let squares = fold((&x * (1.0 / &unit)).sqr(), Fold::Sum);
                // The slope of `sqrt` at 0 is infinite, and would make the gradient NaN.
                select(&squares, select(&squares, &squares, 1).sqrt(), 0) * unit
            } else {
                fold(x.abs(), Fold::Max)
            };
            kept.with_shape(axes.reduce(&x.shape(), keep)).or_panic()
        })
    }
}

/// Multiplies neighbours until the axis has length 1. Those are maps, so they have every derivative.
///
/// Each partial product is that of a run, so factors that make up for each other in turn do not overflow.
fn product_along(mut t: Tensor, axis: usize) -> Result<Tensor> {
    if t.shape()[axis] == 0 {
        return t.fold(Fold::Sum, AxisSet::from_iter([axis]), true)?.try_add(1);
    }
    let mut odd_ones = Vec::new();
    while let len @ 2.. = t.shape()[axis] {
        let part = |start: usize, len: usize| {
            let mut every_other = AxisMap::range(&t.shape(), axis, start, len);
            every_other.axes[axis] = MappedAxis::along(axis, len, 2);
            t.viewed(every_other)
        };
        if len % 2 == 1 {
            odd_ones.push(part(len - 1, 1)?);
        }
        t = part(0, len / 2)?.try_mul(part(1, len / 2)?)?;
    }
    odd_ones.iter().rev().try_fold(t, |product, odd| product.try_mul(odd))
}
