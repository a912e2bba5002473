//! The tensor: a recursive enum, with a flat buffer as a faster way to the same answers.

mod derivation;
mod elsewhere;
mod flat;
mod nested;
#[cfg(feature = "gpu")]
mod resident;
mod traced;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use derivation::{CallRule, Derivation, Held, Share};
pub(crate) use elsewhere::Traced;
pub(crate) use flat::Flat;
pub(crate) use nested::Nested;
#[cfg(feature = "gpu")]
pub use resident::Gpu;
#[cfg(feature = "gpu")]
pub(crate) use resident::{Opened, Resident};
pub(crate) use traced::{Dual, GradientTape, Recorded, RecordingTape, Slope, Symbol, Trace, once};

use crate::ir::{DType, Kind, Scalar, Type};
use crate::shape::{Layout, Shape};

/// A scalar, or a list of tensors of one shape.
///
/// A tensor is immutable, `Send + Sync`, and O(1) to clone. How its numbers are held changes no answer.
/// To take one apart, match on [`view`](Tensor::view), which has the book's two cases.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let t = tensor![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(t.shape(), [2, 3]);
/// assert_eq!(t.tref(1), tensor![4, 5, 6]);
/// assert_eq!(2 * &t - 1, tensor![[1, 3, 5], [7, 9, 11]]);
/// ```
#[derive(Clone)]
pub enum Tensor {
    /// One number.
    #[non_exhaustive]
    Scalar(Scalar),
    /// A shared list of tensors, as `tensor!` builds it.
    #[non_exhaustive]
    Nested(Arc<Nested>),
    /// A view of a shared buffer, as operations give it.
    #[non_exhaustive]
    Flat(Flat),
    /// A value whose numbers are not at hand: `gradient_of` or `compile` is following it, or it is on a GPU.
    #[non_exhaustive]
    Traced(Traced),
}

/// Where a tensor lies in memory.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Shared(usize),
    View(usize, usize, Arc<Layout>),
}

impl Tensor {
    /// How deeply it is nested: 0 for a scalar, 1 for a vector, 2 for a matrix.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].rank(), 2);
    /// ```
    #[doc(alias("ndim", "dim"))]
    #[inline]
    pub fn rank(&self) -> usize {
        match self {
            Tensor::Scalar(_) => 0,
            Tensor::Nested(nested) => 1 + nested.first().rank(),
            Tensor::Flat(flat) => flat.layout.shape.len(),
            Tensor::Traced(traced) => traced.rank(),
        }
    }

    /// Its length, followed by the shape of its elements.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].shape(), [2, 3]);
    /// ```
    pub fn shape(&self) -> Shape {
        match self {
            Tensor::Scalar(_) => Shape::default(),
            Tensor::Nested(nested) => Shape::joined(&[nested.elements.len()], &nested.first().shape()),
            Tensor::Flat(flat) => flat.layout.shape.clone(),
            Tensor::Traced(traced) => traced.shape(),
        }
    }

    /// Its shape, without a copy where it has one to lend.
    #[inline]
    pub(crate) fn lent_shape(&self) -> Cow<'_, Shape> {
        if let Tensor::Flat(flat) = self {
            Cow::Borrowed(&flat.layout.shape)
        } else {
            Cow::Owned(self.shape())
        }
    }

    /// Whether its rank is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::from(7).is_scalar());
    /// assert!(!tensor![7].is_scalar());
    /// ```
    #[doc(alias = "scalar?")]
    #[inline]
    pub fn is_scalar(&self) -> bool {
        self.rank() == 0
    }

    /// Whether its rank is `rank`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2]].of_rank(2));
    /// ```
    #[doc(alias = "of-rank?")]
    #[inline]
    pub fn of_rank(&self, rank: usize) -> bool {
        self.rank() == rank
    }

    /// How many numbers it holds.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].size(), 6);
    /// ```
    #[doc(alias = "numel")]
    #[inline]
    pub fn size(&self) -> usize {
        if let Tensor::Flat(flat) = self { flat.layout.size } else { self.shape().size() }
    }

    /// How many bytes its numbers take when packed.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2, 3].cast(DType::F32).bytes(), 12);
    /// ```
    #[doc(alias = "nbytes")]
    pub fn bytes(&self) -> usize {
        self.size() * self.dtype().bytes()
    }

    /// The type of its numbers.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].dtype(), DType::F64);
    /// assert_eq!(Tensor::from([1_f32, 2.0]).dtype(), DType::F32);
    /// ```
    #[inline]
    pub fn dtype(&self) -> DType {
        self.kind().dtype()
    }

    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Tensor::Scalar(number) => number.kind,
            Tensor::Nested(nested) => nested.dtype.into(),
            Tensor::Flat(flat) => flat.buffer.dtype().into(),
            Tensor::Traced(traced) => traced.kind(),
        }
    }

    /// Whether it is a scalar that adopts the type of whatever it meets.
    pub(crate) fn is_plain_number(&self) -> bool {
        matches!(self.kind(), Kind::PlainFloat | Kind::PlainInteger)
    }

    /// The same for a tensor and its clones, and for no other tensor that is alive. A scalar has none.
    pub(crate) fn identity(&self) -> Option<Identity> {
        match self {
            Tensor::Scalar(_) => None,
            Tensor::Nested(nested) => Some(Identity::Shared(Arc::as_ptr(nested).addr())),
            Tensor::Flat(flat) => {
                Some(Identity::View(flat.buffer.address(), flat.offset, flat.layout.clone()))
            }
            Tensor::Traced(traced) => Some(traced.identity()),
        }
    }

    pub(crate) fn ty(&self) -> Type {
        Type { kind: self.kind(), shape: self.shape() }
    }

    #[inline]
    pub(crate) fn has_type(&self, ty: &Type) -> bool {
        self.kind() == ty.kind && self.has_shape(&ty.shape)
    }

    #[inline]
    pub(crate) fn has_shape(&self, shape: &[usize]) -> bool {
        self.lent_shape().iter().eq(shape)
    }
}
