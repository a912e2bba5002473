//! To and from `ndarray`'s arrays. Both ways copy.

use ndarray::{Array, ArrayBase, Data, Dimension};

use crate::api::Number;
use crate::cpu::Element;
use crate::error::{Error, OrPanic, Result};
use crate::tensor::Tensor;

/// The same numbers at the same positions, whatever the array's strides. [`Number`] gives the element type.
/// Needs the feature `ndarray`.
///
/// ```
/// use little_tensor::{Tensor, tensor};
///
/// let array = ndarray::array![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(Tensor::from(array.t()), tensor![[1, 3], [2, 4]]);
/// ```
///
/// # Panics
/// If the array is past the [limits](crate::limits).
impl<N: Number, S: Data<Elem = N>, D: Dimension> From<&ArrayBase<S, D>> for Tensor {
    #[track_caller]
    fn from(array: &ArrayBase<S, D>) -> Tensor {
        let fill = |out: &mut [N::Stored]| out.iter_mut().zip(array).for_each(|(out, x)| *out = x.stored());
        Tensor::filled("from_ndarray", array.shape(), fill).or_panic()
    }
}

/// As for a reference to the array.
impl<N: Number, S: Data<Elem = N>, D: Dimension> From<ArrayBase<S, D>> for Tensor {
    #[track_caller]
    fn from(array: ArrayBase<S, D>) -> Tensor {
        Tensor::from(&array)
    }
}

/// The tensor's numbers, as [`try_cast`](Tensor::try_cast) gives them in the array's type. Needs the feature `ndarray`.
///
/// ```
/// use little_tensor::tensor;
/// use ndarray::{Array1, Array2, array};
///
/// let t = tensor![[1, 2], [3, 4]];
/// assert_eq!(Array2::<f32>::try_from(&t).unwrap(), array![[1.0, 2.0], [3.0, 4.0]]);
/// assert!(Array1::<f32>::try_from(&t).is_err());
/// ```
///
/// # Errors
/// If the array has another rank, the cast is refused, or the tensor is traced by `gradient_of` or `compile`.
impl<T: Element, D: Dimension> TryFrom<&Tensor> for Array<T, D> {
    type Error = Error;

    fn try_from(tensor: &Tensor) -> Result<Array<T, D>> {
        const OP: &str = "to_ndarray";
        let shape = tensor.shape();
        if let Some(rank) = D::NDIM.filter(|&rank| rank != shape.len()) {
            let cause = format!("shape {shape} does not fit an array of rank {rank}");
            return Err(Error::new(OP, cause, "ask for an `ArrayD`, or `reshape` the tensor first"));
        }
        // A cast to integers ends the gradient, so the refusal must come before it.
        let cast = tensor.untraced(OP)?.try_cast(T::DTYPE).map_err(|error| error.named(OP))?;
        let numbers = cast.with_values(OP, <[T]>::to_vec)?;
        let array = Array::from_shape_vec(&shape[..], numbers).and_then(Array::into_dimensionality);
        Ok(array.expect("the rank was checked, and a tensor fills its shape"))
    }
}

/// As for a reference to the tensor.
impl<T: Element, D: Dimension> TryFrom<Tensor> for Array<T, D> {
    type Error = Error;

    fn try_from(tensor: Tensor) -> Result<Array<T, D>> {
        Array::try_from(&tensor)
    }
}
