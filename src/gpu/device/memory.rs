//! Buffers on the device, which are reused.
//!
//! The device does its work in order, so a buffer is free as soon as its last use has been queued.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::{Device, locked};
use crate::error::{Error, ErrorKind, Result};

/// Idle buffers may take this much, beyond the most that has been in use at once.
const SPARE_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Pool {
    /// By size, and then by number. The oldest goes first, so that repeated work meets the same buffers again.
    idle: FxHashMap<usize, BTreeMap<u64, wgpu::Buffer>>,
    made: u64,
    idle_bytes: usize,
    used_bytes: usize,
    most_used_bytes: usize,
}

pub(crate) struct Memory {
    pub(super) raw: wgpu::Buffer,
    pub(super) id: u64,
    bytes: usize,
    pool: Arc<Mutex<Pool>>,
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut pool = locked(&self.pool);
        pool.idle.entry(self.bytes).or_default().insert(self.id, self.raw.clone());
        pool.idle_bytes += self.bytes;
        pool.used_bytes -= self.bytes;
    }
}

impl Device {
    /// Refuses a tensor that no shader could reach the whole of.
    pub fn admit(&self, bytes: usize) -> Result<()> {
        let most = self.abilities.binding_bytes;
        if bytes <= most {
            return Ok(());
        }
        let cause =
            format!("a tensor of {bytes} bytes is larger than the {most} that {} can bind", self.info.name);
        Err(Error::new(
            "gpu",
            cause,
            "work on smaller batches of it, or bring the operands back with `to_cpu`",
        ))
    }

    /// Room for so many bytes, which hold anything.
    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        self.admit(bytes)?;
        // There are eight sizes in each octave.
        let step = (bytes.next_power_of_two() / 16).max(256);
        let bytes = bytes.max(1).next_multiple_of(step).min(self.abilities.binding_bytes);
        let mut pool = locked(&self.pool);
        let (id, raw) = match pool.idle.get_mut(&bytes).and_then(BTreeMap::pop_first) {
            Some(idle) => {
                pool.idle_bytes -= bytes;
                idle
            }
            None => {
                pool.made += 1;
                let (id, is_cluttered) = (pool.made, pool.idle_bytes > pool.most_used_bytes + SPARE_BYTES);
                drop(pool);
                let raw = self.fresh(bytes, is_cluttered)?;
                pool = locked(&self.pool);
                (id, raw)
            }
        };
        pool.used_bytes += bytes;
        pool.most_used_bytes = pool.most_used_bytes.max(pool.used_bytes);
        Ok(Memory { raw, id, bytes, pool: self.pool.clone() })
    }

    fn fresh(&self, bytes: usize, is_cluttered: bool) -> Result<wgpu::Buffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        if !is_cluttered && let Ok(buffer) = self.buffer(bytes, usage) {
            return Ok(buffer);
        }
        let mut pool = locked(&self.pool);
        (pool.idle, pool.idle_bytes) = (FxHashMap::default(), 0);
        drop(pool);
        self.forget_buffers()?;
        self.buffer(bytes, usage)
    }

    pub(super) fn buffer(&self, bytes: usize, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.raw.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = new_buffer(&self.raw, bytes, usage);
        if pollster::block_on(scope.pop()).is_some() {
            let cause = format!("{} has no room for {bytes} more bytes", self.info.name);
            return Err(Error::new(
                "gpu",
                cause,
                "use smaller batches, or drop tensors that you no longer need",
            )
            .of_kind(ErrorKind::Memory));
        }
        self.works().map(|()| buffer)
    }

    /// The bytes of all its buffers for tensors, in use or idle.
    pub fn held_bytes(&self) -> usize {
        let pool = locked(&self.pool);
        pool.used_bytes + pool.idle_bytes
    }
}

pub(super) fn new_buffer(device: &wgpu::Device, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}
