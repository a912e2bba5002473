//! Stage 8: the same network on flat buffers, with plain loops and no recursion on the nesting.

use super::tensor::Tensor;

/// A shape, and the numbers in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Flat {
    pub shape: Vec<usize>,
    pub numbers: Vec<f64>,
}

pub fn pack(t: &Tensor<f64>) -> Flat {
    Flat { shape: t.shape(), numbers: t.numbers() }
}

pub fn unpack(t: &Flat) -> Tensor<f64> {
    Tensor::from_numbers(&t.shape, &t.numbers)
}

/// `w` is a matrix, `[outputs, inputs]`. It turns `[.., inputs]` into `[.., outputs]`.
pub fn dot_2_1(w: &Flat, t: &Flat) -> Flat {
    let (outputs, inputs) = (w.shape[0], w.shape[1]);
    let mut numbers = Vec::new();
    for row in t.numbers.chunks(inputs) {
        for weights in w.numbers.chunks(inputs) {
            numbers.push(weights.iter().zip(row).map(|(a, b)| a * b).sum());
        }
    }
    Flat { shape: [&t.shape[..t.shape.len() - 1], &[outputs]].concat(), numbers }
}

/// Adds the vector `bias` to each innermost row of `t`. They have the same length.
pub fn add_bias(t: &Flat, bias: &Flat) -> Flat {
    let numbers = t.numbers.iter().zip(bias.numbers.iter().cycle()).map(|(x, b)| x + b).collect();
    Flat { shape: t.shape.clone(), numbers }
}

/// What the network of stage 7 gives.
pub fn network(t: &Flat, theta: &[Flat]) -> Flat {
    let Flat { shape, numbers } = add_bias(&dot_2_1(&theta[0], t), &theta[1]);
    if theta.len() == 2 {
        return Flat { shape, numbers };
    }
    network(&Flat { shape, numbers: numbers.iter().map(|x| x.max(0.0)).collect() }, &theta[2..])
}
