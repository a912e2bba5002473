//! Record a function once for each set of shapes, and replay it as fused flat kernels.

mod derivatives;
mod intervals;
mod kept;
mod lift;
mod listed;
mod loop_derivatives;
mod loop_sums;
mod loops;
mod masked;
mod program;
mod programs;
mod purity;
mod record;
mod replayed;
mod summary;
mod way_back;

pub(crate) use lift::lift;
pub(crate) use listed::{Listed, OnList, tree_from};
pub(crate) use loops::Turns;
pub(crate) use programs::Programs;
pub(crate) use record::{record, replay_on};
pub(crate) use replayed::{Settings, call_replayed, replayed};
pub use summary::{Plan, plan_of};

use crate::error::{Combinator, Entered, Error, Result};
use crate::tensor::Tensor;
use crate::tree::{Outline, Tree, lent_leaves, outline_of, refilled};

/// The same function, recorded once for each set of shapes and types, and replayed as fused flat kernels.
///
/// `f` sees only shapes, and must be pure. For shapes that it has met, it runs again only to check that: at call 2,
/// 16, 128 and so on. Inside it, `ext1` and `ext2` record one cell and lift it over all the others. Results agree
/// with those of `f` to rounding, and may be any [`Tree`].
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
pub fn compile<R: Tree>(f: impl Fn(&[Tensor]) -> R) -> impl Fn(&[Tensor]) -> R {
    let compiled = Compiled::here();
    move |args| compiled.call(&Outline::new(), Args::List(args), &f)
}

/// The recordings of a user's function, and where it was compiled.
struct Compiled {
    programs: Programs<Outline>,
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
    fn call<R: Tree>(&self, outline: &Outline, args: Args<'_>, f: impl Fn(&[Tensor]) -> R) -> R {
        let on_list = |args: &[Tensor]| {
            let _call = self.enter(Args::List(args));
            Listed::of(f(args))
        };
        tree_from(|| self.one(outline, args, &on_list), || self.all(outline, args, &on_list))
            .unwrap_or_else(|error| self.raise(args, error))
    }

    fn one(&self, outline: &Outline, args: Args<'_>, f: &OnList<'_>) -> Result<Tensor> {
        match args {
            Args::List(args) => self.programs.one(outline, args, f),
            Args::Few(args) => self.programs.one(outline, args, f),
        }
    }

    fn all(&self, outline: &Outline, args: Args<'_>, f: &OnList<'_>) -> Result<Listed> {
        match args {
            Args::List(args) => self.programs.all(outline, args, 1, f),
            Args::Few(args) => self.programs.all(outline, args, 1, f),
        }
    }

    #[cold]
    fn raise(&self, args: Args<'_>, error: Error) -> ! {
        let _call = self.enter(args);
        error.raise()
    }

    /// From here on, a panic says where this function was built.
    #[cold]
    fn enter(&self, args: Args<'_>) -> Entered {
        let shapes: Vec<_> = match args {
            Args::List(args) => args.iter().map(Tensor::shape).collect(),
            Args::Few(args) => args.iter().map(|arg| arg.shape()).collect(),
        };
        self.origin.enter(&mut shapes.iter().map(|shape| &shape[..]))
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
pub fn compile1<R: Tree>(f: impl Fn(&Tensor) -> R) -> impl Fn(&Tensor) -> R {
    let compiled = Compiled::here();
    move |t| compiled.call(&Outline::new(), Args::Few(&[t]), |args| f(&args[0]))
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
pub fn compile2<R: Tree>(f: impl Fn(&Tensor, &Tensor) -> R) -> impl Fn(&Tensor, &Tensor) -> R {
    let compiled = Compiled::here();
    move |t, u| compiled.call(&Outline::new(), Args::Few(&[t, u]), |args| f(&args[0], &args[1]))
}

/// [`compile`], for a function of any [`Tree`]: a model, a key, or a tuple of those.
///
/// It is recorded again for each structure of its argument, and for each value of a plain field.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let noisy = compile_tree(|(x, key): &(Tensor, Key)| x + key.normal(x.shape()));
/// assert_ne!(noisy(&(tensor![1, 2], Key::new(1))), noisy(&(tensor![1, 2], Key::new(2))));
/// ```
#[track_caller]
pub fn compile_tree<A: Tree, R: Tree>(f: impl Fn(&A) -> R) -> impl Fn(&A) -> R {
    let compiled = Compiled::here();
    move |tree| {
        let on_leaves = |leaves: &[Tensor]| f(&refilled(tree, leaves.iter().cloned()));
        compiled.call(&outline_of(tree), Args::Few(&lent_leaves(tree)), on_leaves)
    }
}
