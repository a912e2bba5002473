//! A tensor whose numbers are not at hand, and what can be asked of it all the same.

use std::sync::Arc;

use super::{Identity, Tensor, Trace};
use crate::ir::Kind;
use crate::shape::{Layout, Shape};

/// A place on a tape, or on a GPU.
#[derive(Clone)]
pub struct Traced(pub(super) Arc<Elsewhere>);

pub(super) enum Elsewhere {
    OnTape(Trace),
    #[cfg(feature = "gpu")]
    OnGpu(super::Resident),
}

impl Trace {
    pub fn into_tensor(self) -> Tensor {
        Tensor::Traced(Traced(Arc::new(Elsewhere::OnTape(self))))
    }
}

impl Traced {
    /// What `below` says of a dual's value, or else what `read` says of its own kind and shape.
    #[inline(always)]
    fn told<R>(&self, below: impl FnOnce(&Tensor) -> R, read: impl FnOnce(Kind, &Shape) -> R) -> R {
        match &*self.0 {
            Elsewhere::OnTape(Trace::Dual(dual)) => below(&dual.value),
            Elsewhere::OnTape(Trace::Symbol(symbol)) => read(symbol.ty.kind, &symbol.ty.shape),
            #[cfg(feature = "gpu")]
            Elsewhere::OnGpu(resident) => read(resident.kind, &resident.layout.shape),
        }
    }

    pub(super) fn rank(&self) -> usize {
        self.told(Tensor::rank, |_, shape| shape.len())
    }

    pub(super) fn shape(&self) -> Shape {
        self.told(Tensor::shape, |_, shape| shape.clone())
    }

    pub(super) fn kind(&self) -> Kind {
        self.told(Tensor::kind, |kind, _| kind)
    }

    pub(super) fn identity(&self) -> Identity {
        match &*self.0 {
            Elsewhere::OnTape(_) => Identity::Shared(Arc::as_ptr(&self.0).addr()),
            #[cfg(feature = "gpu")]
            Elsewhere::OnGpu(resident) => resident.identity(),
        }
    }
}

impl Tensor {
    #[inline]
    pub(crate) fn as_trace(&self) -> Option<&Trace> {
        let Tensor::Traced(traced) = self else { return None };
        match &*traced.0 {
            Elsewhere::OnTape(trace) => Some(trace),
            #[cfg(feature = "gpu")]
            Elsewhere::OnGpu(_) => None,
        }
    }

    /// Whether its numbers can be copied out here and now.
    #[inline]
    pub(crate) fn is_at_hand(&self) -> bool {
        !matches!(self, Tensor::Traced(_))
    }

    /// Whether its value below all gradient tapes is on a GPU.
    #[inline]
    pub(crate) fn is_on_a_gpu(&self) -> bool {
        cfg!(feature = "gpu") && !self.primal().is_at_hand() && !self.is_symbolic()
    }

    /// How its numbers lie in memory, on either side. A number at hand has no layout, and nor has a value on a tape.
    #[inline]
    pub(crate) fn layout(&self) -> Option<&Arc<Layout>> {
        #[cfg(feature = "gpu")]
        if let Some(resident) = self.resident() {
            return Some(&resident.layout);
        }
        self.packed_if_possible().map(|flat| &flat.layout)
    }
}
