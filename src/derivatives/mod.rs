//! Derivatives of functions of trees: forwards along a direction, and backwards from a result.

mod jacobian;

pub use jacobian::{hessian_of, jacobian_of};

use std::borrow::Cow;

use crate::error::{Error, OrPanic, Result};
use crate::gradient::{Trail, learnable, push_forward, results_and_gradient};
use crate::ir::DType;
use crate::tensor::{Tensor, once};
use crate::tree::{Misfit, Path, Piece, Tree, lent_leaves, misfit, refilled};

/// The result of `f` at `at`, and how fast it changes as `at` moves along `direction`.
///
/// It takes one pass forwards, and keeps no tape. A result that does not move gets zeros.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(jvp(sqr, &tensor![3, 5], &tensor![1, 0]), (tensor![9, 25], tensor![6, 0]));
/// ```
///
/// # Panics
/// If the direction has another form than `at`, or where [`gradient_of`](crate::gradient_of) would.
#[doc(alias("pushforward", "forward_ad", "directional_derivative"))]
#[track_caller]
pub fn jvp<X: Tree, Y: Tree>(f: impl FnOnce(&X) -> Y, at: &X, direction: &X) -> (Y, Y) {
    if let Some(misfit) = misfit(at, direction) {
        Error::new(
            "jvp",
            format!("the direction does not fit the point: {misfit}"),
            "give it the point's form",
        )
        .raise();
    }
    let with_tangent = |(value, tangent): (Tensor, &Tensor)| {
        let tangent = is_float(&value).then(|| tangent.to_kind(value.kind()).or_panic().into_owned());
        (value, tangent)
    };
    let (args, mut y) = (floats("jvp", at).or_panic().into_iter().zip(lent_leaves(direction)), None);
    let on_leaves = |leaves: &[Tensor]| Ok(y.insert(f(&refilled(at, leaves.to_vec()))).leaves());
    let (values, tangents): (Vec<_>, Vec<_>) =
        push_forward(on_leaves, args.map(with_tangent)).or_panic().into_iter().unzip();
    let y = refilled(&y.expect("`f` was called"), values);
    let tangents = or_zeros(&y, tangents).or_panic();
    (y, tangents)
}

/// The result of `f` at `at`, and a function from a gradient of that result to the gradient of `at`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let (value, back) = vjp(sqr, &tensor![3, 5]);
/// assert_eq!((value, back(&tensor![1, 10])), (tensor![9, 25], tensor![6, 100]));
/// ```
///
/// # Panics
/// Where [`gradient_of`](crate::gradient_of) would. The way back panics if it is given another form than the result's.
#[doc(alias = "pullback")]
#[track_caller]
pub fn vjp<X: Tree, Y: Tree, F: FnOnce(&X) -> Y>(f: F, at: &X) -> (Y, impl Fn(&Y) -> X + use<X, Y, F>) {
    let (args, mut y) = (floats("vjp", at).or_panic(), None);
    let on_leaves = |leaves: &[Tensor]| Ok(y.insert(f(&refilled(at, leaves.to_vec()))).leaves());
    let (values, trail) = Trail::follow(on_leaves, &args, |k| is_float(&args[k])).or_panic();
    let (at, y) = (refilled(at, args), refilled(&y.expect("`f` was called"), values));
    let value = y.map_leaves(Tensor::clone);
    let back = move |z: &Y| {
        if let Some(misfit) = misfit(&y, z) {
            return Err(Error::new(
                "vjp",
                format!("the gradient does not fit the result: {misfit}"),
                "give it the result's form",
            ));
        }
        let seed = |(z, y): (&Tensor, &Tensor)| {
            is_float(y).then(|| z.to_kind(y.kind().float()).map(Cow::into_owned)).transpose()
        };
        let seeds = lent_leaves(z).into_iter().zip(lent_leaves(&y)).map(seed).collect::<Result<Vec<_>>>()?;
        or_zeros(&at, trail.clone().pull_back(&seeds)?)
    };
    (value, move |z: &Y| back(z).or_panic())
}

/// The gradient of a function of a [`Tree`], as a tree of the same structure. Every tree has these methods.
pub trait TreeGradient: Tree {
    /// The gradient of `f` at this tree. A result that is not a scalar is summed, and keys stay as they are.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let slopes = (tensor![1, 2], tensor![10]).gradient(|(w, b)| sqr(w) * b);
    /// assert_eq!(slopes, (tensor![20, 40], tensor![5]));
    /// ```
    ///
    /// # Panics
    /// Where [`gradient_of`](crate::gradient_of) would.
    #[track_caller]
    fn gradient(&self, f: impl FnOnce(&Self) -> Tensor) -> Self {
        self.gradient_with(|tree| (f(tree), ())).1
    }

    /// All that `f` gives, and the gradient of the first part. The second is any tree, such as a model's outputs.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let ((loss, errors), slopes) = tensor![1, 2].gradient_with(|w| (sqr(&(w - 4)).sum(..), w - 4));
    /// assert_eq!((loss, errors, slopes), (13.into(), tensor![-3, -2], tensor![-6, -4]));
    /// ```
    ///
    /// # Panics
    /// Where [`gradient_of`](crate::gradient_of) would.
    #[doc(alias("has_aux", "value_and_grad"))]
    #[track_caller]
    fn gradient_with<Beside: Tree>(
        &self,
        f: impl FnOnce(&Self) -> (Tensor, Beside),
    ) -> ((Tensor, Beside), Self) {
        let (args, mut all) = (floats("gradient", self).or_panic(), None);
        let on_leaves = |leaves: &[Tensor]| all.insert(f(&refilled(self, leaves.to_vec()))).leaves();
        let (values, gradients) = results_and_gradient(&mut once(on_leaves), &args).or_panic();
        (
            refilled(&all.expect("`f` was called"), values),
            or_zeros(&refilled(self, args), gradients).or_panic(),
        )
    }
}

impl<T: Tree> TreeGradient for T {}

fn is_float(tensor: &Tensor) -> bool {
    tensor.dtype() != DType::I64
}

/// The leaves of `tree`, as floats but for those of keys.
fn floats(op: &'static str, tree: &impl Tree) -> Result<Vec<Tensor>> {
    let mut leaves = Vec::new();
    tree.walk(&Path::ROOT, &mut |path, piece| match piece {
        Piece::Leaf(leaf) => leaves.push(learnable(op, leaf, || Misfit::leaf(&path.to_string()))),
        Piece::KeyWord(word) => leaves.push(Ok(word.clone())),
        Piece::Plain(_) | Piece::Text(_) => {}
    });
    leaves.into_iter().collect()
}

/// `tree`, with the derivative of each leaf in that leaf's type, or zeros. Keys stay as they are.
fn or_zeros<T: Tree>(tree: &T, derivatives: Vec<Option<Tensor>>) -> Result<T> {
    let (mut derivatives, mut leaves) = (derivatives.into_iter(), Vec::new());
    tree.walk(&Path::ROOT, &mut |_, piece| {
        let Some(leaf) = piece.tensor() else { return };
        leaves.push(match (derivatives.next().flatten(), piece) {
            (Some(derivative), _) => derivative.to_kind(leaf.kind().widened()).map(Cow::into_owned),
            (None, Piece::KeyWord(word)) => Ok(word.clone()),
            (None, _) => leaf.zero_gradient(),
        });
    });
    Ok(refilled(tree, leaves.into_iter().collect::<Result<Vec<_>>>()?))
}
