//! Sorting, and what is read off sorted numbers. NaN comes last in both directions, and -0 equals 0.

use crate::api::{Operand, bind_in_one_type, select};
use crate::compile::replayed;
use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Kind, Op, Sorting};
use crate::nn::fused;
use crate::shape::{Axes, AxisMap, AxisSet, Index, Shape, resolve_axis};
use crate::tensor::Tensor;

impl Tensor {
    /// The numbers along `axis` from the least to the greatest. NaN comes last, and equal numbers keep their order.
    /// The gradient of each goes to where it came from.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[3, 1, 2], [0, 9, 5]].sort(-1), tensor![[1, 2, 3], [0, 5, 9]]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range.
    #[track_caller]
    pub fn sort(&self, axis: impl Index) -> Tensor {
        self.sorted("sort", axis.signed(), false, false).or_panic()
    }

    /// [`sort`](Tensor::sort), from the greatest to the least. Here too, NaN comes last, and equal numbers keep their order.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 3, 2].sort_descending(0), tensor![3, 2, 1]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range.
    #[track_caller]
    pub fn sort_descending(&self, axis: impl Index) -> Tensor {
        self.sorted("sort_descending", axis.signed(), true, false).or_panic()
    }

    /// The positions along `axis` that the numbers of [`sort`](Tensor::sort) came from, as `I64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![30, 10, 30, 20].argsort(0), tensor![1, 3, 0, 2]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range.
    #[track_caller]
    pub fn argsort(&self, axis: impl Index) -> Tensor {
        self.sorted("argsort", axis.signed(), false, true).or_panic()
    }

    /// The positions along `axis` that the numbers of [`sort_descending`](Tensor::sort_descending) came from, as `I64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![30, 10, 30, 20].argsort_descending(0), tensor![0, 2, 3, 1]);
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range.
    #[track_caller]
    pub fn argsort_descending(&self, axis: impl Index) -> Tensor {
        self.sorted("argsort_descending", axis.signed(), true, true).or_panic()
    }

    fn sorted(&self, op: &'static str, axis: i64, descending: bool, positions: bool) -> Result<Tensor> {
        let shape = self.shape();
        let axis = resolve_axis(op, axis, shape.len(), &shape)?;
        let sort = Op::Sort(Sorting { count: shape[axis], descending, positions });
        self.as_rows_along(axis, |rows| bind(sort, &[rows])).map_err(|error| error.named(op))
    }

    /// The first `k` numbers of [`sort_descending`](Tensor::sort_descending), and their positions. The others are not sorted.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![10, 40, 20, 30].top_k(2, 0), (tensor![40, 30], tensor![1, 3]));
    /// ```
    ///
    /// # Panics
    /// If the axis is out of range, or shorter than `k`.
    #[doc(alias("topk", "argpartition", "nlargest"))]
    #[track_caller]
    pub fn top_k(&self, k: usize, axis: impl Index) -> (Tensor, Tensor) {
        let shape = self.shape();
        let axis = resolve_axis("top_k", axis.signed(), shape.len(), &shape).or_panic();
        if k > shape[axis] {
            let cause = format!("axis {axis} of shape {shape} has fewer than {k} numbers");
            Error::new("top_k", cause, format!("ask for at most {}", shape[axis])).raise();
        }
        let sort = Op::Sort(Sorting { count: k, descending: true, positions: true });
        let both = replayed!([k as u64, axis as u64], [self], |[x]| {
            let positions = x.as_rows_along(axis, |rows| bind(&sort, &[rows])).or_panic();
            (x.taken_along(axis, &positions).or_panic(), positions)
        });
        both.or_panic()
    }

    /// The middle number along `axes`, or the mean of the middle two: the [`quantile`](Tensor::quantile) at 0.5.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 9, 2], [4, 3, 8]].median(-1), tensor![2, 4]);
    /// ```
    ///
    /// # Panics
    /// If an axis is out of range, repeated or empty.
    #[track_caller]
    pub fn median(&self, axes: impl Axes) -> Tensor {
        self.quantile_of("median", 0.5, &axes)
    }

