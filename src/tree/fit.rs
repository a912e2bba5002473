//! Whether tensors fit a tree, and if not, which leaf is at fault.

use std::collections::BTreeSet;
use std::fmt;

use im::OrdMap;

use super::{Path, Piece, Tree, lent_leaves, outline_of, refilled};
use crate::error::{Error, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// How one tree differs from the one that it should be like.
pub(crate) enum Misfit {
    Missing(String),
    Extra(String),
    Plain(String),
    Shape { name: String, expected: Shape, given: Shape },
}

impl Misfit {
    /// How a message speaks of a leaf. A tensor alone has no name.
    pub fn leaf(name: &str) -> String {
        if name.is_empty() { "the tensor".to_owned() } else { format!("leaf {name:?}") }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Misfit::Missing(name) => write!(f, "{} is missing", Misfit::leaf(name)),
            Misfit::Extra(name) => write!(f, "{} is extra", Misfit::leaf(name)),
            Misfit::Plain(name) => write!(f, "the plain value at {name:?} differs"),
            Misfit::Shape { name, expected, given } => {
                write!(f, "{} has shape {given}, not {expected}", Misfit::leaf(name))
            }
        }
    }
}

/// The first difference in structure or in shapes.
pub(crate) fn misfit<T: Tree>(expected: &T, given: &T) -> Option<Misfit> {
    if outline_of(expected) == outline_of(given) {
        return other_shape(expected, &lent_leaves(given));
    }
    let (names, others) = (expected.names(), given.names());
    let plain = |tree: &T| {
        let mut pieces = Vec::new();
        tree.walk(&Path::ROOT, &mut |path, piece| match piece {
            Piece::Leaf(_) | Piece::KeyWord(_) => {}
            Piece::Plain(bits) => pieces.push((path.to_string(), bits.to_string())),
            Piece::Text(text) => pieces.push((path.to_string(), text.to_owned())),
        });
        pieces
    };
    let changed = || {
        plain(expected)
            .into_iter()
            .zip(plain(given))
            .find(|(a, b)| a != b)
            .map(|((name, _), _)| Misfit::Plain(name))
    };
    first_absent(&names, &others)
        .map(Misfit::Missing)
        .or_else(|| first_absent(&others, &names).map(Misfit::Extra))
        .or_else(changed)
}

fn first_absent<'a>(
    names: impl IntoIterator<Item = &'a String>,
    among: impl IntoIterator<Item = &'a String>,
) -> Option<String> {
    let among: BTreeSet<_> = among.into_iter().collect();
    names.into_iter().find(|name| !among.contains(name)).cloned()
}

fn other_shape(tree: &impl Tree, given: &[&Tensor]) -> Option<Misfit> {
    let own = lent_leaves(tree);
    let place = own.iter().zip(given).position(|(own, given)| !given.has_shape(&own.lent_shape()))?;
    Some(Misfit::Shape {
        name: tree.names().swap_remove(place),
        expected: own[place].shape(),
        given: given[place].shape(),
    })
}

pub(super) fn checked_list<T: Tree>(op: &'static str, tree: &T, leaves: &[Tensor]) -> Result<T> {
    let (count, given) = (lent_leaves(tree).len(), leaves.len());
    if let Some(misfit) = other_shape(tree, &leaves.iter().collect::<smallvec::SmallVec<_, 8>>()) {
        return Err(Error::new(op, misfit, "give each tensor the shape of the leaf that it replaces"));
    }
    if given != count {
        let fault = match tree.names().get(given) {
            Some(name) => Misfit::Missing(name.clone()).to_string(),
            None => format!("tensor {count} is extra"),
        };
        let cause = format!("{fault}: the tree has {count} leaves, and the list {given}");
        return Err(Error::new(op, cause, "give one tensor for each of its `names()`"));
    }
    Ok(refilled(tree, leaves.iter().cloned()))
}

/// So many faults are listed in a message, and the others counted.
const MOST_LISTED: usize = 30;

/// The tensor for each of the `wanted` names and shapes, if `named` holds those and no others.
pub(crate) fn in_order(
    op: &'static str,
    wanted: &[(String, Shape)],
    named: &OrdMap<String, Tensor>,
) -> Result<Vec<Tensor>> {
    let fault = |(name, expected): &(String, Shape)| match named.get(name).map(Tensor::shape) {
        None => Some(Misfit::Missing(name.clone())),
        Some(given) if given == *expected => None,
        Some(given) => Some(Misfit::Shape { name: name.clone(), expected: expected.clone(), given }),
    };
    let known: BTreeSet<_> = wanted.iter().map(|(name, _)| name).collect();
    let extra = named.keys().filter(|name| !known.contains(name)).cloned().map(Misfit::Extra);
    let (missing, misshapen): (Vec<_>, _) =
        wanted.iter().filter_map(fault).partition(|misfit| matches!(misfit, Misfit::Missing(_)));
    let mut lines = Vec::new();
    for faults in [missing, extra.collect(), misshapen] {
        lines.extend(faults.iter().take(MOST_LISTED).map(Misfit::to_string));
        lines.extend(
            (faults.len() > MOST_LISTED).then(|| format!("and so for {} more", faults.len() - MOST_LISTED)),
        );
    }
    if lines.is_empty() {
        return Ok(wanted.iter().map(|(name, _)| named[name].clone()).collect());
    }
    let cause = format!("the tensors do not fit\n  {}", lines.join("\n  "));
    Err(Error::new(
        op,
        cause,
        "give exactly its `names()`, in their shapes; the map's `without` and `update` can help",
    ))
}
