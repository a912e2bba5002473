//! Tensors from a shape and a rule.

use smallvec::SmallVec;

use super::{Indices, Number, apply};
use crate::cpu::{Element, with_element};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Among, DType, Func, Scalar};
use crate::shape::{Shape, checked_size};
use crate::tensor::Tensor;

fn filled_with(op: &'static str, shape: &[usize], number: Scalar) -> Result<Tensor> {
    with_element!(number.kind.dtype(), T => Tensor::filled(op, shape, |out: &mut [T]| out.fill(T::from_scalar(number))))
}

fn counted<T: Element>(op: &'static str, len: usize, at: impl Fn(usize) -> T) -> Result<Tensor> {
    Tensor::filled(op, &[len], |out: &mut [T]| {
        out.iter_mut().enumerate().for_each(|(index, out)| *out = at(index))
    })
}

fn one_hot(labels: &dyn Indices, classes: usize, dtype: DType) -> Result<Tensor> {
    let labels = labels.to_tensor()?;
    checked_size("one_hot", &Shape::joined(&labels.shape(), &[classes]))?;
    let checked = apply(Func::Position(Among::Classes(classes)), [&labels]).map_err(|_| {
        let (least, most) = (labels.min(..), labels.max(..));
        let cause = format!("the labels run from {least} to {most}, but there are {classes} classes");
        Error::new("one_hot", cause, "number the classes from 0, and give their count")
    })?;
    let all = counted("one_hot", classes, |class| class as i64)?;
    // Classes are compared as floats where these are exact, so that no wider tensor is made.
    let exact = if classes <= 1 << 24 { dtype } else { DType::I64 }.into();
    let rows = apply(Func::Equal, [&checked.to_kind(exact)?.unsqueeze(-1), &*all.to_kind(exact)?])?;
    Ok(rows.to_kind(dtype.into())?.into_owned())
}

impl Tensor {
    /// Zeros of `shape`, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::zeros([2, 1]), tensor![[0], [0]]);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    #[doc(alias = "zero-tensor")]
    #[track_caller]
    pub fn zeros(shape: impl AsRef<[usize]>) -> Tensor {
        Tensor::try_zeros(shape).or_panic()
    }

