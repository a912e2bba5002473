//! What a walk over a tree meets, and where.

use std::fmt;

use crate::tensor::Tensor;

#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Leaf(&'a Tensor),
    /// A leaf that is half of a key.
    KeyWord(&'a Tensor),
    /// A length, a choice or a plain value.
    Plain(u64),
    Text(&'a str),
}

impl<'a> Piece<'a> {
    #[inline]
    pub(crate) fn tensor(self) -> Option<&'a Tensor> {
        if let Piece::Leaf(tensor) | Piece::KeyWord(tensor) = self { Some(tensor) } else { None }
    }
}

/// The way from the root. It lives on the stack, so a walk that names nothing allocates nothing.
#[doc(hidden)]
pub struct Path<'a>(Option<(&'a Path<'a>, &'a dyn fmt::Display)>);

impl<'a> Path<'a> {
    pub(crate) const ROOT: Path<'static> = Path(None);

    #[inline]
    pub fn then(&'a self, name: &'a dyn fmt::Display) -> Path<'a> {
        Path(Some((self, name)))
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => Ok(()),
            Some((Path(None), name)) => name.fmt(f),
            Some((parent, name)) => write!(f, "{parent}.{name}"),
        }
    }
}
