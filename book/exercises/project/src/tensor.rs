//! Stage 1: a tensor is a number, or a list of tensors of one shape. No list is ever empty.

/// `N` is the type of its numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Tensor<N> {
    Scalar(N),
    Nested(Vec<Tensor<N>>),
}

impl<N: Copy> Tensor<N> {
    /// The number in a scalar.
    pub fn item(&self) -> N {
        let Tensor::Scalar(number) = self else { panic!("item: this is not a scalar") };
        *number
    }

    /// The elements of anything but a scalar.
    pub fn elements(&self) -> &[Tensor<N>] {
        let Tensor::Nested(elements) = self else { panic!("elements: a scalar has none") };
        elements
    }

    /// How deeply it is nested.
    pub fn rank(&self) -> usize {
        todo!()
    }

    /// The length at each level, outermost first.
    pub fn shape(&self) -> Vec<usize> {
        todo!()
    }

    /// All its numbers, in row-major order.
    pub fn numbers(&self) -> Vec<N> {
        todo!()
    }

    /// The tensor that has this shape and these numbers. There are just enough of them.
    pub fn from_numbers(shape: &[usize], numbers: &[N]) -> Tensor<N> {
        todo!()
    }

    /// The same shape, with `f` of each number. The new numbers may have another type.
    pub fn map<M: Copy>(&self, f: impl Fn(N) -> M) -> Tensor<M> {
        todo!()
    }
}
