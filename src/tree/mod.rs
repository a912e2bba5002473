//! Structures of tensors and keys, as a list of named leaves and back.

mod declare;
mod fit;
mod kinds;
mod path;

use im::OrdMap;
use smallvec::SmallVec;

pub(crate) use fit::{Misfit, in_order, misfit};
pub use path::{Path, Piece};

use crate::error::{Error, OrPanic, Result};
use crate::tensor::Tensor;

/// Any structure of tensors and keys. Its leaves are its tensors, in order, and each is named by its path.
///
/// These are trees: a [`Tensor`], a [`Key`](crate::Key), `()`, tuples, arrays, `Vec`, `Box` and `Option` of trees, maps
/// from names to trees, and your own types inside [`tree!`](crate::tree!). So are numbers, `bool`, text,
/// [`DType`](crate::DType) and [`Shape`](crate::Shape), which are plain: they have no leaves, and are copied.
/// A key has two leaves, both `I64` scalars.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let pairs = vec![(tensor![1, 2], tensor![3]), (tensor![4, 5], tensor![6])];
/// assert_eq!(pairs.names(), ["0.0", "0.1", "1.0", "1.1"]);
/// assert_eq!(pairs.map_leaves(|leaf| 10 * leaf)[1].1, tensor![60]);
/// ```
#[doc(alias("pytree", "Module"))]
pub trait Tree: Sized + Send + Sync + 'static {
    /// Shows `visit` its leaves, and all else that tells it from another tree of its type.
    #[doc(hidden)]
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>));

    /// The same structure, with each leaf in turn from `next`.
    #[doc(hidden)]
    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self;

    /// Its tensors, in order. For a model, this is theta.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!((tensor![1], Some(tensor![2]), 3_usize).leaves(), [tensor![1], tensor![2]]);
    /// ```
    #[doc(alias("parameters", "tree_leaves"))]
    fn leaves(&self) -> Vec<Tensor> {
        lent_leaves(self).into_iter().cloned().collect()
    }

    /// The path to each leaf: fields, positions and names, with dots between them.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!((tensor![1], [tensor![2], tensor![3]]).names(), ["0", "1.0", "1.1"]);
    /// ```
    fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.walk(&Path::ROOT, &mut |path, piece| names.extend(piece.tensor().map(|_| path.to_string())));
        names
    }

    /// The same structure, with these leaves.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let pair = (tensor![1], tensor![2, 3]);
    /// assert_eq!(pair.with_leaves(&[tensor![4], tensor![5, 6]]), (tensor![4], tensor![5, 6]));
    /// ```
    ///
    /// # Panics
    /// If there are too few or too many, or one has another shape than the leaf that it replaces.
    #[doc(alias = "tree_unflatten")]
    #[track_caller]
    fn with_leaves(&self, leaves: &[Tensor]) -> Self {
        fit::checked_list("with_leaves", self, leaves).or_panic()
    }

    /// The same structure, with `f` of each leaf.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let single = (tensor![1], tensor![2]).map_leaves(|leaf| leaf.cast(DType::F32));
    /// assert_eq!(single.1.dtype(), DType::F32);
    /// ```
    #[doc(alias = "tree_map")]
    fn map_leaves(&self, f: impl FnMut(&Tensor) -> Tensor) -> Self {
        refilled(self, lent_leaves(self).into_iter().map(f))
    }

    /// The indices, among its leaves, of those that are `chosen` by their name and value.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let layer = (tensor![[1, 2]], tensor![3]);
    /// assert_eq!(layer.places(|_, leaf| leaf.rank() == 1), [1]);
    /// ```
    fn places(&self, mut chosen: impl FnMut(&str, &Tensor) -> bool) -> Vec<usize> {
        let named = self.names().into_iter().zip(lent_leaves(self)).enumerate();
        named.filter(|(_, (name, leaf))| chosen(name, leaf)).map(|(place, _)| place).collect()
    }

    /// Its leaves by name, as `io::save_named` takes them.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!([tensor![1], tensor![2]].named()["1"], tensor![2]);
    /// ```
    ///
    /// # Panics
    /// If two leaves have one name, as keys with dots in them can bring about.
    #[doc(alias("state_dict", "named_parameters"))]
    #[track_caller]
    fn named(&self) -> OrdMap<String, Tensor> {
        let mut named = OrdMap::new();
        for (name, leaf) in self.names().into_iter().zip(self.leaves()) {
            if named.insert(name.clone(), leaf).is_some() {
                Error::new(
                    "named",
                    format!("two leaves have the name {name:?}"),
                    "leave dots out of a map's keys",
                )
                .raise();
            }
        }
        named
    }

    /// The same structure, with the tensor of each leaf's name.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (blank, saved) = ([tensor![0], tensor![0]], [tensor![1], tensor![2]].named());
    /// assert_eq!(blank.with_named(&saved).unwrap(), [tensor![1], tensor![2]]);
    /// assert!(blank.with_named(&saved.without("1")).is_err());
    /// ```
    ///
    /// # Errors
    /// If a name is missing or extra, or a tensor has another shape than the leaf that it replaces. It lists them.
    #[doc(alias = "load_state_dict")]
    fn with_named(&self, named: &OrdMap<String, Tensor>) -> Result<Self> {
        let wanted: Vec<_> =
            self.names().into_iter().zip(lent_leaves(self).into_iter().map(Tensor::shape)).collect();
        Ok(refilled(self, in_order("with_named", &wanted, named)?))
    }
}

/// All that tells a tree from another of its type, but for its leaves.
pub(crate) type Outline = SmallVec<u64, 4>;

pub(crate) fn outline_of(tree: &impl Tree) -> Outline {
    let mut outline = Outline::new();
    tree.walk(&Path::ROOT, &mut |_, piece| match piece {
        Piece::Leaf(_) | Piece::KeyWord(_) => {}
        Piece::Plain(bits) => outline.push(bits),
        Piece::Text(text) => {
            outline.extend([text.len() as u64].into_iter().chain(text.bytes().map(u64::from)))
        }
    });
    outline
}

pub(crate) fn lent_leaves(tree: &impl Tree) -> SmallVec<&Tensor, 8> {
    let mut leaves = SmallVec::new();
    tree.walk(&Path::ROOT, &mut |_, piece| leaves.extend(piece.tensor()));
    leaves
}

/// `like`, with these leaves, of which there must be enough.
pub(crate) fn refilled<T: Tree>(like: &T, leaves: impl IntoIterator<Item = Tensor>) -> T {
    let mut leaves = leaves.into_iter();
    like.rebuilt(&mut || leaves.next().expect("there is a tensor for each leaf"))
}
