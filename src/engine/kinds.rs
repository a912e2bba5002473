//! Brings the arguments of a primitive to one element type.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::bind;
use crate::error::Result;
use crate::ir::{Func, Kind, Op};
use crate::tensor::Tensor;

/// The arguments as `op` needs them, unless they are so already.
#[inline]
pub(super) fn promoted<'a>(op: &Op, args: &[&'a Tensor]) -> Option<Result<SmallVec<Cow<'a, Tensor>, 3>>> {
    match op {
        Op::Map(Func::Cast(_)) => None,
        Op::Map(func) => {
            let joined = Kind::join_all(args.iter().map(|arg| arg.kind()));
            let kind = if func.takes_integers() { joined } else { joined.float() };
            let differ = args.iter().any(|arg| arg.kind().widened().stored() != kind.stored());
            differ.then(|| args.iter().map(|arg| arg.stored_as(kind)).collect())
        }
        // A plain integer is held as one only until a map has decided its type.
        _ => (args[0].kind() == Kind::PlainInteger).then(|| {
            [args[0].to_float()]
                .into_iter()
                .chain(args[1..].iter().map(|&arg| Ok(Cow::Borrowed(arg))))
                .collect()
        }),
    }
}

impl Tensor {
    #[inline]
    pub(crate) fn to_kind(&self, kind: Kind) -> Result<Cow<'_, Tensor>> {
        if self.kind() == kind {
            return Ok(Cow::Borrowed(self));
        }
        self.cast_to(kind).map(Cow::Owned)
    }

    fn cast_to(&self, kind: Kind) -> Result<Tensor> {
        bind(Op::Map(Func::Cast(kind)), &[self])
    }

    /// Itself, held as `kind` is. A plain float stays plain beside `F64`, and a half float is left
    /// for the kernel to widen.
    #[inline]
    pub(crate) fn stored_as(&self, kind: Kind) -> Result<Cow<'_, Tensor>> {
        let own = self.kind();
        if own.widened().stored() == kind.stored() && own != Kind::PlainInteger {
            Ok(Cow::Borrowed(self))
        } else {
            self.to_kind(kind)
        }
    }

    /// Itself if it holds floats, else the same numbers as `F64`.
    #[inline]
    pub(crate) fn to_float(&self) -> Result<Cow<'_, Tensor>> {
        self.to_kind(self.kind().float())
    }
}
