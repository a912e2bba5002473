//! Purely functional nested tensors, after the approach of *The Little Learner*.
//!
//! Write a function for one rank, and three combinators do the rest:
//!
//! | Combinator | Meaning |
//! |---|---|
//! | [`ext1`], [`ext2`] | Descend to the base ranks, and call the function on each cell. |
//! | [`gradient_of`] | The gradient of the function at some parameters. |
//! | [`compile`](compile()) | Record the function once for each set of shapes, and replay it as fused flat kernels. |
//!
//! They nest in every order. Nothing is ever mutated, and randomness comes from a [`Key`].
//!
//! ```
//! use little_tensor::prelude::*;
//!
//! // A plane, written for one point and extended to any batch of points.
//! fn my_plane(t: &Tensor, theta: &[Tensor]) -> Tensor {
//!     ext1(|point| sum(&(&theta[0] * point)) + &theta[1], 1)(t)
//! }
//!
//! let xs = tensor![[0, 0], [1, 0], [0, 1], [1, 1]];
//! let ys = tensor![1, 3, 4, 6];
//! let obj = l2_loss(my_plane)(&xs, &ys);
//!
//! let start = [tensor![0, 0], 0.into()];
//! assert_eq!(gradient_of(&obj, &start)[0], tensor![-18, -20]);
//!
//! let theta = naked_gradient_descent(0.1).compiled().fit(&obj, &start, 1000);
//! assert_close!(theta[0], tensor![2, 3]);
//! assert_close!(theta[1], 1);
//! ```
//!
//! # A map of the API
//!
//! The book's vocabulary is free functions, which can be handed to `ext1` and `ext2`. The wider array vocabulary
//! is methods of [`Tensor`]. The search box also knows the names of NumPy, PyTorch and the book.
//!
//! | To | Start at |
//! |---|---|
//! | Make a tensor | [`tensor!`], [`Tensor::from_vec`], [`Tensor::from_fn`], [`Tensor::zeros`], [`Tensor::arange`], [`Tensor::one_hot`], [`Key`] |
//! | Take one apart | [`Tensor::view`], [`Tensor::tref`], [`Tensor::slice`], [`Tensor::take`], [`Tensor::item`], [`Tensor::to_vec`] |
//! | Rearrange | [`Tensor::reshape`], [`Tensor::permute`], [`Tensor::concat`], [`Tensor::stack`], [`Tensor::pad`], [`Tensor::updated`] |
//! | Compute | `+`, `-`, `*`, `/`, [`select`], [`Tensor::sum`], [`dot`], [`correlate`], [`Tensor::matmul`] |
//! | Sort, index and solve | [`Tensor::sort`], [`Tensor::top_k`], [`Tensor::take_along`], [`Tensor::scatter_add`], [`einsum`], `Tensor::solve`, `Tensor::svd` |
//! | Compute a network | [`Tensor::softmax`], [`Tensor::gelu`], [`Tensor::conv2d`], [`Tensor::max_pool2d`], [`Tensor::layer_norm`], [`Tensor::attention`] |
//! | Differentiate | [`gradient_of`], [`value_and_gradient_of`], [`detach`], [`prim1`], [`custom_gradient`], [`nabla`] |
//! | Differentiate in both directions | [`jvp`], [`vjp`], [`jacobian_of`], [`hessian_of`] |
//! | Loop | [`scan`], [`repeat_while`], [`tmap_tree`] |
//! | Keep tensors in a struct | [`tree!`], [`Tree`], [`TreeGradient`] |
//! | Compile | [`compile1`], [`compile2`], [`compile_tree`], [`Descent::compiled`], [`plan_of`] |
//! | Describe a model | [`line()`], [`plane`], [`relu`], [`recu`], [`Block`], [`stack_blocks`], [`init_theta`] |
//! | Say how wrong it is | [`l2_loss`], [`softmax_cross_entropy_loss`], [`sampling_obj`], [`epoch_obj`], [`accuracy`] |
//! | Train it | [`gradient_descent`], [`adam_gradient_descent`], [`Descent::fit`], [`Descent::revisions`], [`Schedule`], [`grid_search`] |
//! | Fine-tune it | [`Descent::fit_batches`], [`Descent::freezing`], [`Descent::except`], [`Descent::clipped`], [`Descent::step`], [`Block::theta_from`] |
//! | Test | `==`, [`assert_close!`] |
//!
//! # Element types
//!
//! A tensor's [`DType`] lives in its value. Literals are `F64`, integer ones too. Indices and labels are `I64`.
//!
//! | Operands | Result |
//! |---|---|
//! | A tensor and a Rust number | The tensor's type, except that `I64` with a float gives `F64` |
//! | `F32` and `F64` | `F64` |
//! | `I64` and a float type | That float type |
//! | `BF16` or `F16`, which are only storage | As for `F32` |
//! | `I64` under `/`, `mean`, `exp` and their kin | `F64` |
//!
//! To train in `F32`, give the data that type and call [`cast_theta`]. Nothing then widens.
//!
//! # Errors
//!
//! A mistake in shapes panics at the caller's line, with the operation, the shapes and the likely fix. Inside a
//! combinator, the message also says where that was built. The `try_` forms give the same text as an [`Error`],
//! which also has an [`ErrorKind`]. Whatever is past the [`limits`] is refused.
//!
//! ```text
//! dot: cannot combine shapes [2] and [4]
//!   rows of 2 on the left meet rows of 4 on the right
//!   in the ext2 built at src/main.rs:7:17, called on shapes [3, 2] and [5, 4]
//!   help: give the right side rows of 2
//! ```
//!
//! # Threads
//!
//! Large operations are shared among the threads of the current `rayon` pool. On one machine, the same key and
//! inputs give the same bits with any number of threads.

