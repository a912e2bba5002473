//! Tensors from literals, vectors, arrays and iterators.

use super::{Number, nest};
use crate::cpu::{Buffer, with_element};
use crate::error::{Error, OrPanic, Result};
use crate::shape::{Shape, checked_size};
use crate::tensor::Tensor;

/// Builds a nested tensor from numbers, tensors and bracketed lists. Numbers alone give `F64`, integers too.
///
/// ```
/// use little_tensor::tensor;
///
/// let row = tensor![1, 2.5];
/// assert_eq!(tensor![row, &row * 2], tensor![[1, 2.5], [2, 5]]);
/// ```
///
/// # Panics
/// If its elements differ in shape.
#[macro_export]
macro_rules! tensor {
    ($([$($inner:tt)*]),+ $(,)?) => {
        $crate::Tensor::from_nested(::std::vec![$($crate::tensor![$($inner)*]),+])
    };
    ($($element:expr),* $(,)?) => {
        $crate::Tensor::from_nested::<$crate::Tensor>(::std::vec![$($crate::Contents::element(&$element)),*])
    };
}

/// What a tensor can be made of: numbers, tensors, and arrays or vectors of these, to any depth.
pub trait Contents: Sized {
    /// As one element of a literal.
    #[doc(hidden)]
    #[track_caller]
    fn element(&self) -> Tensor {
        self.try_element().or_panic()
    }

    #[doc(hidden)]
    fn try_element(&self) -> Result<Tensor>;

    #[doc(hidden)]
    fn joined(list: &[Self]) -> Result<Tensor> {
        let element = |(index, item): (usize, &Self)| {
            item.try_element()
                .map_err(|error| error.within("tensor", format!("element {index} is not a tensor")))
        };
        let elements = || list.iter().enumerate().map(element);
        packed(elements())?.map_or_else(|| nest("tensor", &elements().collect::<Result<Vec<_>>>()?), Ok)
    }
}

/// The elements in one buffer, if they are all alike. Each is dropped once it is copied, since a short row as a
/// tensor of its own takes many times the room of its numbers.
fn packed(mut elements: impl ExactSizeIterator<Item = Result<Tensor>>) -> Result<Option<Tensor>> {
    let len = elements.len();
    let Some(first) = elements.next().transpose()? else { return Ok(None) };
    let (ty, size) = (first.ty(), first.size());
    let shape = Shape::joined(&[len], &ty.shape);
    let Some(total) = checked_size("tensor", &shape).ok().filter(|_| first.is_at_hand()) else {
        return Ok(None);
    };
    let mut buffer = Buffer::new(first.dtype(), total)?;
    for (index, element) in [Ok(first)].into_iter().chain(elements).enumerate() {
        let element = element?;
        if !element.is_at_hand() || !element.has_type(&ty) {
            return Ok(None);
        }
        with_element!(buffer.dtype(), T => element.copy_to(&mut buffer.values_mut::<T>()[index * size..][..size]));
    }
    Ok(Some(Tensor::packed(buffer, shape)))
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Contents for $number {
            #[inline]
            fn try_element(&self) -> Result<Tensor> {
                Ok(Tensor::from(*self))
            }

            fn joined(list: &[Self]) -> Result<Tensor> {
                from_slice(&[list.len()], list)
            }
        }
    )*};
}
numbers!(f32, f64, i32, i64, u8, u32, usize);

impl Contents for Tensor {
    #[inline]
    fn try_element(&self) -> Result<Tensor> {
        Ok(self.clone())
    }

    fn joined(list: &[Tensor]) -> Result<Tensor> {
        nest("tensor", list)
    }
}

impl<C: Contents> Contents for &C {
    #[inline]
    fn try_element(&self) -> Result<Tensor> {
        (**self).try_element()
    }
}

impl<C: Contents, const N: usize> Contents for [C; N] {
    fn try_element(&self) -> Result<Tensor> {
        C::joined(self)
    }
}

