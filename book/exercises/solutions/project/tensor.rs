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
        match self {
            Tensor::Scalar(_) => 0,
            Tensor::Nested(elements) => 1 + elements[0].rank(),
        }
    }

    /// The length at each level, outermost first.
    pub fn shape(&self) -> Vec<usize> {
        match self {
            Tensor::Scalar(_) => vec![],
            Tensor::Nested(elements) => [vec![elements.len()], elements[0].shape()].concat(),
        }
    }

    /// All its numbers, in row-major order.
    pub fn numbers(&self) -> Vec<N> {
        match self {
            Tensor::Scalar(number) => vec![*number],
            Tensor::Nested(elements) => elements.iter().flat_map(Tensor::numbers).collect(),
        }
    }

    /// The tensor that has this shape and these numbers. There are just enough of them.
    pub fn from_numbers(shape: &[usize], numbers: &[N]) -> Tensor<N> {
        if shape.is_empty() {
            return Tensor::Scalar(numbers[0]);
        }
        let parts = numbers.chunks(numbers.len() / shape[0]);
        Tensor::Nested(parts.map(|part| Tensor::from_numbers(&shape[1..], part)).collect())
    }

    /// The same shape, with `f` of each number. The new numbers may have another type.
    pub fn map<M: Copy>(&self, f: impl Fn(N) -> M) -> Tensor<M> {
        Tensor::from_numbers(&self.shape(), &self.numbers().into_iter().map(f).collect::<Vec<M>>())
    }
}
