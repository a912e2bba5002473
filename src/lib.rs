//! Purely functional nested tensors, after the approach of *The Little Learner*.
//!
//! Write a function for one rank, and three combinators do the rest:
//!
//! | Combinator | Meaning |
//! |---|---|
//! | [`ext1`], [`ext2`] | Descend to the base ranks, and call the function on each cell. |
//! | [`gradient_of`] | The gradient of the function at some parameters. |
//! | [`compile`](compile()) | Record the function once for each set of shapes, and replay it as fused flat kernels. |

#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "io")]
pub mod io;
pub mod limits;

mod compile;
mod error;
mod ext;
mod gradient;
mod interop;
mod kernel;
mod learn;
mod nn;
mod op;
mod ops;
mod plan;
mod shape;
mod tensor;

pub use compile::{Plan, Results};
pub use error::Error;
pub use kernel::Element;
pub use learn::{Divergence, Expectant, Hyperparameters, Objective, Outcome, Revision, Revisions, Schedule};
#[doc(hidden)]
pub use ops::closeness;
pub use ops::{Contents, Elements, Indices, Number, Operand, Slice, Slices};
pub use prelude::*;
pub use shape::{Axes, Index, Keep, Shape};

/// Everything that a program usually needs: `use little_tensor::prelude::*`.
pub mod prelude {
    pub use crate::compile::{compile, compile1, compile2, plan_of};
    pub use crate::ext::{ext1, ext2};
    pub use crate::gradient::{
        custom_gradient, custom_gradient2, gradient_of, nabla, prim1, prim2, value_and_gradient_of,
    };
    pub use crate::learn::vocabulary::*;
    pub use crate::op::DType;
    pub use crate::ops::book::*;
    pub use crate::ops::{Key, View, select, step};
    pub use crate::shape::keep;
    pub use crate::tensor::Tensor;
    pub use crate::{assert_close, tensor};
}
