//! An open device: what it can do, its memory, and the stream of work that it is given.

mod checks;
mod memory;
mod pipelines;
mod stream;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) use checks::Check;
pub(crate) use memory::Memory;
pub(super) use pipelines::Pipeline;
pub(super) use stream::{GRID_WIDTH, Launch, MOST_WORDS};
use wgpu::{Adapter, AdapterInfo, DeviceType, Features};

use crate::error::{Error, ErrorKind, Result};

static DEVICES_OPENED: AtomicU64 = AtomicU64::new(0);

/// The adapters of this machine, the best first.
pub(crate) fn adapters() -> Vec<Adapter> {
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        // A debug build would otherwise ask for the driver's validation layers, which are very slow.
        let flags = wgpu::InstanceFlags::empty();
        let descriptor =
            wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        wgpu::Instance::new(descriptor.with_env())
    });
    let mut adapters = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

pub(crate) fn describe(info: &AdapterInfo) -> String {
    let warning =
        if info.device_type == DeviceType::Cpu { ", a software device that runs on the CPU" } else { "" };
    format!("{} through {:?}{warning}", info.name, info.backend)
}

/// All that the shaders of a device depend on.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub has_f64: bool,
    /// The most buffers that one shader can bind.
    pub bindings: usize,
    pub binding_bytes: usize,
    /// The memory that the threads of a workgroup share.
    pub shared_bytes: usize,
    /// Roughly the most additions in a shader. A driver's time to compile one grows faster than its length.
    pub shader_cost: usize,
}

pub(crate) struct Device {
    pub id: u64,
    pub info: AdapterInfo,
    pub abilities: Abilities,
    raw: wgpu::Device,
    /// Why it no longer works. Nothing that was computed on it can be trusted then.
    failure: Arc<OnceLock<String>>,
    pipelines: Mutex<pipelines::Pipelines>,
    pool: Arc<Mutex<memory::Pool>>,
    stream: Mutex<stream::Stream>,
}

impl Device {
    /// If it `is_portable`, it has only the features and limits that WebGPU promises of every device.
    pub fn open(adapter: &Adapter, is_portable: bool) -> Result<Device> {
        // Only through a 64-bit integer can a shader see the bits of an `f64`.
        let doubles = Features::SHADER_F64 | Features::SHADER_INT64;
        let has_f64 = !is_portable && adapter.features().contains(doubles);
        let limits = if is_portable { wgpu::Limits::defaults() } else { adapter.limits() };
        let abilities = Abilities {
            has_f64,
            bindings: limits.max_storage_buffers_per_shader_stage as usize,
            // An index into a buffer is a `u32`, and so is the sum of two.
            binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31)
                as usize
                & !7,
            shared_bytes: limits.max_compute_workgroup_storage_size as usize,
            shader_cost: if adapter.get_info().device_type == DeviceType::Cpu { 64 } else { 400 },
        };
        let descriptor = wgpu::DeviceDescriptor {
            required_features: if has_f64 { doubles } else { Features::empty() },
            required_limits: limits,
            ..Default::default()
        };
        let info = adapter.get_info();
        let (raw, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
            let cause = format!("cannot open {}: {error}", describe(&info));
            Error::new(
                "Gpu::open",
                cause,
                "update its driver, or choose another of `Gpu::names` with `Gpu::named`",
            )
            .of_kind(ErrorKind::Device)
        })?;
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        raw.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = on_error.set(error.to_string())));
        raw.set_device_lost_callback(move |_, message| _ = on_loss.set(format!("it was lost. {message}")));
        let (id, stream) =
            (DEVICES_OPENED.fetch_add(1, Ordering::Relaxed), stream::Stream::new(&raw, queue).into());
        Ok(Device {
            id,
            info,
            abilities,
            raw,
            failure,
            pipelines: Mutex::default(),
            pool: Arc::default(),
            stream,
        })
    }

    fn works(&self) -> Result<()> {
        let Some(failure) = self.failure.get() else { return Ok(()) };
        let cause = format!("{} no longer works, and its tensors are gone: {failure}", self.info.name);
        Err(Error::new("gpu", cause, "open it again with `Gpu::open`, and resume from the last checkpoint")
            .of_kind(ErrorKind::Device))
    }

    /// Takes the device away, as a driver's reset would.
    pub fn lose(&self) {
        self.raw.destroy();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
