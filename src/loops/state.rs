//! A loop's state keeps its structure, its shapes and its types. Only a plain number may settle to a type.

use std::borrow::Cow;

use crate::api::Indices;
use crate::error::{Error, Result};
use crate::ir::Kind;
use crate::tensor::Tensor;
use crate::tree::{Misfit, Tree, lent_leaves, misfit, refilled};

/// `new`, if it may follow `old`. A plain number in it takes the type that was there.
pub(super) fn next<S: Tree>(op: &'static str, old: &S, new: S) -> Result<S> {
    if let Some(misfit) = misfit(old, &new) {
        return Err(Error::new(
            op,
            format!("a turn changed the form of the state: {misfit}"),
            "start from a state like the one that a turn gives",
        ));
    }
    let (olds, news) = (lent_leaves(old), lent_leaves(&new));
    if olds.iter().zip(&news).all(|(old, new)| old.kind() == new.kind()) {
        drop(news);
        return Ok(new);
    }
    let typed = |place: usize| match (olds[place], news[place]) {
        (old, new) if old.kind() == new.kind() => Ok(new.clone()),
        (old, new) if old.is_plain_number() && new.kind() != Kind::PlainInteger => Ok(new.clone()),
        (old, new) if new.is_plain_number() => as_kind(new, old.kind()),
        (from, to) => {
            let leaf = Misfit::leaf(&old.names()[place]);
            let cause = format!(
                "a turn changed the type of the state: {leaf} is {}, not {}",
                to.dtype(),
                from.dtype()
            );
            Err(Error::new(op, cause, "`cast` the start, or what the turn reads"))
        }
    };
    Ok(refilled(&new, (0..olds.len()).map(typed).collect::<Result<Vec<_>>>()?))
}

/// `start`, in the types of the state that follows it.
pub(super) fn settled_like<S: Tree>(start: &S, next: &S) -> Result<S> {
    let leaves =
        lent_leaves(start).into_iter().zip(lent_leaves(next)).map(|(old, new)| as_kind(old, new.kind()));
    Ok(refilled(start, leaves.collect::<Result<Vec<_>>>()?))
}

/// A float becomes an integer only if it is whole.
fn as_kind(number: &Tensor, kind: Kind) -> Result<Tensor> {
    if kind == Kind::I64 { number.to_tensor() } else { number.to_kind(kind).map(Cow::into_owned) }
}