    /// [`zeros`](Tensor::zeros), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_zeros([usize::MAX, 2]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    pub fn try_zeros(shape: impl AsRef<[usize]>) -> Result<Tensor> {
        filled_with("zeros", shape.as_ref(), 0.0.plain())
    }

    /// Ones of `shape`, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::ones([3]), tensor![1, 1, 1]);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    #[track_caller]
    pub fn ones(shape: impl AsRef<[usize]>) -> Tensor {
        Tensor::try_ones(shape).or_panic()
    }

    /// [`ones`](Tensor::ones), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_ones([usize::MAX, 2]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    pub fn try_ones(shape: impl AsRef<[usize]>) -> Result<Tensor> {
        filled_with("ones", shape.as_ref(), 1.0.plain())
    }

    /// One number at every position of `shape`. [`Number`] gives its element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::full([2], 7), tensor![7, 7]);
    /// assert_eq!(Tensor::full([2], 0.5_f32).dtype(), DType::F32);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    #[doc(alias = "from_elem")]
    #[track_caller]
    pub fn full(shape: impl AsRef<[usize]>, number: impl Number) -> Tensor {
        Tensor::try_full(shape, number).or_panic()
    }

    /// [`full`](Tensor::full), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_full([usize::MAX, 2], 7).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    pub fn try_full(shape: impl AsRef<[usize]>, number: impl Number) -> Result<Tensor> {
        filled_with("full", shape.as_ref(), number.stored().to_scalar())
    }

    /// The identity matrix with `len` rows, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::eye(2), tensor![[1, 0], [0, 1]]);
    /// ```
    ///
    /// # Panics
    /// If it is past the [limits](crate::limits), or memory cannot hold it.
    #[doc(alias = "identity")]
    #[track_caller]
    pub fn eye(len: usize) -> Tensor {
        Tensor::try_eye(len).or_panic()
    }

    /// [`eye`](Tensor::eye), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_eye(1_000_000).is_err());
    /// ```
    ///
    /// # Errors
    /// If it is past the [limits](crate::limits), or memory cannot hold it.
    pub fn try_eye(len: usize) -> Result<Tensor> {
        let fill = |out: &mut [f64]| {
            out.fill(0.0);
            out.iter_mut().step_by(len + 1).for_each(|one| *one = 1.0);
        };
        Tensor::filled("eye", &[len, len], fill)
    }

    /// A tensor whose number at each position is `f` of that position. [`Number`] gives its element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::from_fn([2, 3], |at| 10 * at[0] + at[1]), tensor![[0, 1, 2], [10, 11, 12]]);
    /// ```
    ///
    /// # Panics
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    #[doc(alias("build-tensor", "fromfunction", "from_shape_fn"))]
    #[track_caller]
    pub fn from_fn<N: Number>(shape: impl AsRef<[usize]>, f: impl FnMut(&[usize]) -> N) -> Tensor {
        Tensor::try_from_fn(shape, f).or_panic()
    }

    /// [`from_fn`](Tensor::from_fn), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_from_fn([usize::MAX, 2], |at| at[0]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shape is past the [limits](crate::limits), or memory cannot hold it.
    pub fn try_from_fn<N: Number>(
        shape: impl AsRef<[usize]>,
        mut f: impl FnMut(&[usize]) -> N,
    ) -> Result<Tensor> {
        let shape = shape.as_ref();
        let fill = |out: &mut [N::Stored]| {
            let mut position: SmallVec<usize, 4> = SmallVec::from_elem(0, shape.len());
            for out in out {
                *out = f(&position).stored();
                if let Some(axis) = (0..shape.len()).rfind(|&axis| position[axis] + 1 < shape[axis]) {
                    position[axis] += 1;
                    position[axis + 1..].fill(0);
                }
            }
        };
        Tensor::filled("from_fn", shape, fill)
    }

    /// The numbers from `start` up to, but not including, `stop`, `step` apart. [`Number`] gives their type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::arange(0, 10, 3), tensor![0, 3, 6, 9]);
    /// assert_eq!(Tensor::arange(1.0, 0.0, -0.5), tensor![1, 0.5]);
    /// ```
    ///
    /// # Panics
    /// If the step is 0, an argument is not finite, or there would be too many.
    #[doc(alias = "range")]
    #[track_caller]
    pub fn arange<N: Number>(start: N, stop: N, step: N) -> Tensor {
        Tensor::try_arange(start, stop, step).or_panic()
    }

    /// [`arange`](Tensor::arange), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_arange(0, 10, 0).is_err());
    /// ```
    ///
    /// # Errors
    /// If the step is 0, an argument is not finite, or there would be too many.
    pub fn try_arange<N: Number>(start: N, stop: N, step: N) -> Result<Tensor> {
        let bounds = [start, stop, step].map(N::plain);
        let [from, to, by] = bounds.map(Scalar::to_f64);
        if by == 0.0 || !(from.is_finite() && to.is_finite() && by.is_finite()) {
            let cause = format!("cannot count from {from} to {to} in steps of {by}");
            return Err(Error::new("arange", cause, "give finite numbers, and a step that is not 0"));
        }
        match bounds.map(|number| number.as_integer().map(i128::from)) {
            [Some(from), Some(to), Some(by)] => {
                let len = (((to - from) * by.signum()).max(0) as u128).div_ceil(by.unsigned_abs());
                let at = |index| N::Stored::from_scalar(((from + index as i128 * by) as i64).plain());
                counted("arange", len.try_into().unwrap_or(usize::MAX), at)
            }
            _ => counted("arange", ((to - from) / by).ceil() as usize, |i| {
                N::Stored::from_scalar((from + i as f64 * by).plain())
            }),
        }
    }

    /// `count` evenly spaced numbers from `start` to `stop`, both included, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::linspace(0, 1, 5), tensor![0, 0.25, 0.5, 0.75, 1]);
    /// ```
    ///
    /// # Panics
    /// If there would be too many.
    #[track_caller]
    pub fn linspace(start: impl Number, stop: impl Number, count: usize) -> Tensor {
        Tensor::try_linspace(start, stop, count).or_panic()
    }

    /// [`linspace`](Tensor::linspace), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_linspace(0, 1, usize::MAX).is_err());
    /// ```
    ///
    /// # Errors
    /// If there would be too many.
    pub fn try_linspace(start: impl Number, stop: impl Number, count: usize) -> Result<Tensor> {
        let (start, stop) = (start.plain().to_f64(), stop.plain().to_f64());
        let step = (stop - start) / (count.max(2) - 1) as f64;
        counted("linspace", count, |i| if i > 0 && i + 1 == count { stop } else { start + i as f64 * step })
    }

    /// A row for each class number, with 1 at that class and 0 elsewhere, as `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::one_hot([2, 0], 3), tensor![[0, 0, 1], [1, 0, 0]]);
    /// ```
    ///
    /// # Panics
    /// If a class number is negative, not whole, or not below `classes`.
    #[track_caller]
    pub fn one_hot(labels: impl Indices, classes: usize) -> Tensor {
        Tensor::try_one_hot(labels, classes).or_panic()
    }

    /// [`one_hot`](Tensor::one_hot), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_one_hot([1, 2, 3], 3).is_err());
    /// ```
    ///
    /// # Errors
    /// If a class number is negative, not whole, or not below `classes`.
    pub fn try_one_hot(labels: impl Indices, classes: usize) -> Result<Tensor> {
        one_hot(&labels, classes, DType::F64).map_err(|error| error.named("one_hot"))
    }

    /// [`one_hot`](Tensor::one_hot) in another element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::one_hot_as([1], 2, DType::F32).to_vec::<f32>(), [0.0, 1.0]);
    /// ```
    ///
    /// # Panics
    /// If a class number is negative, not whole, or not below `classes`.
    #[track_caller]
    pub fn one_hot_as(labels: impl Indices, classes: usize, dtype: DType) -> Tensor {
        one_hot(&labels, classes, dtype).map_err(|error| error.named("one_hot")).or_panic()
    }

    /// Zeros of its shape and element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2]].zeros_like(), tensor![[0, 0]]);
    /// ```
    #[track_caller]
    pub fn zeros_like(&self) -> Tensor {
        self.full_like(0)
    }

    /// Ones of its shape and element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[5, 6]].ones_like(), tensor![[1, 1]]);
    /// ```
    #[track_caller]
    pub fn ones_like(&self) -> Tensor {
        self.full_like(1)
    }

    /// One number at every position of its shape, [`cast`](Tensor::cast) to its element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2]].full_like(7), tensor![[7, 7]]);
    /// ```
    ///
    /// # Panics
    /// Where `cast` would.
    #[track_caller]
    pub fn full_like(&self, number: impl Number) -> Tensor {
        let kind = if self.is_plain_number() { self.kind().float() } else { self.kind() };
        match Tensor::from(number).to_kind(kind).or_panic().into_owned() {
            Tensor::Scalar(number) if !self.is_scalar() => {
                filled_with("full_like", &self.shape(), number).or_panic()
            }
            scalar => scalar,
        }
    }
}
