//! The operations of networks, composed from simpler ones.
//!
//! Where a composition would make several passes over memory, it goes through `compile`'s machinery, so it is
//! written once, plainly, and still runs fused in both directions.

mod activation;
mod attention;
mod convolution;
mod depthwise;
mod losses;
mod norm;
mod resize;
mod softmax;
mod spread;
mod statistics;
mod window;

pub use attention::{Attention, rotary_angles};
pub use convolution::Convolution;
pub use losses::CrossEntropy;
pub(crate) use losses::{GIVE_EACH_CLASS, same_shapes, unless_class_numbers};

pub(crate) use spread::{all_units, power_of_two_in};

use crate::error::OrPanic;
use crate::ir::Kind;
use crate::tensor::Tensor;

/// `replayed!`, where `$f` gets the tensors in one float type.
macro_rules! fused {
    ($settings:expr, $tensors:expr, $f:expr) => {
        crate::error::OrPanic::or_panic(crate::compile::replayed!(
            $settings,
            $tensors,
            crate::nn::on_floats($f)
        ))
    };
}
pub(crate) use fused;

pub(crate) fn on_floats<const N: usize, R>(f: impl Fn([Tensor; N]) -> R) -> impl Fn(&[Tensor; N]) -> R {
    move |args| {
        let kind = Kind::join_all(args.iter().map(Tensor::kind)).float();
        f(args.each_ref().map(|arg| arg.to_kind(kind).or_panic().into_owned()))
    }
}
