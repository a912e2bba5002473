//! Weights that several models have.

use little_tensor::prelude::*;

/// A weight of which only the shape is known yet. It takes no memory.
pub fn blank(shape: impl AsRef<[usize]>) -> Tensor {
    Tensor::from(0.0).broadcast_to(shape)
}

tree! {
    #[derive(Clone)]
    pub struct Weight {
        pub weight: Tensor,
    }

    #[derive(Clone)]
    pub struct Linear {
        /// `[outputs, inputs]`.
        pub weight: Tensor,
        pub bias: Option<Tensor>,
    }
}

impl Weight {
    pub fn blank(shape: impl AsRef<[usize]>) -> Weight {
        Weight { weight: blank(shape) }
    }
}

impl Linear {
    pub fn blank(inputs: usize, outputs: usize, has_bias: bool) -> Linear {
        Linear { weight: blank([outputs, inputs]), bias: has_bias.then(|| blank([outputs])) }
    }

    pub fn of(&self, x: &Tensor) -> Tensor {
        self.bias.iter().fold(dot_2_1(&self.weight, x), |y, bias| y + bias)
    }
}

/// From `[batch, positions, heads * width]` to `[batch, heads, positions, width]`.
pub fn split_heads(x: &Tensor, width: usize) -> Tensor {
    x.reshape((x.shape()[0], x.shape()[1], -1, width)).transpose(1, 2)
}

pub fn join_heads(x: &Tensor) -> Tensor {
    x.transpose(1, 2).reshape((x.shape()[0], x.shape()[2], -1))
}