#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "io")]
pub mod io;
pub mod limits;
#[cfg(feature = "plot")]
pub mod plot;

mod api;
mod compile;
mod cpu;
mod custom;
mod derivatives;
mod engine;
mod error;
mod ext;
#[cfg(feature = "gpu")]
mod gpu;
mod gradient;
mod interop;
mod ir;
mod learn;
mod loops;
mod nn;
#[cfg(doctest)]
mod pages;
mod plan;
mod science;
mod shape;
mod tensor;
mod tree;

#[doc(hidden)]
pub use api::closeness;
pub use api::{Contents, Elements, Indices, Lengths, Number, Operand, Slice, Slices, Subscript};
pub use compile::Plan;
pub use cpu::Element;
pub use error::{Error, ErrorKind};
#[cfg(feature = "progress")]
pub use learn::Progress;
pub use learn::{Divergence, Expectant, Hyperparameters, Objective, Outcome, Revision, Revisions, Schedule};
pub use prelude::*;
pub use shape::{Axes, Index, Keep, Shape};
#[cfg(feature = "gpu")]
pub use tensor::Gpu;
#[doc(hidden)]
pub use tree::{Path, Piece};

/// Everything that a program usually needs: `use little_tensor::prelude::*`.
pub mod prelude {
    pub use crate::api::book::*;
    pub use crate::api::{Key, View, select, step};
    pub use crate::compile::{compile, compile_tree, compile1, compile2, plan_of};
    pub use crate::custom::{custom_gradient, custom_gradient2};
    pub use crate::derivatives::{TreeGradient, hessian_of, jacobian_of, jvp, vjp};
    pub use crate::ext::{ext1, ext2};
    pub use crate::gradient::{gradient_of, nabla, prim1, prim2, value_and_gradient_of};
    pub use crate::ir::DType;
    pub use crate::learn::vocabulary::*;
    pub use crate::loops::{repeat_while, scan, tmap_tree};
    pub use crate::nn::{Attention, Convolution, CrossEntropy, rotary_angles};
    pub use crate::science::einsum;
    pub use crate::shape::keep;
    pub use crate::tensor::Tensor;
    pub use crate::tree::Tree;
    pub use crate::{assert_close, tensor, tree};
}