impl<C: Contents> Contents for Vec<C> {
    fn try_element(&self) -> Result<Tensor> {
        C::joined(self)
    }
}

fn from_slice<N: Number>(shape: &[usize], numbers: &[N]) -> Result<Tensor> {
    let size = checked_size("from_vec", shape)?;
    if size != numbers.len() {
        let cause = format!("shape {shape:?} holds {size} numbers, but the vector has {}", numbers.len());
        return Err(Error::new("from_vec", cause, "make the lengths multiply to the length of the vector"));
    }
    numbers.iter().try_for_each(|number| number.check())?;
    Tensor::filled("from_vec", shape, |out: &mut [N::Stored]| {
        out.iter_mut().zip(numbers).for_each(|(out, number)| *out = number.stored())
    })
}

impl Tensor {
    /// A tensor of `shape` with these numbers in row-major order. [`Number`] gives its element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::from_vec([2, 2], vec![1.0, 2.0, 3.0, 4.0]), tensor![[1, 2], [3, 4]]);
    /// ```
    ///
    /// # Panics
    /// If the shape holds another count of numbers.
    #[doc(alias("from_shape_vec", "array"))]
    #[track_caller]
    pub fn from_vec<N: Number>(shape: impl AsRef<[usize]>, numbers: Vec<N>) -> Tensor {
        Tensor::try_from_vec(shape, numbers).or_panic()
    }

    /// [`from_vec`](Tensor::from_vec), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(Tensor::try_from_vec([2, 2], vec![1.0, 2.0, 3.0]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shape holds another count of numbers, or is past the [limits](crate::limits).
    pub fn try_from_vec<N: Number>(shape: impl AsRef<[usize]>, numbers: Vec<N>) -> Result<Tensor> {
        from_slice(shape.as_ref(), &numbers)
    }

    /// A tensor with these elements: numbers, tensors, or vectors nested to any depth.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(Tensor::from_nested(vec![vec![1, 2], vec![3, 4]]), tensor![[1, 2], [3, 4]]);
    /// ```
    ///
    /// # Panics
    /// If they differ in shape.
    #[doc(alias = "list->tensor")]
    #[track_caller]
    pub fn from_nested<C: Contents>(elements: Vec<C>) -> Tensor {
        Tensor::try_from_nested(elements).or_panic()
    }

    /// [`from_nested`](Tensor::from_nested), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let error = Tensor::try_from_nested(vec![vec![1], vec![2, 3]]).unwrap_err();
    /// assert!(error.to_string().contains("element 1 has shape [2]"));
    /// ```
    ///
    /// # Errors
    /// If the elements differ in shape, or the result is past the [limits](crate::limits).
    pub fn try_from_nested<C: Contents>(elements: Vec<C>) -> Result<Tensor> {
        C::joined(&elements)
    }
}

/// Panics if the array holds tensors or vectors that differ in shape.
impl<C: Contents, const N: usize> From<[C; N]> for Tensor {
    #[track_caller]
    fn from(elements: [C; N]) -> Tensor {
        C::joined(&elements).or_panic()
    }
}

impl<N: Number> From<Vec<N>> for Tensor {
    #[track_caller]
    fn from(numbers: Vec<N>) -> Tensor {
        Tensor::from_vec([numbers.len()], numbers)
    }
}

impl<N: Number> From<&[N]> for Tensor {
    #[track_caller]
    fn from(numbers: &[N]) -> Tensor {
        from_slice(&[numbers.len()], numbers).or_panic()
    }
}

impl<C: Contents> TryFrom<Vec<Vec<C>>> for Tensor {
    type Error = Error;

    fn try_from(rows: Vec<Vec<C>>) -> Result<Tensor> {
        Tensor::try_from_nested(rows)
    }
}

/// Panics if the items differ in shape.
impl<C: Contents> FromIterator<C> for Tensor {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = C>>(elements: I) -> Tensor {
        Tensor::from_nested(elements.into_iter().collect())
    }
}
