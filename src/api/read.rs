//! Taking numbers out of a tensor, where no gradient is lost by it.

use std::borrow::Cow;

use crate::cpu::{Element, out_of_memory, with_element};
use crate::engine::{bind, escaped};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Op, Scalar};
use crate::shape::AxisMap;
use crate::tensor::{Tensor, Trace};

/// An empty vector that can take `len` items. Where memory cannot, `Vec::with_capacity` would abort.
pub(crate) fn room_for<T>(op: &'static str, len: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(len).map_err(|_| out_of_memory(len.saturating_mul(size_of::<T>())).named(op))?;
    Ok(list)
}

impl Tensor {
    /// The one number that it holds.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].sum(..).item(), 3.0);
    /// ```
    ///
    /// # Panics
    /// If it holds more or fewer, or is traced by `gradient_of` or `compile`.
    #[inline]
    #[track_caller]
    pub fn item(&self) -> f64 {
        if let Tensor::Scalar(number) = self { number.to_f64() } else { self.try_item().or_panic() }
    }

    fn try_item(&self) -> Result<f64> {
        if self.size() != 1 {
            let cause = format!("needs exactly one number, but got shape {}", self.shape());
            return Err(Error::new(
                "item",
                cause,
                "pick one with `tref`, reduce with `sum(..)`, or take all with `to_vec`",
            ));
        }
        self.with_values("item", |values: &[f64]| values[0])
    }

    /// Its numbers in row-major order, [`cast`](Tensor::cast) to `T`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].t().to_vec::<f64>(), [1.0, 3.0, 2.0, 4.0]);
    /// ```
    ///
    /// # Panics
    /// If it is traced by `gradient_of` or `compile`, or `cast` would.
    #[doc(alias("tolist", "ravel"))]
    #[track_caller]
    pub fn to_vec<T: Element>(&self) -> Vec<T> {
        let copy = |values: &[T]| {
            let mut copy = room_for("to_vec", values.len())?;
            copy.extend_from_slice(values);
            Ok(copy)
        };
        self.with_values("to_vec", copy).flatten().or_panic()
    }

    /// Applies a function of plain numbers to each of its numbers. `F32` and half floats give `F32`; anything else gives `F64`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1.7, -0.2].map(f64::floor), tensor![1, -1]);
    /// ```
    ///
    /// # Panics
    /// If it is traced by `gradient_of` or `compile`, where [`prim1`](crate::prim1) does this job.
    #[doc(alias("mapv", "vectorize", "apply_"))]
    #[track_caller]
    pub fn map(&self, f: impl FnMut(f64) -> f64) -> Tensor {
        fn mapped<T: Element>(t: &Tensor, mut f: impl FnMut(f64) -> f64) -> Result<Tensor> {
            let mut apply = |x: &T| T::from_scalar(Scalar::of(DType::F64, f(x.to_scalar().to_f64())));
            let fill = |values: &[T]| {
                Tensor::filled("map", &t.shape(), |out: &mut [T]| {
                    out.iter_mut().zip(values).for_each(|(out, x)| *out = apply(x))
                })
            };
            t.with_values("map", fill).flatten()
        }
        if self.dtype().widened() == DType::F32 { mapped::<f32>(self, f) } else { mapped::<f64>(self, f) }
            .or_panic()
    }

    /// The same value, cut off from every gradient.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(gradient_of(|theta| &theta[0] * theta[0].detach(), &[tensor![3]]), [tensor![3]]);
    /// ```
    #[doc(alias("stop_gradient", "no_grad"))]
    #[track_caller]
    pub fn detach(&self) -> Tensor {
        if self.as_trace().is_some() { bind(Op::Detach, &[self]).or_panic() } else { self.clone() }
    }

    /// The same tensor, with its numbers side by side in row-major order. It copies only if they are not.
    ///
    /// A view that is read many times may be quicker to read after this.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2], [3, 4]].t().contiguous(), tensor![[1, 3], [2, 4]]);
    /// ```
    #[doc(alias("ascontiguousarray", "copy"))]
    #[track_caller]
    pub fn contiguous(&self) -> Tensor {
        self.try_contiguous().map_err(|error| error.named("contiguous")).or_panic()
    }

    pub(super) fn try_contiguous(&self) -> Result<Tensor> {
        match self.flat()? {
            Some(flat) if flat.layout.is_row_major => Ok(Tensor::Flat(flat.clone())),
            None if self.is_scalar() => Ok(self.clone()),
            _ => {
                // A reshape to one axis packs whatever is not evenly spaced, and a placement packs the rest.
                let line = self.try_reshape([self.size()])?;
                let is_packed = line.primal().layout().is_none_or(|layout| layout.is_row_major);
                if is_packed { line } else { line.placed(line.shape(), AxisMap::identity(&line.shape()))? }
                    .with_shape(self.shape())
            }
        }
    }

    /// Its value, for comparing or printing: these lose no gradient, but `compile` has no value to show.
    #[inline]
    pub(crate) fn visible(&self, op: &'static str) -> Result<&Tensor> {
        match self.primal().as_trace() {
            None => Ok(self.primal()),
            Some(Trace::Symbol(symbol)) if !symbol.tape.is_open() => Err(escaped(op)),
            Some(_) => Err(Error::new(
                op,
                "cannot look at a value while `compile` is recording, because only its shape is known",
                "choose between values with `select`, or apply a function of plain numbers with `prim1`",
            )),
        }
    }

    /// `visible`, and copied back if it is on a GPU.
    #[inline]
    pub(crate) fn at_hand(&self, op: &'static str) -> Result<Cow<'_, Tensor>> {
        #[cfg(feature = "gpu")]
        if self.is_on_a_gpu() {
            return self.primal().moved(op, None).map(Cow::Owned);
        }
        self.visible(op).map(Cow::Borrowed)
    }

    /// Lends `read` its numbers in row-major order, copied only if they must be.
    pub(crate) fn with_values<T: Element, R>(
        &self,
        op: &'static str,
        read: impl FnOnce(&[T]) -> R,
    ) -> Result<R> {
        Ok(match self.readable(op, T::DTYPE)? {
            Tensor::Scalar(number) => read(&[T::from_scalar(number)]),
            Tensor::Flat(flat) => read(flat.as_slice().expect("it has just been packed")),
            _ => unreachable!("a packed tensor is a scalar or flat"),
        })
    }

    fn readable(&self, op: &'static str, dtype: DType) -> Result<Tensor> {
        let value = self.untraced(op)?.at_hand(op)?;
        let packed = value.to_kind(dtype.into()).and_then(|value| value.try_contiguous());
        packed.map_err(|error| error.named(op))
    }

    /// Its value, unless taking that would lose a gradient.
    pub(crate) fn untraced(&self, op: &'static str) -> Result<&Tensor> {
        let value = self.visible(op)?;
        if self.settled().as_trace().is_some() {
            return Err(Error::new(
                op,
                "cannot take numbers out of a tensor under `gradient_of`, because their gradient would be lost",
                "`detach` it if no gradient should flow, or give a function of plain numbers its gradient with `prim1`",
            ));
        }
        Ok(value)
    }

    /// Lends `read` the exact numbers of a visible tensor, in row-major order.
    pub(crate) fn with_numbers<R>(
        &self,
        read: impl FnOnce(&mut dyn Iterator<Item = Scalar>) -> R,
    ) -> Result<R> {
        with_element!(self.kind().stored(), T => {
            self.with_values("read", |values: &[T]| read(&mut values.iter().map(|x| x.to_scalar())))
        })
    }
}
