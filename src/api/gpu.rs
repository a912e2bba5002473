//! Opening a GPU, and moving tensors to it.

use std::fmt;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, OrPanic, Result};
use crate::gpu::{Check, Device, adapters, describe};
use crate::tensor::{Gpu, Opened, Tensor};

fn opened(adapter: wgpu::Adapter, is_portable: bool) -> Result<Gpu> {
    Ok(Gpu(Arc::new(Opened {
        device: Device::open(&adapter, is_portable)?,
        adapter,
        copies: Default::default(),
    })))
}

impl Gpu {
    /// The best GPU of this machine: a card before one that is built in, and that before a software device.
    ///
    /// ```no_run
    /// println!("on {}", little_tensor::Gpu::open()?);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is none, or its driver refuses.
    pub fn open() -> Result<Gpu> {
        let help = "install its Vulkan driver (on Debian, `mesa-vulkan-drivers` or the maker's own), or stay on the CPU";
        let none = || {
            Error::new("Gpu::open", "no GPU answers through Vulkan, Metal or DX12", help)
                .of_kind(ErrorKind::Device)
        };
        opened(adapters().into_iter().next().ok_or_else(none)?, false)
    }

    /// The names of this machine's GPUs, the best first.
    ///
    /// ```
    /// for name in little_tensor::Gpu::names() {
    ///     println!("{name}");
    /// }
    /// ```
    pub fn names() -> Vec<String> {
        adapters()
            .iter()
            .zip(0..)
            .map(|(adapter, place)| format!("#{place}: {}", describe(&adapter.get_info())))
            .collect()
    }

    /// The first GPU among [`names`](Gpu::names) whose name holds `part`, in any case. `"#1:"` is the second.
    ///
    /// ```
    /// assert!(little_tensor::Gpu::named("abacus").is_err());
    /// ```
    ///
    /// # Errors
    /// If there is none, or its driver refuses.
    pub fn named(part: &str) -> Result<Gpu> {
        let names = Gpu::names();
        let place = names.iter().position(|name| name.to_lowercase().contains(&part.to_lowercase()));
        match place.and_then(|place| adapters().into_iter().nth(place)) {
            Some(adapter) => opened(adapter, false),
            None => Err(Error::new(
                "Gpu::named",
                format!("no GPU is called {part:?}"),
                format!("give a part of one of {names:?}"),
            )
            .of_kind(ErrorKind::Device)),
        }
    }

    /// The same GPU opened again, with only the features and limits that WebGPU promises of every device.
    /// What runs on it runs on any GPU with enough memory.
    ///
    /// ```no_run
    /// assert!(!little_tensor::Gpu::open()?.portable()?.has_f64());
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If its driver refuses.
    pub fn portable(&self) -> Result<Gpu> {
        opened(self.0.adapter.clone(), true)
    }

    /// Whether it computes in `F64`. Any GPU can store that type, and cast it.
    pub fn has_f64(&self) -> bool {
        self.0.device.abilities.has_f64
    }

    /// Whether it is a program that imitates a GPU on the CPU, far more slowly than this library runs there.
    pub fn is_software(&self) -> bool {
        self.0.device.info.device_type == wgpu::DeviceType::Cpu
    }

    /// The bytes of the largest tensor that it can hold.
    pub fn largest_tensor(&self) -> usize {
        self.0.device.abilities.binding_bytes
    }

    /// The memory that it holds for tensors, in use or kept for reuse.
    #[doc(alias = "memory_reserved")]
    pub fn held_bytes(&self) -> usize {
        self.0.device.held_bytes()
    }

    /// The bytes that have been copied to it so far, and those that have been copied back.
    pub fn moved_bytes(&self) -> [u64; 2] {
        self.0.device.moved_bytes()
    }

    /// Waits until all its queued work is done, which only a timing needs.
    ///
    /// # Errors
    /// If the device has been lost.
    #[doc(alias("synchronize", "block_until_ready"))]
    pub fn wait(&self) -> Result<()> {
        self.0.device.download(&[], &Check::default(), |_| ())
    }

    /// Gives up the device and all its memory at once. Using a tensor that was on it is then an error.
    pub fn close(self) {
        self.0.device.lose();
    }
}

/// Its name. A software device says that it is one.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(&self.0.device.info))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A GPU equals its clones.
impl PartialEq for Gpu {
    fn eq(&self, other: &Gpu) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Gpu {}

impl Tensor {
    /// The same value, on a GPU. Gradients pass through the move.
    ///
    /// ```no_run
    /// use little_tensor::{Gpu, prelude::*};
    ///
    /// let gpu = Gpu::open()?;
    /// let t = tensor![1, 2].cast(DType::F32).to(&gpu);
    /// assert_eq!(t * 2, tensor![2, 4]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the GPU has no room for it or has been lost, or if `compile` is recording it.
    #[doc(alias("cuda", "device_put"))]
    #[track_caller]
    pub fn to(&self, gpu: &Gpu) -> Tensor {
        self.try_to(gpu).or_panic()
    }

    /// [`to`](Tensor::to), with an error in place of a panic.
    pub fn try_to(&self, gpu: &Gpu) -> Result<Tensor> {
        self.moved("to", Some(gpu))
    }

    /// The same value, in the CPU's memory. It waits for the GPU to compute it. Gradients pass through the move.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1, 2].to_cpu(), tensor![1, 2]);
    /// ```
    ///
    /// # Panics
    /// If it came from a bad index or an integer overflow on the GPU, if that has been lost, or if `compile` is
    /// recording it.
    #[doc(alias("cpu", "device_get"))]
    #[track_caller]
    pub fn to_cpu(&self) -> Tensor {
        self.try_to_cpu().or_panic()
    }

    /// [`to_cpu`](Tensor::to_cpu), with an error in place of a panic.
    pub fn try_to_cpu(&self) -> Result<Tensor> {
        self.moved("to_cpu", None)
    }

    /// Whether its numbers are on this GPU.
    pub fn is_on(&self, gpu: &Gpu) -> bool {
        self.primal().resident().is_some_and(|resident| resident.gpu == *gpu)
    }
}
