//! A tensor whose numbers are on a GPU.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::{Identity, Tensor, Traced, elsewhere::Elsewhere};
use crate::cpu::Buffer;
use crate::gpu::{Check, Device, Memory};
use crate::ir::Kind;
use crate::shape::Layout;

/// A graphics processor, on which tensors can live. It needs the feature `gpu`, and is O(1) to clone.
///
/// An operation runs on it if any operand is there. Other operands are copied there once, and reading numbers copies
/// them back. Work is queued, so an operation returns before it is done.
///
/// ```no_run
/// use little_tensor::{Gpu, prelude::*};
///
/// let gpu = Gpu::open()?;
/// let w = Key::new(1).normal([512, 512]).cast(DType::F32).to(&gpu);
/// let squared = w.matmul(&w.t());
/// assert!(squared.is_on(&gpu));
/// println!("{} on {gpu}", squared.max(..));
/// # Ok::<(), little_tensor::Error>(())
/// ```
#[doc(alias("cuda", "device", "mps"))]
#[derive(Clone)]
pub struct Gpu(pub(crate) Arc<Opened>);

pub(crate) struct Opened {
    pub device: Device,
    pub adapter: wgpu::Adapter,
    /// The buffers that operations have brought here, by address. Holding each keeps its address from being reused.
    pub copies: Mutex<FxHashMap<usize, (Buffer, Arc<Memory>)>>,
}

/// A view of a buffer on a GPU. Its rank may be 0.
#[derive(Clone)]
pub(crate) struct Resident {
    pub gpu: Gpu,
    pub memory: Arc<Memory>,
    pub offset: usize,
    pub layout: Arc<Layout>,
    pub kind: Kind,
    pub check: Check,
}

impl Resident {
    pub fn into_tensor(self) -> Tensor {
        Tensor::Traced(Traced(Arc::new(Elsewhere::OnGpu(self))))
    }

    /// The tensor with this layout, `offset` elements further into the same buffer.
    pub fn with_layout(&self, offset: isize, layout: Arc<Layout>) -> Tensor {
        Resident { offset: self.offset.wrapping_add_signed(offset), layout, ..self.clone() }.into_tensor()
    }

    pub(super) fn identity(&self) -> Identity {
        Identity::View(Arc::as_ptr(&self.memory).addr(), self.offset, self.layout.clone())
    }
}

impl Tensor {
    #[inline]
    pub(crate) fn resident(&self) -> Option<&Resident> {
        let Tensor::Traced(traced) = self else { return None };
        if let Elsewhere::OnGpu(resident) = &*traced.0 { Some(resident) } else { None }
    }
}
