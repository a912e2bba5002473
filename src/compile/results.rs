//! The results of a compiled function, as a list and back.

use crate::tensor::Tensor;

/// What a compiled function may give: a tensor, or a list, array or pair of tensors.
pub trait Results: Sized {
    #[doc(hidden)]
    const IS_ONE: bool = false;

    #[doc(hidden)]
    fn into_list(self) -> Vec<Tensor>;

    #[doc(hidden)]
    fn from_list(list: Vec<Tensor>) -> Self;

    #[doc(hidden)]
    fn from_one(only: Tensor) -> Self {
        Self::from_list(vec![only])
    }
}

impl Results for Tensor {
    const IS_ONE: bool = true;

    fn into_list(self) -> Vec<Tensor> {
        vec![self]
    }

    fn from_list(mut list: Vec<Tensor>) -> Tensor {
        list.swap_remove(0)
    }

    #[inline]
    fn from_one(only: Tensor) -> Tensor {
        only
    }
}

impl Results for Vec<Tensor> {
    fn into_list(self) -> Vec<Tensor> {
        self
    }

    fn from_list(list: Vec<Tensor>) -> Vec<Tensor> {
        list
    }
}

impl<const N: usize> Results for [Tensor; N] {
    fn into_list(self) -> Vec<Tensor> {
        self.into()
    }

    fn from_list(list: Vec<Tensor>) -> [Tensor; N] {
        list.try_into().expect("a program gives as many results as it recorded")
    }
}

/// Such as a value with its gradient.
impl<Rest: Results> Results for (Tensor, Rest) {
    fn into_list(self) -> Vec<Tensor> {
        [self.0].into_iter().chain(self.1.into_list()).collect()
    }

    fn from_list(mut list: Vec<Tensor>) -> (Tensor, Rest) {
        (list.remove(0), Rest::from_list(list))
    }
}
