//! Record a function once for each set of shapes, and replay it as fused flat kernels.

mod cache;
mod kept;
mod lift;
mod program;
mod programs;
mod pull_back;
mod purity;
mod ready;
mod record;
mod results;
mod summary;

pub(crate) use lift::lift;
pub(crate) use program::Again;
pub(crate) use programs::{OnList, Programs};
pub(crate) use record::{record, replay_on};
pub use results::Results;
pub use summary::{Plan, plan_of};

use std::borrow::Borrow;

use crate::error::{Combinator, Result};
use crate::tensor::Tensor;

/// The same function, recorded once for each set of shapes and types, and replayed as fused flat kernels.
///
/// `f` sees only shapes, and must be pure. For shapes that it has met, it runs again only to check that: at call 2,
/// 16, 128 and so on. Inside it, `ext1` and `ext2` record one cell and lift it over all the others. Results agree
/// with those of `f` to rounding.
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
/// It also panics if `f` is found to read something that changes.
#[doc(alias("jit", "torch.compile"))]
#[track_caller]
pub fn compile<R: Results>(f: impl Fn(&[Tensor]) -> R) -> impl Fn(&[Tensor]) -> R {
    let compiled = Compiled::here();
    move |args| compiled.call(Args::List(args), &f)
}

/// The recordings of a user's function, and where it was compiled.
struct Compiled {
    programs: Programs,
    origin: Combinator,
}

/// Not a type parameter, so that the replay is built with this crate's optimisation and not its caller's.
#[derive(Clone, Copy)]
enum Args<'a> {
    List(&'a [Tensor]),
    Few(&'a [&'a Tensor]),
}

impl Compiled {
    #[track_caller]
    fn here() -> Compiled {
        Compiled { programs: Programs::checked(), origin: Combinator::here("compile") }
    }

    #[inline]
    fn call<R: Results>(&self, args: Args<'_>, f: impl Fn(&[Tensor]) -> R) -> R {
        let on_list = |args: &[Tensor]| self.at_origin(args, || f(args).into_list());
        if R::IS_ONE { R::from_one(self.one(args, &on_list)) } else { R::from_list(self.all(args, &on_list)) }
    }

    fn one(&self, args: Args<'_>, f: &OnList<'_>) -> Tensor {
        match args {
            Args::List(args) => self.or_panic(args, self.programs.one((), args, f)),
            Args::Few(args) => self.or_panic(args, self.programs.one((), args, f)),
        }
    }

    fn all(&self, args: Args<'_>, f: &OnList<'_>) -> Vec<Tensor> {
        match args {
            Args::List(args) => self.or_panic(args, self.programs.all((), args, f)),
            Args::Few(args) => self.or_panic(args, self.programs.all((), args, f)),
        }
    }

    #[inline(always)]
    fn or_panic<R>(&self, args: &[impl Borrow<Tensor>], outcome: Result<R>) -> R {
        outcome.unwrap_or_else(|error| self.at_origin(args, || error.raise()))
    }

    /// Runs `body`, so that its errors say where the function was compiled.
    #[cold]
    fn at_origin<R>(&self, args: &[impl Borrow<Tensor>], body: impl FnOnce() -> R) -> R {
        self.origin.call(&args.iter().map(|arg| arg.borrow().shape()).collect::<Vec<_>>(), body)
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
    move |t| compiled.call(Args::Few(&[t]), |args| f(&args[0]))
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
    move |t, u| compiled.call(Args::Few(&[t, u]), |args| f(&args[0], &args[1]))
}
