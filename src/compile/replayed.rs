//! How the library runs its own compositions as one compiled function, so that eager calls fuse too.

use super::{Listed, OnList, Programs, tree_from};
use crate::error::Result;
use crate::tensor::Tensor;
use crate::tree::Tree;

/// Whatever else decides what an operation does, such as its axes.
pub(crate) type Settings = [u64; 4];

/// `$f` of the tensors, recorded once for each set of shapes. The settings must decide all else that it reads.
macro_rules! replayed {
    ($settings:expr, $tensors:expr, $f:expr) => {{
        static PROGRAMS: crate::compile::Programs<crate::compile::Settings> =
            crate::compile::Programs::trusted();
        crate::compile::call_replayed(&PROGRAMS, &$settings, $tensors, $f)
    }};
}
pub(crate) use replayed;

pub(crate) fn call_replayed<const N: usize, R: Tree>(
    programs: &Programs<Settings>,
    given: &[u64],
    args: [&Tensor; N],
    f: impl Fn(&[Tensor; N]) -> R,
) -> Result<R> {
    let settings = std::array::from_fn(|k| given.get(k).copied().unwrap_or(0));
    let on_list = |args: &[Tensor]| Listed::of(f(args.as_array().expect("it is given its own arguments")));
    tree_from(
        || first_result(programs, &settings, &args, &on_list),
        || programs.all(&settings, &args, 1, &on_list),
    )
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
