//! Record a function once for each set of shapes, and replay it as fused flat kernels.

mod cache;
mod lift;
mod lone;
mod program;
mod pull_back;
mod record;
mod summary;

pub(crate) use lift::lift;
pub(crate) use program::{Again, Programs};
pub(crate) use record::is_recording;
pub use summary::{Plan, plan_of};

use std::borrow::Borrow;

use crate::error::Combinator;
use crate::tensor::Tensor;

/// What a compiled function may give: a tensor, or a list, array or pair of tensors.
pub trait Results: Sized {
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

/// The same function, recorded once for each set of shapes and types, and replayed as fused flat kernels.
///
/// `f` sees only shapes, and does not run again for shapes that it has met: up to
/// [`CACHED_PLANS`](crate::limits::CACHED_PLANS) recordings are kept. Inside it, `ext1` and `ext2` record one cell
/// and lift it over all the others. Results agree with those of `f` to rounding.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let slopes = compile(|theta| gradient_of(|theta| dot(&theta[0], &theta[1]), theta));
/// assert_eq!(slopes(&[tensor![1, 2], tensor![3, 4]]), [tensor![3, 4], tensor![1, 2]]);
/// ```
///
/// # Panics
/// The compiled function panics if `f` looks at a value: use [`select`](crate::select) or [`prim1`](crate::prim1).
#[doc(alias("jit", "torch.compile"))]
#[track_caller]
pub fn compile<R: Results>(f: impl Fn(&[Tensor]) -> R) -> impl Fn(&[Tensor]) -> R {
    let compiled = Compiled::here();
    move |args| compiled.call(args, &f)
}

/// The recordings of a user's function, and where it was compiled.
struct Compiled {
    programs: Programs,
    origin: Combinator,
}

impl Compiled {
    #[track_caller]
    fn here() -> Compiled {
        Compiled { programs: Programs::new(), origin: Combinator::here("compile") }
    }

    #[inline]
    fn call<R: Results>(&self, args: &[impl Borrow<Tensor>], f: impl Fn(&[Tensor]) -> R) -> R {
        if let Some(result) = self.programs.lone.call(args) {
            return R::from_one(result);
        }
        let args = || args.iter().map(Borrow::borrow);
        let shapes = || args().map(Tensor::shape).collect::<Vec<_>>();
        let on_list = |args: &[Tensor]| self.origin.call(&shapes(), || f(args).into_list());
        let results = self.programs.call([0; 4], args(), &on_list);
        R::from_list(results.unwrap_or_else(|error| self.origin.call(&shapes(), || error.raise())))
    }
}

/// [`compile`], for a function of one tensor.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let centre = compile1(ext1(|row| row - row.mean(..), 1));
/// assert_eq!(centre(&tensor![[1, 3], [10, 30]]), tensor![[-1, 1], [-10, 10]]);
/// ```
#[track_caller]
pub fn compile1<R: Results>(f: impl Fn(&Tensor) -> R) -> impl Fn(&Tensor) -> R {
    let compiled = Compiled::here();
    move |t| compiled.call(&[t], |args| f(&args[0]))
}

/// [`compile`], for a function of two tensors.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let all_dots = compile2(ext2(ext2(|w, t| sum(&(w * t)), 1, 1), 2, 1));
/// assert_eq!(all_dots(&tensor![[1, 2], [3, 4]], &tensor![[1, 0], [1, 1]]), tensor![[1, 3], [3, 7]]);
/// ```
#[track_caller]
pub fn compile2<R: Results>(f: impl Fn(&Tensor, &Tensor) -> R) -> impl Fn(&Tensor, &Tensor) -> R {
    let compiled = Compiled::here();
    move |t, u| compiled.call(&[t, u], |args| f(&args[0], &args[1]))
}
