//! The results of a compiled function as a list, and back.

use std::any::{Any, TypeId};
use std::sync::Arc;

use crate::error::Result;
use crate::tensor::Tensor;
use crate::tree::{Outline, Tree, outline_of, refilled};

/// A tree's leaves, and what else it takes to build it again. One tensor, or a plain list, takes nothing else.
pub(crate) struct Listed {
    pub leaves: Vec<Tensor>,
    pub(super) shell: Option<Arc<Shell>>,
}

pub(super) struct Shell {
    pub outline: Outline,
    /// The tree, with zeros for leaves.
    tree: Box<dyn Any + Send + Sync>,
}

/// A function to record.
pub(crate) type OnList<'a> = dyn Fn(&[Tensor]) -> Listed + 'a;

impl From<Vec<Tensor>> for Listed {
    fn from(leaves: Vec<Tensor>) -> Listed {
        Listed { leaves, shell: None }
    }
}

impl Listed {
    pub fn of<R: Tree>(tree: R) -> Listed {
        let shell = || Shell { outline: outline_of(&tree), tree: Box::new(tree.rebuilt(&mut || 0.into())) };
        let is_plain = is::<R, Tensor>() || is::<R, Vec<Tensor>>();
        Listed { leaves: tree.leaves(), shell: (!is_plain).then(|| Arc::new(shell())) }
    }
}

#[inline(always)]
fn is<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// A tree from `one` if it is a tensor, which spares a small call its list, and else from `all`.
#[inline(always)]
pub(crate) fn tree_from<R: Tree>(
    one: impl FnOnce() -> Result<Tensor>,
    all: impl FnOnce() -> Result<Listed>,
) -> Result<R> {
    #[inline(always)]
    fn same<A: 'static, R: 'static>(value: A) -> R {
        (&mut Some(value) as &mut dyn Any).downcast_mut().and_then(Option::take).expect("it is of this type")
    }
    if is::<R, Tensor>() {
        return one().map(same);
    }
    Ok(match all()? {
        Listed { leaves, shell: None } => same(leaves),
        Listed { leaves, shell: Some(shell) } => {
            refilled(shell.tree.downcast_ref().expect("one function has one type"), leaves)
        }
    })
}
