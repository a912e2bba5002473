//! The operations of networks, composed from simpler ones.
//!
//! Where a composition would make several passes over memory, it goes through `compile`'s machinery, so it is
//! written once, plainly, and still runs fused in both directions.

mod activation;
mod attention;
mod convolution;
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

use crate::compile::{Listed, OnList, Programs, tree_from};
use crate::error::{OrPanic, Result};
use crate::ir::Kind;
use crate::tensor::Tensor;
use crate::tree::Tree;

/// Whatever else decides what an operation does, such as its axes.
type Settings = [u64; 4];

/// `$f` of the tensors, which it gets in one float type. The settings must decide all else that it reads.
macro_rules! fused {
    ($settings:expr, $tensors:expr, $f:expr) => {{
        static PROGRAMS: crate::compile::Programs<super::Settings> = crate::compile::Programs::trusted();
        super::call_fused(&PROGRAMS, &$settings, $tensors, $f)
    }};
}
use fused;

#[track_caller]
fn call_fused<const N: usize, R: Tree>(
    programs: &Programs<Settings>,
    given: &[u64],
    args: [&Tensor; N],
    f: impl Fn([Tensor; N]) -> R,
) -> R {
    let settings = std::array::from_fn(|k| given.get(k).copied().unwrap_or(0));
    let kind = Kind::join_all(args.map(Tensor::kind)).float();
    let on_list = |args: &[Tensor]| {
        Listed::of(f(std::array::from_fn(|k| args[k].to_kind(kind).or_panic().into_owned())))
    };
    tree_from(
        || first_result(programs, &settings, &args, &on_list),
        || programs.all(&settings, &args, 1, &on_list),
    )
    .or_panic()
}

#[inline(never)]
fn first_result(
    programs: &Programs<Settings>,
    settings: &Settings,
    args: &[&Tensor],
    f: &OnList<'_>,
) -> Result<Tensor> {
    programs.one(settings, args, f)
}