    /// The number that lies a share `q` of the way through the sorted numbers along `axes`, or NaN if there is one among
    /// them. Between two numbers it follows a straight line. Integers give `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![0, 40, 10].quantile(0.75, ..), 25);
    /// ```
    ///
    /// # Panics
    /// Unless `q` is from 0 to 1, or if an axis is out of range, repeated or empty.
    #[doc(alias = "percentile")]
    #[track_caller]
    pub fn quantile(&self, q: f64, axes: impl Axes) -> Tensor {
        self.quantile_of("quantile", q, &axes)
    }

    #[track_caller]
    fn quantile_of(&self, op: &'static str, q: f64, axes: &impl Axes) -> Tensor {
        let shape = self.shape();
        let (keep, axes) = (axes.kept(), AxisSet::resolve(op, axes, &shape).or_panic());
        let count = axes.count_in(&shape);
        if !(0.0..=1.0).contains(&q) {
            Error::new(op, format!("{q} is no share"), "give a `q` from 0 to 1; divide a percentile by 100")
                .raise();
        } else if count == 0 {
            let cause = format!("an empty axis of shape {shape} has no {op}");
            Error::new(op, cause, "check for an empty tensor first, or name another axis").raise();
        }
        fused!([axes.0, keep.into(), q.to_bits()], [self], |[x]| {
            let mut order: Vec<usize> = (0..shape.len()).collect();
            order.sort_by_key(|&axis| axes.has(axis));
            let rows = x.permute(order).with_shape(Shape::joined(&axes.reduce(&shape, keep), &[count]));
            let (sorted, place) = (rows.or_panic().sort(-1), q * (count - 1) as f64);
            let at = |place: usize| {
                sorted.viewed(AxisMap::pick(&sorted.shape(), sorted.rank() - 1, place)).or_panic()
            };
            let (below, last) = (at(place as usize), at(count - 1).detach());
            let between = match place.fract() {
                0.0 => below,
                beyond => (at(place as usize + 1) - &below) * beyond + below,
            };
            select(last.is_nan(), last, between)
        })
    }

    /// For each of `values`, how many numbers of this sorted vector come before it, as `I64`. That is where it would go
    /// in, to the left of its equals.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![10, 20, 20, 30].searchsorted(tensor![20, 25]), tensor![1, 3]);
    /// ```
    ///
    /// # Panics
    /// Unless it is a vector. That it ascends is not checked.
    #[doc(alias("bucketize", "bisect_left", "partition_point"))]
    #[track_caller]
    pub fn searchsorted(&self, values: impl Operand) -> Tensor {
        self.searched("searchsorted", &values.as_tensor(), false).or_panic()
    }

    /// [`searchsorted`](Tensor::searchsorted), to the right of a value's equals, which are counted too.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![10, 20, 20, 30].searchsorted_right(tensor![20, 25]), tensor![3, 3]);
    /// ```
    ///
    /// # Panics
    /// Unless it is a vector. That it ascends is not checked.
    #[doc(alias("digitize", "bisect_right"))]
    #[track_caller]
    pub fn searchsorted_right(&self, values: impl Operand) -> Tensor {
        self.searched("searchsorted_right", &values.as_tensor(), true).or_panic()
    }

    fn searched(&self, op: &'static str, values: &Tensor, counts_equals: bool) -> Result<Tensor> {
        let [len] = self.shape()[..] else {
            let cause = format!("searches a vector, but got shape {}", self.shape());
            return Err(Error::new(op, cause, "search each row of a matrix with `ext2`"));
        };
        if len == 0 {
            return Tensor::from(0).to_kind(Kind::I64)?.stretched(op, &values.shape());
        }
        // A plain number takes its type first, since a row of them would be doubles.
        let row = values
            .stored_as(Kind::join_all([self.kind(), values.kind()]))?
            .with_shape(Shape::of(&[values.size()]))?;
        bind_in_one_type(op, Op::Search { counts_equals }, [self, &row])?.with_shape(values.shape())
    }
}
