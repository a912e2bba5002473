//! The members of a file of named tensors, as each format's reader meets them.

use std::collections::BTreeMap;

use im::OrdMap;

use crate::ir::DType;
use crate::tensor::Tensor;

/// What a file says of one of its tensors. See [`list_named`](super::list_named).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// Its type in the format's own words, such as `BF16` or `<U8`.
    pub stored: String,
    /// The element type that holds it as it is, a half float too. `None` if it cannot be loaded, as text cannot.
    pub dtype: Option<DType>,
}

/// What becomes of a member.
pub(super) enum Choice {
    Skip,
    /// As this type, or else as `load` would.
    Load(Option<DType>),
}

/// The strings that a header holds beside its tensors.
pub(super) type Metadata = BTreeMap<String, String>;

pub(super) type Contents = (OrdMap<String, Tensor>, Metadata);
